"""The one table that webhooks, the deliveries log and polling all fill."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from pydantic import TypeAdapter

from crewline.bot.github.values import Thread
from crewline.bot.intake import deeds
from crewline.bot.intake.happenings import Happening, Kind
from crewline.runner import trail
from crewline.runner.storage import Database, Row, Schema, Transaction

PENDING = "SELECT id, repository, happening FROM inbox WHERE outcome IS NULL ORDER BY id"

_PAGE = 200
_HAPPENING = TypeAdapter(Happening)
# Within one second, an issue precedes its comments and a review its inline comments.
_RANK = {kind: rank for rank, kind in enumerate(Kind)}


@dataclass(frozen=True)
class Entry:
    id: int
    happening: Happening


class Inbox:
    SCHEMA = Schema(
        "inbox",
        [
            """
            CREATE TABLE inbox (
                id INTEGER PRIMARY KEY AUTOINCREMENT,
                subject TEXT NOT NULL,
                revision TEXT NOT NULL,
                repository INTEGER NOT NULL,
                number INTEGER NOT NULL,
                actor INTEGER,
                at REAL NOT NULL,
                outcome TEXT,
                reason TEXT,
                happening TEXT NOT NULL
            );
            -- A thread can return to an earlier state, so states are compared with the last one.
            CREATE UNIQUE INDEX inbox_key ON inbox (subject, revision) WHERE revision != 'state';
            CREATE INDEX inbox_subject ON inbox (subject);
            CREATE INDEX inbox_thread ON inbox (repository, number);
            CREATE INDEX inbox_pending ON inbox (id) WHERE outcome IS NULL;
            -- A thread's entries up to this time were pruned, and must not come in again.
            CREATE TABLE inbox_horizons (
                repository INTEGER NOT NULL,
                number INTEGER NOT NULL,
                until REAL NOT NULL,
                PRIMARY KEY (repository, number)
            ) WITHOUT ROWID;
            CREATE TABLE inbox_start (
                id INTEGER PRIMARY KEY CHECK (id = 1),
                local_time REAL NOT NULL,
                clock_offset REAL
            );
            """,
            # Set by a restore, which moves `local_time`: the very first start, by GitHub's clock.
            "ALTER TABLE inbox_start ADD COLUMN texts_since REAL;",
        ],
    )

    def __init__(self, db: Database) -> None:
        self._db = db
        self._arrival = asyncio.Event()
        self._grown = asyncio.Event()
        self._held: dict[int, int] = {}
        self._none_held = asyncio.Event()
        self._first_start = time.time()
        self._clock_offset: float | None = None
        self._texts_since: float | None = None
        self._state_listeners: list[Callable[[Transaction, Happening], Awaitable[None]]] = []
        self.own_text_listeners: list[Callable[[Happening], None]] = []
        """Each hears of the App's own texts that a poll finds changed. Those are not stored."""

    @property
    def started_at(self) -> float:
        """The first start by GitHub's clock, cut to whole seconds as its stamps are."""
        return int(self._first_start + (self._clock_offset or 0))

    @property
    def texts_since(self) -> float:
        """Earlier than `started_at` after a restore, so that what the backup missed is found."""
        return min(self.started_at, int(self._texts_since or self.started_at))

    async def start(self, local_time: float) -> bool:
        """Record the first start, or recall it. Returns whether this is the first."""
        async with self._db.write() as tx:
            row = await tx.one("SELECT local_time, clock_offset, texts_since FROM inbox_start")
            if row is None:
                await tx.run("INSERT INTO inbox_start VALUES (1, ?, NULL, NULL)", (local_time,))
        self._first_start, self._clock_offset, self._texts_since = row or (local_time, None, None)
        return row is None

    async def correct_start(self, clock_offset: float) -> None:
        """GitHub's clock is known only after its first answer, which may come much later."""
        if self._clock_offset is None:
            async with self._db.write() as tx:
                await tx.run("UPDATE inbox_start SET clock_offset = ?", (clock_offset,))
            self._clock_offset = clock_offset

    async def pending(self) -> list[Entry]:
        """Entries that are not settled, oldest first."""
        self._arrival.clear()
        held = dict(self._held)
        rows = await self._db.all(PENDING)
        held |= self._held
        return [_entry(row) for row in rows if row["id"] <= held.get(row["repository"], row["id"])]

    async def has_pending(self) -> bool:
        return await self._db.one("SELECT 1 FROM inbox WHERE outcome IS NULL LIMIT 1") is not None

    def wake(self) -> None:
        self._arrival.set()

    async def arrived(self) -> None:
        """Returns once something has been added since `pending` was last called."""
        await self._arrival.wait()
        self._arrival.clear()

    async def last_settled(self) -> int:
        """The number to pass to `follow` for what has not been dealt with yet."""
        [[number]] = await self._db.all(
            "SELECT coalesce((SELECT min(id) - 1 FROM inbox WHERE outcome IS NULL),"
            " (SELECT max(id) FROM inbox), 0)"
        )
        return int(number)

    async def follow(self, after: int) -> AsyncIterator[tuple[int, Entry]]:
        """Every entry numbered above `after`, settled or not, then new ones as they come."""
        while True:
            await self.released()  # Those that are held back may still get other numbers.
            grown = self._grown
            rows = await self._db.all(
                "SELECT id, happening FROM inbox WHERE id > ? ORDER BY id LIMIT ?", (after, _PAGE)
            )
            for row in rows:
                after = row["id"]
                yield after, _entry(row)
            if len(rows) < _PAGE:
                await grown.wait()

    def _announce(self) -> None:
        self._arrival.set()
        self._grown.set()
        self._grown = asyncio.Event()

    async def settle(
        self, tx: Transaction, entry_id: int, outcome: str, reason: str | None = None
    ) -> None:
        values = (outcome, reason, entry_id)
        for subject, revision in await tx.all(
            "UPDATE inbox SET outcome = ?, reason = ? WHERE id = ? RETURNING subject, revision",
            values,
        ):
            if revision != Kind.STATE:
                said = f"Settled: {outcome}" + (f", as {reason}" if reason else "")
                tx.on_commit(partial(trail.note, subject, "settled", said, outcome=outcome))

    async def revisions(self, subject: str) -> list[tuple[Entry, str | None, str | None]]:
        """All of one text, oldest first, as `newest` gives them."""
        rows = await self._db.all(
            "SELECT id, happening, outcome, reason FROM inbox WHERE subject = ? ORDER BY id",
            (subject,),
        )
        return [(_entry(row), row["outcome"], row["reason"]) for row in rows]

    async def newest(
        self, before: int, limit: int, *, not_run: bool
    ) -> list[tuple[Entry, str | None, str | None]]:
        """Each with its outcome, and the reason for that."""
        rows = await self._db.all(
            "SELECT id, happening, outcome, reason FROM inbox"
            " WHERE id < ? AND (NOT ? OR outcome != 'ran') ORDER BY id DESC LIMIT ?",
            (before, not_run, limit),
        )
        return [(_entry(row), row["outcome"], row["reason"]) for row in rows]

    async def history(
        self, thread: Thread, after_entry: int | None, before_entry: int | None
    ) -> list[Entry]:
        """A thread's entries strictly between two others, settled or not. None is no bound."""
        rows = await self._db.all(
            "SELECT id, happening FROM inbox WHERE repository = ? AND number = ?"
            " AND id > coalesce(?, 0) AND id < coalesce(?, id + 1) ORDER BY id",
            (thread.repository, thread.number, after_entry, before_entry),
        )
        return [_entry(row) for row in rows]

    async def triggers(self, thread: Thread) -> list[Entry]:
        """A thread's ticks, labels and the like, without decoding all of its comments."""
        rows = await self._db.all(
            "SELECT id, happening FROM inbox WHERE repository = ? AND number = ? AND"
            " substr(subject, 1, instr(subject, ':') - 1) IN (SELECT value FROM json_each(?))"
            " ORDER BY id",
            (thread.repository, thread.number, json.dumps([k for k in Kind if k.is_trigger])),
        )
        return [_entry(row) for row in rows]

    async def unknown(self, texts: Sequence[Happening]) -> list[Happening]:
        if not texts:
            return []
        rows = await self._db.all(
            "SELECT subject, revision FROM inbox WHERE subject IN (SELECT value FROM json_each(?))",
            (json.dumps([text.subject for text in texts]),),
        )
        known = {tuple(row) for row in rows}
        return [text for text in texts if (text.subject, text.revision) not in known]

    async def has(self, subject: str) -> bool:
        return await self._db.one("SELECT 1 FROM inbox WHERE subject = ?", (subject,)) is not None

    def on_state(self, listener: Callable[[Transaction, Happening], Awaitable[None]]) -> None:
        """It hears every report of a thread's state, news or not, in the same transaction."""
        self._state_listeners.append(listener)

    async def add(self, tx: Transaction, happenings: Iterable[Happening]) -> list[Happening]:
        """Store them in order of time. Returns those that were news."""
        added = []
        for happening in sorted(happenings, key=lambda h: (h.at, _RANK[h.kind], h.object_id)):
            is_state = happening.kind is Kind.STATE
            news = await _state_change(tx, happening, self.started_at) if is_state else happening
            if news and await _insert(tx, news):
                added.append(news)
            if is_state:
                for listener in self._state_listeners:
                    await listener(tx, happening)
        if added:
            tx.on_commit(self._announce)
            tx.on_commit(lambda: _note_arrivals(added))
        return added

    async def hold(self, repositories: Iterable[int]) -> None:
        """Keep new entries back while what was missed before them is still being fetched."""
        (last,) = await self._db.all("SELECT coalesce(max(id), 0) FROM inbox")
        self._held = dict.fromkeys(repositories, last[0]) | self._held

    def is_held(self, repository: int) -> bool:
        return repository in self._held

    async def catch_up(
        self, tx: Transaction, repository: int, missed: Iterable[Happening]
    ) -> list[Happening]:
        """Like `add`, but entries that were held back take their place in time among these."""
        if repository not in self._held:
            return await self.add(tx, missed)
        rows = await tx.all(
            "DELETE FROM inbox WHERE id > ? AND repository = ? AND outcome IS NULL"
            " RETURNING id, happening",
            (self._held[repository], repository),
        )
        early = [_entry(row).happening for row in sorted(rows, key=lambda row: row["id"])]
        tx.on_commit(lambda: self.release(repository))
        added = await self.add(tx, [*early, *missed])
        known = [replace(each, deeds=()) for each in early]
        return [each for each in added if replace(each, deeds=()) not in known]

    def release(self, repository: int) -> None:
        if self._held.pop(repository, None) is not None:
            self._arrival.set()
            if not self._held:
                self._none_held.set()

    def release_all(self) -> None:
        for repository in list(self._held):
            self.release(repository)

    async def released(self) -> None:
        while self._held:
            self._none_held.clear()
            await self._none_held.wait()


def _note_arrivals(added: Iterable[Happening]) -> None:
    for each in added:
        if each.kind is not Kind.STATE:
            who = each.actor and each.actor.login
            what = f"{each.kind}{', edited' if each.edited else ''}{f', by {who}' if who else ''}"
            trail.note(each.subject, "stored", f"Stored ({what}) {each.url}".strip(), actor=who)


def _entry(row: Row) -> Entry:
    return Entry(row["id"], _HAPPENING.validate_json(row["happening"]))


async def _insert(tx: Transaction, happening: Happening) -> bool:
    # News can come late and out of order. Text that is known to be deleted, or that its writer
    # has since replaced, is no longer a wish of theirs.
    row = await tx.one(
        """
        INSERT INTO inbox (subject, revision, repository, number, actor, at, happening)
        SELECT :subject, :revision, :repository, :number, :actor, :at, :happening
        WHERE (:actor IS NULL OR NOT EXISTS (
            SELECT 1 FROM inbox WHERE subject = :subject
            AND (revision = 'deleted' OR (actor = :actor AND at > :at))
        )) AND (:revision = 'state' OR NOT EXISTS (
            SELECT 1 FROM inbox_horizons
            WHERE repository = :repository AND number = :number AND until >= :began
        ))
        ON CONFLICT DO NOTHING RETURNING id
        """,
        {
            "subject": happening.subject,
            "revision": happening.revision,
            "repository": happening.thread.repository,
            "number": happening.thread.number,
            "actor": happening.actor.id if happening.actor else None,
            "at": happening.at,
            "began": happening.created_at if happening.kind.is_text else happening.at,
            "happening": _HAPPENING.dump_json(happening).decode(),
        },
    )
    return row is not None


async def _state_change(tx: Transaction, state: Happening, since: float) -> Happening | None:
    row = await tx.one(
        "SELECT id, at, happening FROM inbox WHERE subject = ? ORDER BY id DESC LIMIT 1",
        (state.subject,),
    )
    if row is None:
        return replace(state, deeds=deeds.at_first_sight(state, since))
    old, new = _entry(row).happening.issue, state.issue
    if old is None or new is None or state.at < row["at"]:
        return None
    new = replace(new, head=new.head or old.head)
    done = deeds.between(old, new, state.deeds)
    if done or (set(new.labels), new.head) != (set(old.labels), old.head):
        return replace(state, issue=new, deeds=done)
    # The state is confirmed up to now, so that a late report of an earlier one is ignored.
    await tx.run("UPDATE inbox SET at = ? WHERE id = ?", (state.at, row["id"]))
    return None
