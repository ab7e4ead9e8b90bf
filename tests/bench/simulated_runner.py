"""A runner with a real link and no agents. It takes threads, and reports what it is told to."""

import asyncio
import itertools
import time
from dataclasses import replace

from crewline.runner import journal
from crewline.runner.cluster import codec, features  # noqa: F401 (it defines what a hub may say)
from crewline.runner.cluster.directory import ID_RANGE
from crewline.runner.cluster.link import Link
from crewline.runner.cluster.policy import Follow
from crewline.runner.cluster.reports import MOST_EVENTS, Entry, Profile, Report, View
from crewline.runner.commands import Command, OpenGroup, SubmitTask
from crewline.runner.events import AgentChanged, GroupChanged, TaskEnded, TaskStarted
from crewline.runner.values import Activity, Agent, Group, Progress, Task, TaskState

AGENTS_IN_GROUP = 5
_CLI = "claude-code"


class SimulatedRunner:
    def __init__(self, credential):
        self.link = Link(credential)
        self.groups = {}
        self._ids = itertools.count(credential.number * ID_RANGE)
        self._unsent, self._cursor = [], 0
        self._sending = asyncio.Lock()
        known = (
            kind for kind in Command.__subclasses__() if kind.__module__.startswith("crewline")
        )
        self.link.serve_commands(
            [k for k in known if codec.result_of(k) in (None, type(None))], _ignore
        )
        self.link.serve(self)

    async def follow(self, command: Follow):
        return Profile((), 8, (_CLI,), (_CLI,))

    async def open_group(self, command: OpenGroup):
        group, now = command.group, time.time()
        ids = [f"{_CLI}.{group}-{n}-{self.link.number}" for n in range(AGENTS_IN_GROUP)]
        agents = (
            Agent(id, group, id, _CLI, Activity.WORKING, None, now, 1, None, running=True)
            for id in ids
        )
        self.groups[group] = Group(group, command.title, tuple(agents), (), None)
        await self._report(GroupChanged(group))

    async def submit_task(self, command: SubmitTask):
        group, now = self.groups[command.group], time.time()
        who = (next(self._ids), group.id, group.agents[0].id, command.key)
        task = Task(*who, command.summary, command.requester, TaskState.RUNNING, now, now)
        self.groups[group.id] = replace(group, open_tasks=(task,))
        await self._report(TaskStarted(group.id, task))
        return task

    async def progress(self, name, index, now):
        group = self.groups[name]
        agents = list(group.agents)
        said = Progress(f"Reading the tests, at {now}", "testing", "Run them", None, None, now)
        agents[index] = replace(agents[index], progress=said)
        self.groups[name] = replace(group, agents=tuple(agents))
        await self._report(AgentChanged(name, agents[index]))

    async def finish(self, name):
        group = self.groups[name]
        task = replace(
            group.open_tasks[0], state=TaskState.DONE, ended_at=time.time(), result="Done."
        )
        self.groups[name] = replace(group, open_tasks=(), last_task=task)
        await self._report(TaskEnded(name, task))

    async def _report(self, event):
        """As a real runner does: one report at a time, with all that has gathered meanwhile."""
        self._unsent.append(event)
        async with self._sending:
            events, self._unsent = self._unsent[:MOST_EVENTS], self._unsent[MOST_EVENTS:]
            if not events:
                return
            entries = tuple(itertools.starmap(_entry, enumerate(events, self._cursor + 1)))
            views = tuple(View(self.groups[name]) for name in {each.group for each in events})
            through = entries[-1].number
            self._cursor = await self.link.call(Report(self._cursor, through, entries, views))
            assert self._cursor == through


def _entry(number, event):
    kind = type(event).__name__
    return Entry(number, kind, journal.codec(kind).dump_json(event).decode())


async def _ignore(command):
    pass
