"""The machines of a cluster."""

from quart import Blueprint

from crewline.app.portal import pages
from crewline.app.portal.navigation import Link
from crewline.runner.machines import ListRunners

routes = Blueprint("runners", __name__)

SECTIONS = [Link("Runners", "runners.show", 45, is_for_hubs=True)]


@routes.get("/runners")
async def show() -> str:
    return await pages.page("runners.html", machines=await pages.run(ListRunners()))
