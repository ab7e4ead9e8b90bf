"""The CLIs' logins, which a team needs whether or not GitHub is connected."""

from quart import Blueprint, request

from crewline.app.logins import account_of, store_login
from crewline.app.portal import pages

routes = Blueprint("logins", __name__)


@routes.get("/team/logins")
async def show() -> str:
    service = pages.portal().service
    accounts = [account_of(service, name) for name in service.config.on_offer()]
    needing = [each for each in accounts if each.kind.credentials or each.kind.login_file]
    return await pages.page("editing/logins.html", section="Team", accounts=needing)


@routes.post("/team/logins/<integration>")
async def store(integration: str) -> str:
    secret = (await request.form).get("secret", "")
    await store_login(pages.portal().service, integration, secret)
    return ""
