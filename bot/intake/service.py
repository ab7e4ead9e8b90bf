"""The three sources of the inbox, wired together."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import NoReturn

from crewline.bot.github import GitHub, GitHubError, Repositories
from crewline.bot.intake import signatures
from crewline.bot.intake.deliveries import Deliveries
from crewline.bot.intake.errors import MAX_WEBHOOK_BYTES
from crewline.bot.intake.inbox import Inbox
from crewline.bot.intake.poller import Poller
from crewline.bot.intake.receiver import Receiver
from crewline.bot.settings import GitHubSettings
from crewline.runner.errors import TooLarge
from crewline.runner.files import Followed
from crewline.runner.storage import Database
from crewline.runner.waking import woken_or_after

log = logging.getLogger(__name__)

# The longest that a new command waits for older ones to be fetched.
_CATCH_UP_SECONDS = 10
# The monotonic clock stands still while the machine sleeps. The wall clock does not.
_SLEEP_GAP = 20


class Intake:
    def __init__(
        self,
        settings: GitHubSettings,
        keys: Path,
        db: Database,
        github: GitHub,
        repositories: Repositories,
        monotonic: Callable[[], float] = time.monotonic,
    ) -> None:
        self._discovery_seconds = settings.polling.discovery_seconds
        secret_file = settings.webhook_secret_path(keys)
        self._secret = Followed(secret_file, lambda: signatures.read_secret(secret_file))
        self._github = github
        self._repositories = repositories
        self._monotonic = monotonic
        self._clock_gap = github.clock.local() - monotonic()
        self._starting = asyncio.Lock()
        self._started = False
        self._rediscover = asyncio.Event()
        self._failing: set[str] = set()
        self.inbox = Inbox(db)
        self._deliveries = Deliveries(db, github)
        self.poller = Poller(settings.polling, db, github, repositories, self.inbox, monotonic)
        self.receiver = Receiver(
            settings.app_id,
            db,
            github,
            repositories,
            self.inbox,
            self._deliveries,
            self.poller,
            self._rediscover.set,
        )

    def secrets(self) -> frozenset[str]:
        return frozenset([secret.decode()] if (secret := self._secret()) else [])

    async def start(self) -> None:
        """Settle `inbox.started_at`, with no call to GitHub. `run` and `webhook` call this."""
        async with self._starting:
            if not self._started:
                if not await self.inbox.start(self._github.clock.local()):
                    await self._catch_up()
                self._started = True

    async def webhook(self, headers: Mapping[str, str], body: bytes) -> None:
        """Returns once what the webhook tells is committed."""
        if len(body) > MAX_WEBHOOK_BYTES:
            raise TooLarge(f"A webhook holds at most {MAX_WEBHOOK_BYTES // 2**20} MiB.")
        header = {name.lower(): value for name, value in headers.items()}
        signatures.verify(self._secret(), header.get("x-hub-signature-256", ""), body)
        payload = signatures.unwrap(header.get("content-type", ""), body)
        await self.start()
        await self._notice_sleep()
        await self.receiver.receive(header.get("x-github-event", ""), payload)
        self._deliveries.received(header.get("x-github-delivery", ""))

    async def run(self) -> NoReturn:
        await self.start()
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._watch_for_sleep())
            # Polling goes by the first start, which needs GitHub's clock.
            await self._until_done("reach GitHub", self._sign_in)
            tasks.create_task(self.poller.run())
            wait = 0.5
            while True:
                self._rediscover.clear()
                listed = await self._attempt("list the repositories", self._repositories.refresh)
                await self._attempt("read the log of deliveries", self._recover)
                wait = self._discovery_seconds if listed else min(wait * 2, self._discovery_seconds)
                await woken_or_after(self._rediscover, wait)
        raise AssertionError  # mypy takes a task group to swallow exceptions.

    async def _sign_in(self) -> None:
        await self._github.identity()
        await self.inbox.correct_start(self._github.clock.offset)

    async def _recover(self) -> None:
        # Polls go first. They have each comment as it stands now, and the log as it once was.
        await self.inbox.released()
        await self.receiver.recover()

    async def _catch_up(self) -> None:
        ids = [each.id for each in self._repositories.all() if not each.archived]
        await self.inbox.hold(ids)
        asyncio.get_running_loop().call_later(_CATCH_UP_SECONDS, self.inbox.release_all)
        for id in ids:
            self.poller.nudge(id)

    async def _notice_sleep(self) -> None:
        gap = self._github.clock.local() - self._monotonic()
        slept, self._clock_gap = gap - self._clock_gap, gap
        if slept > _SLEEP_GAP:
            log.info("Catching up after %.0f s of sleep", slept)
            await self._catch_up()
            self._rediscover.set()

    async def _watch_for_sleep(self) -> NoReturn:
        while True:
            await asyncio.sleep(2)
            await self._attempt("catch up", self._notice_sleep)

    async def _until_done(self, what: str, step: Callable[[], Awaitable[None]]) -> None:
        wait = 0.5
        while not await self._attempt(what, step):
            self.inbox.release_all()
            await asyncio.sleep(wait)
            wait = min(wait * 2, self._discovery_seconds)

    async def _attempt(self, what: str, step: Callable[[], Awaitable[None]]) -> bool:
        """A fault that lasts is logged once."""
        try:
            await step()
        except Exception as error:
            if what not in self._failing:
                unexpected = not isinstance(error, GitHubError)
                log.warning("Cannot %s, and will try again. %s", what, error, exc_info=unexpected)
            self._failing.add(what)
            return False
        self._failing.discard(what)
        return True
