"""The first page: what needs a person, then what everyone is doing."""

from quart import Blueprint

from crewline.app.portal import pages
from crewline.app.portal.navigation import Link
from crewline.app.topology.commands import GetConfigState
from crewline.app.web.pages import is_set_up
from crewline.runner.commands import ListGroups
from crewline.runner.decisions.commands import ListDecisions

routes = Blueprint("home", __name__)

SECTIONS = [Link("Home", "home.show", 0)]


@routes.get("/")
async def show() -> str:
    return await pages.page(
        "home.html",
        groups=await pages.shared(ListGroups()),
        decisions=await pages.shared(ListDecisions()),
        config=await pages.run(GetConfigState()),
        is_set_up=is_set_up(pages.portal().service),
    )
