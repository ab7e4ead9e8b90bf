"""What every view needs: the service's commands, and templates inside the layout."""

import asyncio
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, cast

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from quart import current_app, g, request, url_for

from crewline.app.portal.filters import FILTERS, ticked
from crewline.app.portal.navigation import Navigation
from crewline.app.portal.needs import needs_of
from crewline.app.service import Service
from crewline.app.threads.commands import ListThreads
from crewline.runner.commands import Command, GetGroup, ListGroups, Result, SkimGroups
from crewline.runner.decisions.commands import ListDecisions
from crewline.runner.memory.learning_commands import is_learning
from crewline.runner.messages.commands import ListUnread
from crewline.runner.pausing.commands import ListPauses
from crewline.runner.values import Group, Task

STATIC = Path(__file__).with_name("static")
_THREADS_IN_RAIL = 30
SCRIPT_HEADER = "Crewline-Script"
"""On each request of the portal's own script. Another site's page cannot send it."""


@dataclass(frozen=True)
class Portal:
    service: Service
    stopping: asyncio.Event
    """Set when the service is told to stop. Whatever streams must end then."""
    navigation: Navigation


def portal() -> Portal:
    return cast(Portal, current_app.extensions["portal"])


async def run(command: Command[Result]) -> Result:
    return await portal().service.execute(command)


async def shared(command: Command[Result]) -> Result:
    """For what both a view and the layout may ask: it is answered once in a request."""
    answers = g.setdefault("answers", {})
    if command not in answers:
        answers[command] = await run(command)
    return cast(Result, answers[command])


async def page(template: str, /, section: str | None = None, **values: Any) -> str:
    """`section` is the label of the rail's link to mark, if that is not this very page."""
    is_refresh = SCRIPT_HEADER in request.headers
    if "group" in values and isinstance(values["group"], Group):
        here = values["group"].top or values["group"].id
    else:
        here = None
    sections = portal().navigation.sections
    section = section or next((s.label for s in sections if s.endpoint == request.endpoint), None)
    shown = None if is_refresh else await rail(here, section)
    values.setdefault("pauses", await shared(ListPauses()))
    return fragment(template, rail=shown, last_event=g.get("last_event", 0), **values)


async def group_page(
    template: str, group: str | Group, /, tab: str | None = None, **values: Any
) -> str:
    """`tab` is the label of the tab to mark, if that is not this very page."""
    found = await run(GetGroup(group)) if isinstance(group, str) else group
    tabs = [link for link in portal().navigation.tabs if link.shown(found)]
    tab = tab or next((link.label for link in tabs if link.endpoint == request.endpoint), None)
    threads = await run(ListThreads(found.id))
    return await page(template, group=found, tabs=tabs, tab=tab, threads=threads, **values)


async def rail(group: str | None, section: str | None) -> dict[str, Any]:
    """Of the older threads, it has only those with something to see. Home has them all."""
    counts, decisions = await unread(), await shared(ListDecisions())
    named = frozenset({group or "", *counts, *(each.shown_with for each in decisions)})
    skimmed, passed_over = await run(SkimGroups(_THREADS_IN_RAIL, named))
    groups = _followed(skimmed)
    needs = needs_of(groups, decisions)
    newest = [each.id for each in groups if not each.standing][-_THREADS_IN_RAIL:]
    wanted = {group, *newest, *counts, *(need.group for need in needs)}
    shown = [each for each in groups if each.standing or each.open_tasks or each.id in wanted]
    return {
        "group": group,
        "section": section,
        "groups": shown,
        "left_out": passed_over + len(groups) - len(shown),
        "needs": needs,
        "unread": counts,
    }


async def crews() -> list[Group]:
    return _followed(await shared(ListGroups(active=True)))


def _followed(groups: Sequence[Group]) -> list[Group]:
    """Memory's own come and go, and are under Tasks."""
    return [each for each in groups if not is_learning(each.id)]


async def unread() -> dict[str, int]:
    return {each.group: each.count for each in await shared(ListUnread())}


def url_of_task(task: Task) -> str | None:
    links = portal().navigation.task_links
    return url_for(links[0].endpoint, task=task.id) if links else None


def fragment(template: str, /, **values: Any) -> str:
    return templates().get_template(template).render(values)


@cache
def templates() -> Environment:
    """Not Quart's environment: that one is asynchronous, which rendering here has no need of."""
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(FILTERS)
    environment.globals.update(
        url_for=url_for, request=request, asset=asset, portal=portal, url_of_task=url_of_task
    )
    environment.tests["ticked"] = ticked
    return environment


def asset(name: str) -> str:
    return f"{request.root_path}/static/{asset_version()}/{name}"


@cache
def asset_version() -> str:
    """Changes with any static file, so that browsers may keep them for good."""
    files = sorted(file for file in STATIC.rglob("*") if file.is_file())
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:10]
