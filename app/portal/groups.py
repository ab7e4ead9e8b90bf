"""A group's first tab: its decisions, agents and tasks."""

from quart import Blueprint

from crewline.app.portal import pages
from crewline.app.portal.navigation import Link
from crewline.app.portal.needs import needs_of
from crewline.runner.commands import GetGroup
from crewline.runner.decisions.commands import ListDecisions

routes = Blueprint("groups", __name__)

TABS = [Link("Overview", "groups.overview", 0)]


@routes.get("/groups/<group>")
async def overview(group: str) -> str:
    found = await pages.run(GetGroup(group))
    needs = needs_of([found], await pages.run(ListDecisions(group)))
    return await pages.group_page("overview.html", found, needs=needs)
