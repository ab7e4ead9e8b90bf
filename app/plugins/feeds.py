"""Brings numbered news to a hook: at least once, in order within a lane, lanes side by side."""

import asyncio
import json
import logging
import sqlite3
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable
from typing import Generic, Self, TypeVar

from crewline.runner.storage import Database, Schema

log = logging.getLogger(__name__)

SCHEMA = Schema(
    "plugin_feeds",
    [
        """
        CREATE TABLE plugin_feeds (
            name TEXT PRIMARY KEY,
            position INTEGER NOT NULL,
            -- A JSON list of the numbers up to `position` that the hook still owes.
            owed TEXT NOT NULL
        )
        """
    ],
)

SAVE_SECONDS = 0.1
"""One commit covers a burst, and keeps off the path from one task to the next."""
_SKIPS_PER_SAVE = 500
_GIVE_WAY_SECONDS = 0.02
"""The comment or task that made the news reaches its agent before hooks share the processor."""

News = TypeVar("News")


class Feed(Generic[News]):
    def __init__(self, db: Database, name: str, position: int, owed: set[int]) -> None:
        self._db = db
        self._name = name
        self._position = position
        self._owed = owed
        self._saved = position, set(owed)
        self._changed = asyncio.Event()

    @classmethod
    async def open(cls, db: Database, name: str, newest: int) -> Self:
        """A feed that is new starts after `newest`."""
        if row := await db.one("SELECT position, owed FROM plugin_feeds WHERE name = ?", (name,)):
            return cls(db, name, row["position"], set(json.loads(row["owed"])))
        async with db.write() as tx:
            await tx.run("INSERT INTO plugin_feeds VALUES (?, ?, '[]')", (name, newest))
        return cls(db, name, newest, set())

    async def run(
        self,
        source: Callable[[int], AsyncIterator[tuple[int, News]]],
        lane_of: Callable[[News], Hashable | None],
        deliver: Callable[[News], Awaitable[None]],
    ) -> None:
        """News with no lane is not for this hook. `deliver` returns once the hook has had it."""
        lanes: dict[Hashable, deque[tuple[int, News]]] = {}

        async def drain(lane: Hashable) -> None:
            await asyncio.sleep(_GIVE_WAY_SECONDS)
            while lanes[lane]:
                number, news = lanes[lane].popleft()
                await deliver(news)
                self._owed.discard(number)
                self._changed.set()
            del lanes[lane]

        try:
            async with asyncio.TaskGroup() as workers:
                workers.create_task(self._keep_saving())
                async for number, news in source(min(self._owed, default=self._position + 1) - 1):
                    if number <= self._position and number not in self._owed:
                        continue
                    self._position = max(self._position, number)
                    if (lane := lane_of(news)) is None:
                        if self._position - self._saved[0] >= _SKIPS_PER_SAVE:
                            self._changed.set()
                        continue
                    self._owed.add(number)
                    if lane not in lanes:
                        lanes[lane] = deque()
                        workers.create_task(drain(lane))
                    lanes[lane].append((number, news))
        finally:
            await self._save()

    async def _keep_saving(self) -> None:
        while True:
            await self._changed.wait()
            await asyncio.sleep(SAVE_SECONDS)
            self._changed.clear()
            await self._save()

    async def _save(self) -> None:
        if (now := (self._position, set(self._owed))) == self._saved:
            return
        update = "UPDATE plugin_feeds SET position = ?, owed = ? WHERE name = ?"
        values = now[0], json.dumps(sorted(now[1])), self._name
        try:
            # Every hook hears the same news, so all save at the same moment.
            await self._db.write_together(lambda tx: tx.run(update, values))
            self._saved = now
        except sqlite3.Error:
            log.exception("The place of %s was not saved, so it may hear news twice", self._name)
