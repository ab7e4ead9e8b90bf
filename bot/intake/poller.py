"""Polls every repository when the schedule says so, and stores what is new."""

import asyncio
import logging
import math
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import NoReturn

from crewline.bot.github import GitHub, GitHubError, RateLimited, Repositories, Repository
from crewline.bot.intake.admission import admit
from crewline.bot.intake.editors import Editors
from crewline.bot.intake.feeds import Feed
from crewline.bot.intake.happenings import Happening
from crewline.bot.intake.inbox import Inbox
from crewline.bot.intake.schedule import Allowance, Pace, next_polls
from crewline.bot.intake.watch import FEEDS, Poll, Watch
from crewline.bot.settings import PollingSettings
from crewline.runner import pulse
from crewline.runner.storage import Database, Schema
from crewline.runner.waking import woken_or_after

log = logging.getLogger(__name__)

# Far below GitHub's limit of 100 requests at once, though each poll makes several.
_POLLS_AT_ONCE = 8


class Poller:
    SCHEMA = Schema(
        "polling",
        [
            """
            CREATE TABLE poll_feeds (
                repository INTEGER NOT NULL,
                feed TEXT NOT NULL,
                since REAL NOT NULL,
                PRIMARY KEY (repository, feed)
            );
            """
        ],
    )

    def __init__(
        self,
        settings: PollingSettings,
        db: Database,
        github: GitHub,
        repositories: Repositories,
        inbox: Inbox,
        monotonic: Callable[[], float] = time.monotonic,
    ) -> None:
        self._settings = settings
        self._db = db
        self._github = github
        self._repositories = repositories
        self._inbox = inbox
        self._now = monotonic
        self.paces = defaultdict[int, Pace](Pace)
        self._watches: dict[int, Watch] = {}
        self._editors = defaultdict[int, Editors](lambda: Editors(github))
        self._allowances = defaultdict[int, Allowance](
            lambda: Allowance(settings.requests_per_minute)
        )
        self._polling: set[int] = set()
        self._wake = asyncio.Event()
        repositories.on_change(self._wake.set)

    def heard(self, repository: int, news: list[Happening], *, by_webhook: bool) -> None:
        """Text by people keeps a repository in use, and shows whether its webhooks arrive."""
        if written := [each.at for each in news if each.by_person]:
            self.paces[repository].webhooks_arrive = by_webhook
            self._saw_person(repository, max(written))
            self._wake.set()

    def nudge(self, repository: int) -> None:
        """Read all of the repository's lists now."""
        self.paces[repository].nudged = True
        self._wake.set()

    async def run(self) -> NoReturn:
        async with asyncio.TaskGroup() as polls:
            while True:
                self._wake.clear()
                wait = math.inf
                for id, due in sorted(self._due().items(), key=lambda item: item[1]):
                    if len(self._polling) >= _POLLS_AT_ONCE:
                        break
                    if id in self._polling:
                        continue
                    if due > self._now():
                        wait = due - self._now()
                        break
                    self._polling.add(id)
                    polls.create_task(self._poll_and_recover(id))
                await woken_or_after(self._wake, None if wait == math.inf else wait)
        raise AssertionError  # mypy takes a task group to swallow exceptions.

    async def poll(self, repository: Repository) -> bool:
        """One poll. Returns False if some text has to be read again."""
        id, pace, now = repository.id, self.paces[repository.id], self._now()
        catching_up = self._inbox.is_held(id)
        sweep = catching_up or pace.nudged or pace.sweep_is_due(self._settings, now)
        pace.polled_at, pace.nudged = now, False
        if sweep:
            pace.swept_at = -math.inf  # Until it has succeeded.
        own_login = (await self._github.identity()).login
        since = max(self._inbox.started_at, repository.added_at)
        texts_since = max(self._inbox.texts_since, repository.added_at)
        watch = self._watches.get(id) or await self._resume(id, texts_since)
        book = partial(self._book_request, repository.installation)
        poll = Poll(self._github, repository, watch, texts_since, book)

        in_use = pace.in_use(self._settings, now)
        in_use_for = self._settings.active_minutes * 60 if in_use else None
        found = await poll.gather(in_use_for=in_use_for, sweep=sweep)
        for own in (each for each in found if each.author and each.author.login == own_login):
            for listener in self._inbox.own_text_listeners:
                listener(own)
        found = admit(found, since=since, own_login=own_login, texts_since=texts_since)
        texts = list({each.subject: each for each in found if each.by_person}.values())
        unknown = await self._inbox.unknown(texts)
        named, final = await self._editors[id].name(unknown, repository.installation)
        happenings = [*named, *(each for each in found if not each.by_person)]

        moved = [
            (id, name, feed.since)
            for name, feed in poll.feeds.items()
            if final and feed.since != watch.feeds[name].since
        ]
        if happenings or moved or catching_up:
            async with self._db.write() as tx:
                if catching_up:
                    added = await self._inbox.catch_up(tx, id, happenings)
                else:
                    added = await self._inbox.add(tx, happenings)
                await tx.run_many("REPLACE INTO poll_feeds VALUES (?, ?, ?)", moved)
            self.heard(id, added, by_webhook=False)
        if texts:  # Known ones too: after a restart they show where people were just now.
            self._saw_person(id, max(each.at for each in texts))
        if final:
            poll.keep()
            if sweep:
                pace.swept_at = now
            elif not found:
                pace.requests = poll.requests
        return final

    def _due(self) -> dict[int, float]:
        installations = defaultdict[int, dict[int, Pace]](dict)
        for repository in self._repositories.all():
            if not repository.archived:
                installations[repository.installation][repository.id] = self.paces[repository.id]
        due: dict[int, float] = {}
        now, limits = self._now(), self._github.limits
        for installation, paces in installations.items():
            free_at = now + wait if (wait := limits.wait(installation)) else -math.inf
            planned = next_polls(paces, self._settings, limits.quota(installation), now)
            due |= {id: max(at, free_at) for id, at in planned.items()}
        for gone in self._watches.keys() - due.keys():
            del self._watches[gone]
            self.paces.pop(gone, None)
        return due

    async def _poll_and_recover(self, id: int) -> None:
        pace, repository = self.paces[id], self._repositories.get(id)
        try:
            if repository:
                with pulse.step("intake", f"a poll of {repository.full_name}"):
                    pace.failures = 0 if await self.poll(repository) else pace.failures + 1
        except Exception as error:
            if not pace.failures and repository:
                expected = isinstance(error, GitHubError)
                log.warning(
                    "Cannot poll %s, and will try again. %s",
                    repository.full_name,
                    error,
                    exc_info=not expected,
                )
            pace.failures += 1
            if isinstance(error, RateLimited):
                pace.failures, pace.polled_at = 1, self._now() + error.retry_after - 1
            self._inbox.release(id)
        finally:
            self._polling.discard(id)
            self._wake.set()

    async def _resume(self, repository: int, since: float) -> Watch:
        rows = await self._db.all(
            "SELECT feed, since FROM poll_feeds WHERE repository = ?", (repository,)
        )
        saved = {row["feed"]: row["since"] for row in rows}
        watch = Watch({name: Feed(max(since, saved.get(name, 0))) for name in FEEDS})
        self._watches[repository] = watch
        return watch

    async def _book_request(self, installation: int) -> None:
        if wait := self._allowances[installation].take(self._now()):
            with pulse.allowing(wait):
                await asyncio.sleep(wait)

    def _saw_person(self, repository: int, at: float) -> None:
        pace = self.paces[repository]
        age = max(0, self._github.clock.now() - at)
        pace.person_at = max(pace.person_at, self._now() - age)
