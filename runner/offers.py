"""Tools that a caller of the runner offers to its agents. The runner only carries the calls."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

from crewline.runner.commands import Command, GetGroup
from crewline.runner.subtasks.commands import GetLineage
from crewline.runner.values import Activity, Caller, Task, TaskState
from crewline.runner.waking import woken_or_after

Answer = dict[str, Any]
Reach = Literal["roots", "subtasks", "isolated"]
"""How far down a tool goes: to no subtask, to those that are not isolated, or to all."""

_LONGEST_HOLD_SECONDS = 20


@dataclass(frozen=True)
class Asker:
    """The calling agent. All of it follows from its capability, and nothing from its arguments."""

    group: str
    agent: str
    role: str | None
    is_lead: bool
    task: Task | None
    """The one that it runs or is about to, or else one that another agent of its group runs."""
    top: str | None = None
    """If its group is a side group, that one's top group."""
    root: Task | None = None
    """If its task is a subtask, the task at the top of that tree."""
    isolated: bool = False
    may_delegate: bool = False
    runner: str | None = None
    """The machine that it runs on, unless that is this one."""

    @property
    def owner(self) -> str | None:
        return self.task.owner if self.task else None

    def is_within(self, reach: Reach) -> bool:
        return reach == "isolated" or not (self.root if reach == "roots" else self.isolated)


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
    reach: Reach = "roots"


class Offers:
    def __init__(self, execute: Callable[[Command[Any]], Awaitable[Any]]) -> None:
        self.tools: list[OfferedTool] = []
        self.withheld_by_owner: dict[str, Collection[str]] = {}
        self.watchers: list[Callable[[], object]] = []
        """Each is called when a tool comes or goes, or is withheld."""
        self._execute = execute
        self._withheld: list[tuple[Collection[str], Callable[[Asker], bool]]] = []
        self._settled = asyncio.Event()
        self._settled.set()
        self._changes = 0

    def names(self) -> set[str]:
        return {tool.name for tool in self.tools}

    @contextmanager
    def offering(self, tools: Sequence[OfferedTool]) -> Iterator[None]:
        self.tools += tools
        self._announce()
        try:
            yield
        finally:
            self.tools = [tool for tool in self.tools if tool not in tools]
            self._announce()

    @contextmanager
    def withholding(
        self, names: Collection[str], from_whom: Callable[[Asker], bool]
    ) -> Iterator[None]:
        """For offered tools and the runner's own alike."""
        self._withheld.append(rule := (names, from_whom))
        self._announce()
        try:
            yield
        finally:
            self._withheld.remove(rule)
            self._announce()

    @contextmanager
    def withholding_for(self, owner: str, names: Collection[str]) -> Iterator[None]:
        """From agents on this owner's tasks. A runner that is cut off holds to this by itself."""
        self.withheld_by_owner[owner] = names
        try:
            with self.withholding(names, lambda asker: asker.owner == owner):
                yield
        finally:
            del self.withheld_by_owner[owner]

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

    async def until_settled(self) -> None:
        await woken_or_after(self._settled, _LONGEST_HOLD_SECONDS)

    def withholdable(self) -> frozenset[str]:
        return frozenset(name for names, _ in self._withheld for name in names)

    def withheld(self, asker: Asker) -> frozenset[str]:
        rules = self._withheld
        return frozenset(name for names, from_whom in rules if from_whom(asker) for name in names)

    def to(self, asker: Asker) -> list[OfferedTool]:
        """The one rule for who sees a tool and who may call it."""
        withheld = self.withheld(asker)
        return [
            tool
            for tool in self.tools
            if asker.is_within(tool.reach) and tool.name not in withheld and tool.shown_to(asker)
        ]

    async def asker(self, caller: Caller) -> Asker:
        """Waits for the offers to be complete."""
        await self.until_settled()
        group = await self._execute(GetGroup(caller.group))
        lineage = await self._execute(GetLineage(caller.group))
        own = next((agent for agent in group.agents if agent.id == caller.agent), None)
        running = [task for task in group.open_tasks if task.state is TaskState.RUNNING]
        # A CLI lists its tools before it takes the task that it was started for, ready or not.
        if group.parent or (own and own.activity in (Activity.STARTING, Activity.IDLE)):
            running += [task for task in group.open_tasks if task.agent == caller.agent]
        task = min(
            running, key=lambda task: (task.agent != caller.agent, task.waiting), default=None
        )
        role, is_lead = own and own.role, group.agents[0].id == caller.agent
        return Asker(
            *(caller.group, caller.agent, role.id if role else None, is_lead, task, group.top),
            **vars(lineage),
        )

    def _announce(self) -> None:
        for watcher in self.watchers:
            watcher()
