"""Tools that a caller of the runner offers to its agents. The runner only carries the calls."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from crewline.runner.commands import Command, GetGroup
from crewline.runner.values import Caller, Task, TaskState

Answer = dict[str, Any]

_LONGEST_HOLD_SECONDS = 20


@dataclass(frozen=True)
class Asker:
    """The calling agent. All of it follows from its capability, and nothing from its arguments."""

    group: str
    agent: str
    role: str | None
    is_lead: bool
    task: Task | None
    """The one that it runs, or else one that another agent of its group runs."""
    top: str | None = None
    """If its group is a side group, that one's top group."""
    root: Task | None = None
    """If its task is a subtask, the task at the top of that tree."""


@dataclass(frozen=True, eq=False)
class OfferedTool:
    name: str
    request: type[Command[Answer]]
    """A dataclass. Its fields are the arguments, and its docstrings the help."""
    reply: Callable[[Asker, Any], Awaitable[Answer]]
    """A `UserError` becomes the tool's error."""
    shown_to: Callable[[Asker], bool]
    """Who sees it, and so who may call it. A CLI lists its tools once, when it starts."""
    read_only: bool = False


class Offers:
    def __init__(self, execute: Callable[[Command[Any]], Awaitable[Any]]) -> None:
        self._execute = execute
        self._tools: list[OfferedTool] = []
        self._settled = asyncio.Event()
        self._settled.set()
        self._changes = 0

    def names(self) -> set[str]:
        return {tool.name for tool in self._tools}

    @contextmanager
    def offering(self, tools: Sequence[OfferedTool]) -> Iterator[None]:
        self._tools += tools
        try:
            yield
        finally:
            self._tools = [tool for tool in self._tools if tool not in tools]

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Agents wait meanwhile, so that none starts with tools missing."""
        self._changes += 1
        self._settled.clear()
        try:
            yield
        finally:
            self._changes -= 1
            if not self._changes:
                self._settled.set()

    async def to(self, caller: Caller) -> dict[str, tuple[OfferedTool, Asker]]:
        with suppress(TimeoutError):
            async with asyncio.timeout(_LONGEST_HOLD_SECONDS):
                await self._settled.wait()
        if not self._tools:
            return {}
        asker = await self._asker(caller)
        return {tool.name: (tool, asker) for tool in self._tools if tool.shown_to(asker)}

    async def _asker(self, caller: Caller) -> Asker:
        group = await self._execute(GetGroup(caller.group))
        role = next((agent.role for agent in group.agents if agent.id == caller.agent), None)
        running = [task for task in group.open_tasks if task.state is TaskState.RUNNING]
        task = min(running, key=lambda task: task.agent != caller.agent, default=None)
        is_lead = group.agents[0].id == caller.agent
        return Asker(caller.group, caller.agent, role and role.id, is_lead, task, group.top)
