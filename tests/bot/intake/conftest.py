import asyncio
import time
from contextlib import asynccontextmanager, suppress

import pytest

from crewline.bot.github import GitHub, Repositories
from crewline.bot.intake import Inbox, Intake
from crewline.bot.intake.deliveries import Deliveries
from crewline.bot.intake.poller import Poller
from crewline.bot.settings import GitHubSettings
from crewline.runner.storage import Database


class Rig:
    """An intake that a test drives by hand, or lets run, on clocks that it can move."""

    def __init__(self, github, folder):
        self.github, self.folder = github, folder
        self.elapsed = self.slept = 0

    @asynccontextmanager
    async def open(self, **polling):
        settings = GitHubSettings(url=self.github.url, app_id=self.github.app.id, polling=polling)
        async with (
            Database.open(self.folder / "db") as self.db,
            GitHub.open(settings, self.folder, local_time=self._wall) as self.client,
        ):
            await self.db.migrate(
                Repositories.SCHEMA, Inbox.SCHEMA, Poller.SCHEMA, Deliveries.SCHEMA
            )
            self.repositories = Repositories(self.db, self.client)
            await self.repositories.load()
            self.intake = Intake(
                settings, self.folder, self.db, self.client, self.repositories, self._monotonic
            )
            self.inbox = self.intake.inbox
            await self.intake.start()
            yield self

    @asynccontextmanager
    async def running(self, **polling):
        async with self.open(**polling):
            task = asyncio.create_task(self.intake.run())
            try:
                yield self
            finally:
                task.cancel()
                with suppress(asyncio.CancelledError):
                    await task

    def _wall(self):
        return time.time() + self.elapsed + self.slept

    def _monotonic(self):
        return time.monotonic() + self.elapsed

    def advance(self, seconds):
        self.elapsed += seconds
        self.github.clock.advance(seconds)

    def sleep(self, seconds):
        self.slept += seconds
        self.github.clock.advance(seconds)

    async def poll(self, repo=None):
        return await self.intake.poller.poll(self.repositories.get((repo or self.github.repo).id))

    async def happenings(self, *kinds):
        found = [entry.happening for entry in await self.inbox.pending()]
        return [each for each in found if (each.kind in kinds if kinds else each.kind.is_text)]

    async def said(self):
        return [(each.actor and each.actor.login, each.body) for each in await self.happenings()]

    async def hear(self):
        await self.github.webhooks.settled()
        assert all(each.status_code != 500 for each in self.github.webhooks.deliveries)


@pytest.fixture
def stopped(github, issue, tmp_path):
    github.write_keys(tmp_path)
    rig = Rig(github, tmp_path)
    rig.advance(5)
    return rig


@pytest.fixture
async def rig(stopped):
    async with stopped.open() as rig:
        await rig.repositories.refresh()
        await rig.poll()
        yield rig


@pytest.fixture(params=["webhook", "log", "poll"])
async def sync(request, rig, github):
    """Brings the inbox up to date by one source alone."""
    if request.param == "poll":

        async def sweep():
            rig.intake.poller.nudge(github.repo.id)
            await rig.poll()

        return sweep
    github.webhooks.send_to(rig.intake.webhook if request.param == "webhook" else None)

    async def receive():
        await rig.hear()
        if request.param == "log":
            await rig.intake.receiver.recover()

    return receive
