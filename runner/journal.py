"""The numbered, durable log of events."""

import asyncio
import time
from collections.abc import AsyncIterator
from functools import cache, partial

from pydantic import TypeAdapter

from crewline.runner import audit, events, trail
from crewline.runner.events import Event
from crewline.runner.storage import Database, Schema, Transaction

SCHEMA = Schema(
    "events",
    [
        """
        CREATE TABLE events (
            number INTEGER PRIMARY KEY AUTOINCREMENT,
            at REAL NOT NULL,
            kind TEXT NOT NULL,
            data BLOB NOT NULL
        )
        """
    ],
)


class Journal:
    def __init__(self, db: Database) -> None:
        self._db = db
        self.grown = asyncio.Event()
        """Set and replaced at each commit of events."""
        self.positions: dict[object, int] = {}
        """The last event that each follower has been given."""

    async def append(self, tx: Transaction, *news: Event) -> None:
        now = time.time()
        kinds = [type(event).__name__ for event in news]
        await tx.run_many(
            "INSERT INTO events (at, kind, data) VALUES (?, ?, ?)",
            [(now, kind, codec(kind).dump_json(e)) for kind, e in zip(kinds, news, strict=True)],
        )
        tx.on_commit(self._announce)
        for event in news:
            tx.on_commit(partial(_note, event))

    async def last(self) -> int:
        [[number]] = await self._db.all("SELECT coalesce(max(number), 0) FROM events")
        return int(number)

    async def follow(self, after: int) -> AsyncIterator[tuple[int, Event]]:
        follower = object()
        try:
            while True:
                grown, self.positions[follower] = self.grown, after
                rows = await self._db.all(
                    "SELECT * FROM events WHERE number > ? ORDER BY number LIMIT ?", (after, _PAGE)
                )
                for row in rows:
                    after = row["number"]
                    yield after, codec(row["kind"]).validate_json(row["data"])
                if len(rows) < _PAGE:
                    self.positions[follower] = after
                    await grown.wait()
        finally:
            del self.positions[follower]

    async def rouse(self) -> None:
        """In case a follower was not told of a commit."""
        last = await self.last()
        if any(position < last for position in self.positions.values()):
            self._announce()

    def _announce(self) -> None:
        self.grown.set()
        self.grown = asyncio.Event()


_PAGE = 200


def _note(event: Event) -> None:
    trail.note_event(event)
    if isinstance(event, events.DecisionSettled) and event.decision.by:
        audit.record_decision(event.decision)


@cache
def codec(kind: str) -> TypeAdapter[Event]:
    """Raises `KeyError` for what is no event's name."""
    return TypeAdapter({each.__name__: each for each in Event.__subclasses__()}[kind])
