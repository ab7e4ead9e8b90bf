"""The hosts that sandboxes may reach."""

from quart import Blueprint

from crewline.app.portal import pages
from crewline.app.portal.navigation import Link
from crewline.runner.network.commands import ListHosts

routes = Blueprint("hosts", __name__)

SECTIONS = [Link("Hosts", "hosts.show", 50)]


@routes.get("/hosts")
async def show() -> str:
    return await pages.page("hosts.html", section="Hosts", rules=await pages.run(ListHosts()))
