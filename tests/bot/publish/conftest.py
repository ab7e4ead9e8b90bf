import asyncio
import time
from contextlib import suppress
from dataclasses import replace

import pytest

from crewline.bot.github import GitHub, Repositories, Thread, User
from crewline.bot.intake.happenings import Kind
from crewline.bot.publish import Publisher, Subject, expectations, writes
from crewline.bot.settings import GitHubSettings
from crewline.runner.commands import GetGroup
from crewline.runner.storage import Database
from crewline.runner.values import Activity, Agent, Group, Task, TaskState
from tests.support.waiting import eventually

AGENT = Agent("claude-code.otter", "g", "otter", "claude-code", Activity.IDLE, None, 0, 1, None)


class ScriptedRunner:
    """Tells the events that a test gives it."""

    def __init__(self):
        self.group = Group("g", "Title", (AGENT,), (), None)
        self._events = []

    def emit(self, event, **group):
        self.group = replace(self.group, **group)
        self._events.append(event)

    async def execute(self, command):
        return self.group if isinstance(command, GetGroup) else (self.group,)

    async def events(self, after):
        while True:
            await eventually(lambda after=after: len(self._events) > after, timeout=120)
            after += 1
            yield after, self._events[after - 1]

    async def last_event(self):
        return len(self._events)

    def secrets(self):
        return frozenset({"agent-secret"})


class Publishing:
    """The publisher on the stand-in, with a clock that a test can move."""

    def __init__(self, standin, db):
        self.standin, self.db, self.runner = standin, db, ScriptedRunner()
        self.agent = AGENT

    def now(self):
        return time.time() + self.standin.clock.skew

    def start(self, **changes):
        settings = self.settings.model_copy(update=changes)
        self.publisher = Publisher(
            settings, self.db, self.client, self.repositories, self.runner, [], self.now
        )
        self.outbox = self.publisher.outbox
        self._task = asyncio.create_task(self.publisher.run())

    async def stop(self):
        self._task.cancel()
        with suppress(asyncio.CancelledError):
            await self._task

    async def restart(self, **changes):
        await self.stop()
        self.start(**changes)

    def advance(self, seconds):
        self.standin.clock.advance(seconds)
        self.outbox.wake()

    async def drained(self):
        async def empty():
            self.advance(2)
            return not await self.db.all("SELECT 1 FROM outbox WHERE state = 'pending'")

        await eventually(empty)

    @staticmethod
    def thread(issue):
        return Thread(issue.repo.id, issue.number)

    def subject(self, text, kind=Kind.COMMENT):
        return Subject(self.thread(text.issue), kind, text.id, text.node_id)

    async def say(self, issue, body, **options):
        async with self.db.write() as tx:
            await self.outbox.comment(tx, self.thread(issue), body[:50], body, **options)

    async def react(self, text, content, kind=Kind.COMMENT):
        async with self.db.write() as tx:
            await self.outbox.react(tx, self.subject(text, kind), content)

    async def show(self, issue, body, **options):
        async with self.db.write() as tx:
            await self.outbox.dashboard(tx, self.thread(issue), body, **options)

    async def ask(self, issue):
        comment = await issue.comment("/crew add a flag")
        key = str(comment.id)
        async with self.db.write() as tx:
            await self.publisher.expect(tx, key, "g", self.subject(comment), User(1, "operator"))
        task = Task(1, "g", AGENT.id, key, "add a flag", "operator", TaskState.QUEUED, self.now())
        return comment, task


@pytest.fixture
async def bot(github, tmp_path):
    github.write_keys(tmp_path)
    settings = GitHubSettings(url=github.url, app_id=github.app.id)
    async with Database.open(tmp_path / "db") as db:
        bot = Publishing(github, db)
        async with GitHub.open(settings, tmp_path, local_time=bot.now) as client:
            await db.migrate(Repositories.SCHEMA, writes.SCHEMA, expectations.SCHEMA)
            bot.settings, bot.client = settings, client
            bot.repositories = Repositories(db, client)
            await bot.repositories.refresh()
            bot.start()
            yield bot
            await bot.stop()
