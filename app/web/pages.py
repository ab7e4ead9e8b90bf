"""The front page, and the health check."""

from quart import Blueprint, redirect, render_template
from quart.typing import ResponseReturnValue

from crewline.app.service import Service
from crewline.bot.settings import OperatorSettings
from crewline.runner.logins import Account


def blueprint(service: Service) -> Blueprint:
    routes = Blueprint("pages", __name__)

    @routes.get("/health")
    async def health() -> ResponseReturnValue:
        return {"status": "ok" if service.ready.is_set() else "starting"}

    @routes.get("/")
    async def front() -> ResponseReturnValue:
        if not _is_set_up(service):
            return redirect("/setup")
        lines = [
            "Comment `/crew` and a request on an issue, and an agent answers there.",
            "In a terminal, `crewline status` shows who is working, and `crewline doctor` checks"
            " that all is well.",
        ]
        return await render_template(
            "notice.html", title="Crewline is running", lines=lines, link=("/setup", "Open set-up")
        )

    return routes


def _is_set_up(service: Service) -> bool:
    """Judged without asking GitHub. The test mention is a courtesy, and not required."""
    config, github = service.config, service.config.github
    return bool(
        service.bot
        and github
        and github.control_repository
        and github.operators != OperatorSettings()
        and Account.of(config, service.home.places, config.defaults.integration).logged_in()
    )
