"""A group's first tab: its decisions, agents and tasks."""

from quart import Blueprint

from crewline.app.portal import pages
from crewline.app.portal.navigation import Link
from crewline.runner.decisions.commands import ListDecisions

routes = Blueprint("groups", __name__)

TABS = [Link("Overview", "groups.overview", 0)]


@routes.get("/groups/<group>")
async def overview(group: str) -> str:
    decisions = await pages.run(ListDecisions(group))
    return await pages.group_page("overview.html", group, decisions=decisions)
