"""What a review's conductor and its agents' tools share."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import replace
from weakref import WeakValueDictionary

from crewline.bot.plugins import Crew
from crewline.bot.review import store
from crewline.bot.review.change import Change, read_change
from crewline.bot.review.settings import ReviewSettings
from crewline.bot.review.store import Report
from crewline.bot.review.trials import Trials
from crewline.bot.review.values import Review, State
from crewline.runner.errors import UserError

log = logging.getLogger(__name__)

Listener = Callable[[Review], Awaitable[object]]


class Ended(UserError):
    def __init__(self) -> None:
        super().__init__("This review has ended, and takes nothing more.")


class Desk:
    def __init__(self, crew: Crew, settings: ReviewSettings) -> None:
        self.crew = crew
        self.settings = settings
        self.trials = Trials(crew.runner, settings.reproducer_minutes)
        self.watchers: list[Listener] = []
        self._changes: dict[int, Change] = {}
        self._news = WeakValueDictionary[int, asyncio.Event]()

    async def running(self, number: int) -> Review:
        return _running(await store.get(self.crew.db, number))

    async def amend(self, number: int, alter: Callable[[Review], Review]) -> Review:
        """Raises `Ended` rather than alter a review that has been superseded or cancelled."""
        async with self.crew.db.write() as tx:
            old = _running(await store.get(tx, number))
            if (new := alter(old)) == old:
                return old
            await store.save(tx, new)
        if new.state == State.RUNNING:
            self.announce(number)
            for watcher in self.watchers:
                try:
                    await watcher(new)
                except Exception:
                    log.exception("The progress of review %s was not shown", number)
        return new

    async def note(self, number: int, **changes: object) -> Review:
        return await self.amend(number, lambda review: replace(review, **changes))  # type: ignore[arg-type]

    async def amend_report(self, number: int, part: str, alter: Callable[[Report], Report]) -> None:
        async with self.crew.db.write() as tx:
            await store.file_report(tx, number, part, alter(await store.report(tx, number, part)))

    async def change(self, review: Review) -> Change:
        """Kept while the review runs. It follows from its commits, so a restart reads it again."""
        if review.id not in self._changes:
            since = review.since and await store.done_at(
                self.crew.db, review.request.subject, review.since
            )
            self._changes[review.id] = await read_change(self.crew.runner, review, since or None)
        return self._changes[review.id]

    def forget(self, number: int) -> None:
        self._changes.pop(number, None)
        self.trials.forget(number)

    def announce(self, number: int) -> None:
        if news := self._news.pop(number, None):
            news.set()

    def news(self, number: int) -> asyncio.Event:
        """It is set when the review next changes."""
        return self._news.setdefault(number, asyncio.Event())


def _running(review: Review) -> Review:
    if review.state != State.RUNNING:
        raise Ended
    return review
