"""A runner that only keeps books. Its tasks stay open until they are cancelled."""

import asyncio
from dataclasses import replace

from crewline.runner import commands
from crewline.runner.decisions.commands import ListDecisions
from crewline.runner.errors import NotFound
from crewline.runner.jobs.commands import ListServices
from crewline.runner.offers import Offers
from crewline.runner.owners import Owners
from crewline.runner.spending.commands import CheckHeadroom
from crewline.runner.values import Activity, Agent, Group, Offer, Task, TaskState


class MemoryRunner:
    def __init__(self):
        self.no_headroom = None
        self.titles, self.tasks, self.submitted, self.stopped = {}, [], [], []
        self.host = None
        self.offers = Offers(self.execute)
        self.owners = Owners()
        self.stall_after = None
        """A command type. It takes effect and then never answers, as if the service had died."""
        self.stalled = asyncio.Event()

    @property
    def texts(self):
        return [command.text for command in self.submitted]

    async def execute(self, command):
        answer = self.apply(command)
        if type(command) is self.stall_after:
            self.stall_after = None
            self.stalled.set()
            await asyncio.Event().wait()
        return answer

    def apply(self, command):
        match command:
            case commands.OpenGroup(group, title):
                self.titles.setdefault(group, title)
            case CheckHeadroom():
                return self.no_headroom
            case commands.GetOffer():
                return Offer((), ("claude-code", "codex"), ())
            case ListServices() | commands.ListPastAgents() | ListDecisions():
                return ()
            case commands.ListGroups():
                return tuple(map(self._group, self.titles))
            case commands.GetGroup(group):
                return self._group(group)
            case commands.SubmitTask():
                return self._submit(command)
            case commands.CancelTask(group, id):
                tasks = [task for task in self._group(group).open_tasks if id in (None, task.id)]
                return self._cancel(tasks[0]) if tasks else None
            case commands.StopGroup(group):
                self.stopped.append(group)
                return tuple(map(self._cancel, self._group(group).open_tasks))
        return None

    async def events(self, after):
        await asyncio.Event().wait()
        yield

    async def last_event(self):
        return 0

    def attach(self, host):
        self.host = host

    def secrets(self):
        return frozenset()

    def _submit(self, command):
        group = self._group(command.group).id
        if not any(command.key and task.key == command.key for task in self.tasks):
            self.submitted.append(command)
            facts = (group, "lead", command.key, command.text, command.requester)
            self.tasks.append(Task(len(self.tasks), *facts, TaskState.QUEUED, 0))
        return next(task for task in reversed(self.tasks) if task.key == command.key)

    def _cancel(self, task):
        self.tasks[task.id] = replace(task, state=TaskState.CANCELLED, ended_at=1)
        return self.tasks[task.id]

    def _group(self, id):
        if id not in self.titles:
            raise NotFound(f"There is no group `{id}`.")
        tasks = [task for task in self.tasks if task.group == id]
        ended = [task for task in tasks if task.ended_at]
        waiting = tuple(task for task in tasks if not task.ended_at)
        lead = Agent("lead", id, "Lead", "claude-code", Activity.IDLE, None, 0, 0, None)
        return Group(id, self.titles[id], (lead,), waiting, ended[-1] if ended else None)
