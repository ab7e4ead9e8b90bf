"""A plugin's MCP tools, as the runner is offered them."""

import re
from dataclasses import is_dataclass, replace
from functools import partial
from typing import Any

from pydantic_core import to_jsonable_python

from crewline.app.plugins.guard import Guard
from crewline.bot.plugins import Crew
from crewline.bot.plugins.crew import Registered
from crewline.runner.errors import UserError
from crewline.runner.offers import Answer, Asker, OfferedTool

_NAME = re.compile(r"[A-Za-z0-9_-]{1,48}")


def offered_by(crew: Crew, registered: Registered, guard: Guard) -> list[OfferedTool]:
    tools: list[OfferedTool] = []
    for each in registered.tools:
        tool = each.function
        if not isinstance(tool, OfferedTool):
            if crew.github is None:
                continue
            from crewline.bot.tools.toolbox import offered

            (tool,) = offered(crew.github, [tool])
        _check(tool, {*crew.runner.offers.names(), *(earlier.name for earlier in tools)})
        reply = partial(_reply, guard, tool, each.limit)
        tools.append(replace(tool, reply=reply, shown_to=partial(_is_shown, guard, tool)))
    return tools


def _check(tool: OfferedTool, taken: set[str]) -> None:
    """One that cannot be described would cost every agent its whole list of tools."""
    from crewline.runner.mcp.catalogue import check_offer

    if not _NAME.fullmatch(tool.name):
        raise UserError(f"`{tool.name}` cannot name a tool: use letters, digits, `_` and `-`.")
    if tool.name in taken:
        raise UserError(f"There is a tool `{tool.name}` already.")
    if not is_dataclass(tool.request):
        raise UserError(f"The request of the tool `{tool.name}` should be a dataclass.")
    check_offer(tool)


async def _reply(
    guard: Guard, tool: OfferedTool, limit: float | None, asker: Asker, request: Any
) -> Answer:
    async def answer() -> Answer:
        return dict(to_jsonable_python(await tool.reply(asker, request)))

    return await guard.call(f"tool {tool.name}", answer, limit, (UserError,))


def _is_shown(guard: Guard, tool: OfferedTool, asker: Asker) -> bool:
    part = f"shown_to of {tool.name}"
    try:
        is_shown = bool(tool.shown_to(asker))
    except (Exception, SystemExit) as error:
        guard.faults.note(part, error)
        return False
    guard.faults.clear(part)
    return is_shown
