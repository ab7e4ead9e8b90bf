"""A group's terminals. Each is a frame with ttyd's client, whose socket `proxy.py` passes on."""

from quart import Blueprint, Response, request

from crewline.app.portal import pages
from crewline.app.portal.navigation import Link
from crewline.app.portal.terminals import frame, proxy
from crewline.runner.commands import GetGroup, ReadScreen
from crewline.runner.errors import NotFound, UserError
from crewline.runner.pool.agent_commands import MAX_HISTORY
from crewline.runner.terminals.ttyd import find_ttyd

LAYOUT_COOKIE = "crewline-layout"
_YEAR = 365 * 24 * 3600

routes = Blueprint("terminals", __name__)
routes.register_blueprint(frame.routes)
routes.register_blueprint(proxy.routes)

TABS = [Link("Terminals", "terminals.show", 10)]
AGENT_LINKS = [Link("Terminal", "terminals.show", 10)]


@routes.get("/groups/<group>/terminals")
async def show(group: str) -> Response:
    """The agent that the query names, or else the layout that was last chosen."""
    found = await pages.run(GetGroup(group))
    named, chosen = request.args.get("agent"), request.args.get("layout")
    is_grid = not named and (chosen or request.cookies.get(LAYOUT_COOKIE)) == "grid"
    shown = [agent for agent in found.agents if not named or agent.id == named]
    if named and not shown:
        raise NotFound(f"This group has no agent `{named}`.")
    shown = shown if is_grid else shown[:1]
    problem = _problem()
    still = [agent.id for agent in shown if problem or not agent.running]
    last_screens = {agent: await pages.run(ReadScreen(agent)) for agent in still}
    response = Response(
        await pages.group_page(
            "terminals/page.html",
            found,
            shown=shown,
            is_grid=is_grid,
            last_screens=last_screens,
            problem=problem,
        )
    )
    if chosen in ("tabs", "grid") and pages.SCRIPT_HEADER not in request.headers:
        response.set_cookie(LAYOUT_COOKIE, chosen, max_age=_YEAR, httponly=True, samesite="Lax")
    return response


@routes.get("/terminals/<agent>/history")
async def history(agent: str) -> Response:
    return Response(await pages.run(ReadScreen(agent, MAX_HISTORY)), mimetype="text/plain")


def _problem() -> str | None:
    try:
        find_ttyd()
    except UserError as error:
        return str(error)
    return None
