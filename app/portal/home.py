"""The first page: what needs a person, then what everyone is doing."""

from quart import Blueprint, request

from crewline.app.portal import pages
from crewline.app.portal.navigation import Link
from crewline.app.portal.needs import needs_of
from crewline.app.threads.commands import ListThreads, ThreadLink
from crewline.app.topology.commands import GetConfigState
from crewline.app.uptime.commands import GetHealth
from crewline.app.web.pages import is_set_up
from crewline.runner.decisions.commands import ListDecisions
from crewline.runner.pausing.commands import ListPauses

routes = Blueprint("home", __name__)

SECTIONS = [Link("Home", "home.show", 0)]
_CLOSED_LISTED = 100


@routes.get("/")
async def show() -> str:
    groups = await pages.crews()
    return await pages.page(
        "home.html",
        groups=groups,
        needs=needs_of(groups, await pages.shared(ListDecisions())),
        unread=await pages.unread(),
        threads=await _threads(),
        config=await pages.run(GetConfigState()),
        health=await pages.run(GetHealth()),
        is_set_up=is_set_up(pages.portal().service),
    )


@routes.get("/troubles")
async def troubles() -> str:
    config, health = await pages.run(GetConfigState()), await pages.run(GetHealth())
    return pages.fragment("troubles.html", config=config, health=health)


@routes.get("/pauses")
async def pauses() -> str:
    return pages.fragment("pause.html", pauses=await pages.run(ListPauses()))


@routes.get("/closed")
async def closed() -> str:
    threads = [thread for thread in await pages.run(ListThreads()) if not thread.is_open]
    end = max(0, min(request.args.get("before", len(threads), int), len(threads)))
    start = max(0, end - _CLOSED_LISTED)
    return await pages.page(
        "closed.html", section="Home", threads=threads[start:end][::-1], older=start
    )


async def _threads() -> dict[str, list[ThreadLink]]:
    by_group: dict[str, list[ThreadLink]] = {}
    for thread in await pages.run(ListThreads()):
        by_group.setdefault(thread.group, []).append(thread)
    return by_group
