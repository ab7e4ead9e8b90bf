"""Setting a team up: groups, agents, roles and instructions."""

from typing import Any

from quart import Blueprint, request

from crewline.app.portal import pages
from crewline.app.portal.navigation import Link
from crewline.app.topology import commands as c
from crewline.runner.commands import GetAgent, GetGroup, GetOffer, SkimGroups
from crewline.runner.errors import NotFound

routes = Blueprint("editing", __name__)

SECTIONS = [Link("Team", "editing.groups", 20)]
TABS = [Link("Settings", "editing.group", 90, lambda group: group.parent is None)]


@routes.get("/team")
async def groups() -> str:
    skimmed, _ = await pages.run(SkimGroups())
    live = {each.id: each for each in skimmed if each.standing}
    return await _team_page("groups", groups=live)


@routes.get("/team/new-group")
async def new_group() -> str:
    return await _team_page("new_group")


@routes.get("/team/roles")
async def roles() -> str:
    return await _team_page("roles")


@routes.get("/team/new-role")
async def new_role() -> str:
    name = request.args.get("role", "")
    return await _team_page("role", role=c.EditRole(name, instructions=()), is_new=True)


@routes.get("/team/roles/<role>")
async def role(role: str) -> str:
    for entry in (await pages.shared(c.GetDeclared())).roles:
        if entry.role == role:
            return await _team_page("role", role=entry, is_new=False)
    raise NotFound("`config.yaml` has no such role.")


@routes.get("/team/instructions")
async def instructions() -> str:
    return await _team_page("instructions")


@routes.get("/team/instructions/file")
async def instruction_file() -> str:
    name = request.args.get("name")
    file = await pages.run(c.ReadInstructions(name)) if name else None
    return await _team_page("instruction_file", file=file)


@routes.get("/team/defaults")
async def defaults() -> str:
    return await _team_page("defaults")


@routes.get("/groups/<group>/settings")
async def group(group: str) -> str:
    if (entry := await _entry(group)) is None:
        offer = await pages.run(GetOffer())
        return await pages.group_page("editing/thread.html", group, offer=offer)
    return await pages.group_page("editing/group.html", group, entry=entry, **await _choices())


@routes.get("/groups/<group>/controls")
async def controls(group: str) -> str:
    """By itself, since the page around it may be slow to make."""
    return pages.fragment("slots/group_actions.html", group=await pages.run(GetGroup(group)))


@routes.get("/groups/<group>/new-agent")
async def new_agent(group: str) -> str:
    values = {"entry": c.EditAgent("", instructions=()), "detail": None, **await _choices()}
    return await pages.group_page("editing/agent.html", group, tab="Settings", **values)


@routes.get("/groups/<group>/settings/<agent>")
async def agent(group: str, agent: str) -> str:
    found, declared = await pages.run(GetGroup(group)), await _entry(group)
    for entry in declared.agents if declared else ():
        if entry.agent == agent:
            values = {"entry": entry, "detail": await pages.run(GetAgent(agent))} | await _choices()
            return await pages.group_page("editing/agent.html", found, tab="Settings", **values)
    raise NotFound("`config.yaml` has no such agent in this group.")


async def _entry(group: str) -> c.DeclaredGroup | None:
    entries = (await pages.shared(c.GetDeclared())).groups
    return next((entry for entry in entries if entry.group == group), None)


async def _choices() -> dict[str, Any]:
    declared = await pages.shared(c.GetDeclared())
    return {"declared": declared, "files": await pages.run(c.ListInstructions())}


async def _team_page(name: str, **values: Any) -> str:
    return await pages.page(f"editing/{name}.html", section="Team", **values, **await _choices())
