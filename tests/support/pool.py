"""A real runner in a temporary home, driven through its commands and events."""

import asyncio
import os
import signal
import subprocess
from contextlib import AsyncExitStack

import psutil

from crewline.runner.commands import GetAgent, GetGroup, OpenGroup, SubmitTask
from crewline.runner.events import TaskEnded
from crewline.runner.messages.commands import GetMessage
from crewline.runner.places import Places
from crewline.runner.pool.steps import Patience
from crewline.runner.service import end_all_runs, open_runner
from crewline.runner.settings import RunnerSettings
from crewline.runner.storage import Database
from crewline.runner.terminals import session_name
from tests.support.waiting import eventually

API_KEY = "sk-ant-api03-" + "scripted" * 5
QUICK = {"transcript": 0.1, "interrupt": 1}


class Pool:
    def __init__(self, folder, settings):
        self.places = Places(folder / "home", folder / "home/state", folder / "run")
        self.places.state.mkdir(parents=True)
        self.places.runtime.mkdir()
        self.settings = settings
        self.patience = dict(QUICK)
        self.host = None
        self.events = []
        self._opened = AsyncExitStack()

    async def open(self):
        self.db = await self._opened.enter_async_context(Database.open(self.places.database))
        settings, patience = RunnerSettings(**self.settings), Patience(**self.patience)
        self.runner = await self._opened.enter_async_context(self.open_runner(settings, patience))
        if self.host:
            self.runner.attach(self.host)
        self._opened.callback(asyncio.create_task(self._collect()).cancel)
        return self

    def open_runner(self, settings, patience):
        return open_runner(settings, self.db, self.places, patience)

    async def close(self):
        await self._opened.aclose()

    async def reopen(self):
        await self.close()
        await self.open()

    async def discard(self):
        await self.close()
        for name in self.tmux("list-sessions", "-F", "#S", check=False).split():
            print(self.tmux("capture-pane", "-p", "-t", f"={name}:", check=False).rstrip())
        end_all_runs(self.places)

    async def _collect(self):
        async for _, event in self.runner.events(len(self.events)):
            self.events.append(event)

    async def do(self, command):
        return await self.runner.execute(command)

    async def submit(self, text, group="g", **options):
        await self.do(OpenGroup(group, "A group"))
        return await self.do(SubmitTask(group, text, "operator", **options))

    async def outcome(self, task, timeout=30):
        def ended():
            return [e.task for e in self.seen(TaskEnded) if e.task.id == task.id]

        [ended] = await eventually(ended, timeout=timeout)
        return ended

    async def ask(self, text, **options):
        task = await self.outcome(await self.submit(text, **options))
        assert task.state == "done", task
        return task.result

    def seen(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    async def event(self, kind):
        return (await eventually(lambda: self.seen(kind), timeout=30))[-1]

    async def lead(self, group="g"):
        return (await self.do(GetGroup(group))).agents[0]

    async def becomes(self, activity, group="g"):
        async def reached():
            lead = await self.lead(group)
            return lead.activity == activity and lead

        return await eventually(reached, timeout=30)

    async def agent(self, name):
        return (await self.do(GetAgent(name))).agent

    async def agent_becomes(self, name, activity):
        async def reached():
            agent = await self.agent(name)
            return agent.activity == activity and agent

        return await eventually(reached, timeout=30)

    async def delivered(self, sent, state="done"):
        async def reached():
            message = await self.do(GetMessage(sent.group, sent.number))
            return all(each.state == state for each in message.recipients) and message

        return await eventually(reached, timeout=30)

    async def reconfigure(self, **options):
        await self.runner.configure(RunnerSettings(**self.settings), **options)

    def tmux(self, *arguments, check=True):
        command = ["tmux", "-u", "-S", self.places.tmux_socket, *arguments]
        return subprocess.run(
            command, capture_output=True, text=True, check=check, timeout=10
        ).stdout

    def in_pane(self, agent, command, *arguments):
        return self.tmux(command, "-t", f"={session_name(agent.id)}:", *arguments)

    def processes(self, agent):
        top = psutil.Process(int(self.in_pane(agent, "display", "-p", "#{pane_pid}")))
        return [top, *top.children(recursive=True)]

    def kill(self, agent):
        os.kill(self.processes(agent)[0].pid, signal.SIGKILL)
