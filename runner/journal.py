"""The numbered, durable log of events."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import islice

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


_PAGE = 200
_RECENT_BYTES = 256 * 1024


@dataclass
class _Stored:
    number: int
    kind: str
    data: bytes

    @cached_property
    def event(self) -> Event:
        return codec(self.kind).validate_json(self.data)


class _Recent:
    """The journal's end, with no gap. Followers that keep up share it, and one decoding of each."""

    def __init__(self) -> None:
        self._stored = deque[_Stored]()
        self._bytes = 0

    def add(self, stored: _Stored) -> None:
        if self._stored and stored.number != self._stored[-1].number + 1:
            self._stored, self._bytes = deque(), 0
        self._stored.append(stored)
        self._bytes += len(stored.data)
        while self._bytes > _RECENT_BYTES:
            self._bytes -= len(self._stored.popleft().data)

    def page(self, after: int) -> list[_Stored] | None:
        """None if it does not reach back that far."""
        if not self._stored or (skipped := after + 1 - self._stored[0].number) < 0:
            return None
        return list(islice(self._stored, skipped, skipped + _PAGE))


class Journal:
    def __init__(self, db: Database) -> None:
        self._db = db
        self.grown = asyncio.Event()
        """Set and replaced at each commit of events."""
        self.positions: dict[object, int] = {}
        """The last event that each follower has been given."""
        self._recent = _Recent()

    async def append(self, tx: Transaction, *news: Event) -> None:
        now = time.time()
        for event in news:
            kind = type(event).__name__
            data = codec(kind).dump_json(event)
            [[number]] = await tx.all(
                "INSERT INTO events (at, kind, data) VALUES (?, ?, ?) RETURNING number",
                (now, kind, data),
            )
            tx.on_commit(partial(self._keep, _Stored(number, kind, data)))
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
                page = await self._page(after)
                for stored in page:
                    after = stored.number
                    yield after, stored.event
                if len(page) < _PAGE:
                    self.positions[follower] = after
                    await grown.wait()
        finally:
            del self.positions[follower]

    async def rouse(self) -> None:
        """In case a follower was not told of a commit."""
        last = await self.last()
        if any(position < last for position in self.positions.values()):
            self._recent = _Recent()
            self._announce()

    async def _page(self, after: int) -> list[_Stored]:
        if (page := self._recent.page(after)) is not None:
            await asyncio.sleep(0)  # As any read does, so that no follower starves the others.
            return page
        rows = await self._db.all(
            "SELECT number, kind, data FROM events WHERE number > ? ORDER BY number LIMIT ?",
            (after, _PAGE),
        )
        return [_Stored(*row) for row in rows]

    def _keep(self, stored: _Stored) -> None:
        self._recent.add(stored)

    def _announce(self) -> None:
        self.grown.set()
        self.grown = asyncio.Event()


def _note(event: Event) -> None:
    trail.note_event(event)
    if isinstance(event, events.DecisionSettled) and event.decision.by:
        audit.record_decision(event.decision)


@cache
def codec(kind: str) -> TypeAdapter[Event]:
    """Raises `KeyError` for what is no event's name."""
    return TypeAdapter({each.__name__: each for each in Event.__subclasses__()}[kind])
