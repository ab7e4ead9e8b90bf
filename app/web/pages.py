"""The health check, and where a browser begins."""

import re

from quart import Blueprint
from quart.typing import ResponseReturnValue

from crewline.app.service import Service
from crewline.bot.settings import OperatorSettings
from crewline.runner.commands import ListGroups


def blueprint(service: Service) -> Blueprint:
    routes = Blueprint("pages", __name__)

    @routes.get("/health")
    async def health() -> ResponseReturnValue:
        if service.watchdog.wedged:
            return {"status": "wedged"}, 503
        return {"status": "ok" if service.ready.is_set() else "starting"}

    return routes


async def landing(service: Service, wanted: str) -> str:
    """The path that a link asks for, if it is one of ours. Or else set-up, while all is new."""
    if re.fullmatch(r"/|(/[\w-]+)+", wanted, re.ASCII):
        return wanted
    if is_set_up(service):
        return "/"
    groups = await service.execute(ListGroups())
    return "/" if groups else "/setup"


def is_set_up(service: Service) -> bool:
    """Judged without asking GitHub. The test mention is a courtesy, and not required."""
    from crewline.app.logins import account_of  # It loads every CLI, which a start can do later.

    config, github = service.config, service.config.github
    return bool(
        service.bot
        and github
        and github.control_repository
        and github.operators != OperatorSettings()
        and account_of(service, config.defaults.integration).logged_in()
    )
