"""A workspace's diff against its base."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from quart import Blueprint, request

from crewline.app.portal import pages
from crewline.app.portal.navigation import Link
from crewline.app.terminal import inert
from crewline.app.topology.commands import GetDeclared
from crewline.runner.errors import UserError
from crewline.runner.history.commands import FILES_IN_PAGE, ReadDiff

routes = Blueprint("changes", __name__)

TABS = [Link("Changes", "changes.show", 40, lambda group: group.has_clone or group.standing)]

_HEADER = re.compile(r"@@ -(\d+)\S* \+(\d+)")


class Line(NamedTuple):
    kind: str
    old: int | str
    new: int | str
    text: str


@routes.get("/groups/<group>/changes")
async def show(group: str) -> str:
    given = (request.args.get(name) or None for name in ("agent", "path", "old_path"))
    agent, path, old_path = given
    asked = ReadDiff(group, agent, path, old_path, request.args.get("page", 1, int))
    try:
        diff, problem = await pages.run(asked), None
    except UserError as error:
        diff, problem = None, str(error)
    entries = (await pages.run(GetDeclared())).groups
    agents = [agent for entry in entries if entry.group == group for agent in entry.agents]
    return await pages.group_page(
        "changes.html",
        group,
        asked=asked,
        diff=diff,
        problem=problem,
        cloners=[agent for agent in agents if agent.workspace == "own"],
        lines_of=lines_of,
        files_in_page=FILES_IN_PAGE,
    )


def lines_of(patch: str) -> Iterator[Line]:
    old = new = 0
    for line in patch.split("\n"):
        sign, text = line[:1], inert(line.removesuffix("\r"))
        if header := _HEADER.match(line):
            old, new = int(header[1]), int(header[2])
            yield Line("hunk", "", "", text)
        elif sign == "\\":
            yield Line("hunk", "", "", text)
        else:
            kind = {"+": "plus", "-": "minus"}.get(sign, "same")
            yield Line(kind, "" if sign == "+" else old, "" if sign == "-" else new, text)
            old, new = old + (sign != "+"), new + (sign != "-")
