"""The SQLite connection. Each feature brings its own tables and SQL."""

import asyncio
import math
import sqlite3
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, closing, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

import aiosqlite

from crewline.runner import migrations
from crewline.runner.migrations import Schema as Schema
from crewline.runner.room import Room

Row = sqlite3.Row
Values = Sequence[Any] | Mapping[str, Any]
Answer = TypeVar("Answer")

_MOST_TOGETHER = 64
"""Changes in one commit. The event loop does nothing else while they are made."""
_QUICK_SECONDS = 0.0003
_QUICK_SECONDS_AHEAD = 0.001
_STEPS_PER_LOOK = 1000
_LOCK_SECONDS = 5
_LOCK_RETRY_SECONDS = 0.01

_ahead_until = ContextVar("ahead_until", default=0.0)


@contextmanager
def reading_ahead(seconds: float) -> Iterator[None]:
    """For that much processor time at most, this task's quick reads give no other a turn."""
    token = _ahead_until.set(time.thread_time() + seconds)
    try:
        yield
    finally:
        _ahead_until.reset(token)


def is_row_id(number: int) -> bool:
    """Ask before a person's number goes into a query, as SQLite raises for one past 64 bits."""
    return 0 < number < 2**63


class Reader(ABC):
    @abstractmethod
    async def all(self, sql: str, values: Values = ()) -> list[Row]: ...

    async def one(self, sql: str, values: Values = ()) -> Row | None:
        rows = await self.all(sql, values)
        return rows[0] if rows else None


class Transaction(Reader):
    """Reads see the transaction's own writes. Use `one` or `all` for `RETURNING`.

    Statements run on the event loop, since a trip to a thread takes longer than one that uses an
    index, and every other writer waits meanwhile. Only the commit is waited for.
    """

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self.callbacks: list[Callable[[], object]] = []

    async def all(self, sql: str, values: Values = ()) -> list[Row]:
        return self._connection.execute(sql, values).fetchall()

    async def run(self, sql: str, values: Values = ()) -> None:
        await self.all(sql, values)

    async def run_many(self, sql: str, rows: Sequence[Values]) -> None:
        self._connection.executemany(sql, rows)

    def on_commit(self, callback: Callable[[], object]) -> None:
        self.callbacks.append(callback)


class _QuickReader:
    """Tries a query on the event loop, since most take less time than a trip to a thread."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._deadline = 0.0
        connection.execute("PRAGMA query_only = ON")
        connection.execute("PRAGMA busy_timeout = 0")
        connection.set_progress_handler(lambda: time.monotonic() > self._deadline, _STEPS_PER_LOOK)

    def all(self, sql: str, values: Values, seconds: float) -> list[Row] | None:
        """None if it would take long, or has to wait."""
        self._deadline = time.monotonic() + seconds
        try:
            return self._connection.execute(sql, values).fetchall()
        except sqlite3.OperationalError:
            self._load_schema()
            return None  # If the query is at fault, it fails again in the thread.

    def _load_schema(self) -> None:
        """If that is what was interrupted, it would be at every later query too."""
        self._deadline = math.inf
        with suppress(sqlite3.OperationalError):
            self._connection.execute("SELECT 1 FROM sqlite_master LIMIT 1").fetchall()


@dataclass(frozen=True)
class _Change:
    make: Callable[[Transaction], Awaitable[Any]]
    outcome: asyncio.Future[Any]


class Database(Reader):
    """Reads see committed rows only and never wait for a writer. Writes go through `write`."""

    def __init__(
        self,
        path: Path,
        quick: _QuickReader,
        reader: aiosqlite.Connection,
        writer: aiosqlite.Connection,
        direct: sqlite3.Connection,
        room: Room,
    ) -> None:
        """`direct` is the connection that `writer` wraps."""
        self.room = room
        self._path = path
        self._quick = quick
        self._reader = reader
        self._writer = writer
        self._direct = direct
        self._lock = asyncio.Lock()
        self._changes: list[_Change] = []
        self._writing_together: asyncio.Task[None] | None = None

    @classmethod
    @asynccontextmanager
    async def open(cls, path: Path) -> AsyncIterator[Self]:
        room = Room(path.parent)
        await room.for_writing()
        path.touch(mode=0o600)
        direct = _connect(path)
        async with _threaded(direct) as writer, _threaded(_connect(path)) as reader:
            await writer.executescript(
                f"""
                PRAGMA journal_mode = WAL;
                PRAGMA synchronous = FULL;
                PRAGMA journal_size_limit = 16777216;
                PRAGMA foreign_keys = ON;
                {migrations.TABLE};
                PRAGMA busy_timeout = 0;
                """
            )
            await reader.execute_fetchall("PRAGMA query_only = ON")
            with closing(_connect(path)) as quick:
                database = cls(path, _QuickReader(quick), reader, writer, direct, room)
                try:
                    yield database
                finally:
                    # Its thread must not close the connection under a transaction.
                    async with database._lock:
                        await writer.close()

    async def all(self, sql: str, values: Values = ()) -> list[Row]:
        until = _ahead_until.get()
        if not (is_ahead := until and time.thread_time() < until):
            await asyncio.sleep(0)  # A loop of reads must not starve the others.
        rows = self._quick.all(sql, values, _QUICK_SECONDS_AHEAD if is_ahead else _QUICK_SECONDS)
        return list(await self._reader.execute_fetchall(sql, values)) if rows is None else rows

    @asynccontextmanager
    async def write(self) -> AsyncIterator[Transaction]:
        """One transaction. Every other writer waits for it, so await nothing slow inside."""
        await self.room.for_writing()
        async with self._lock:
            transaction = Transaction(self._direct)
            try:
                await self._begin()
                yield transaction
            except BaseException:
                self._direct.rollback()  # In the thread, it could land on the next writer's.
                raise
            # A commit goes through even if its caller is cancelled, so its callbacks must too.
            await _see_through(asyncio.create_task(self._commit(transaction)))

    async def write_together(self, make: Callable[[Transaction], Awaitable[Answer]]) -> Answer:
        """As `write`, but changes that come in a burst share a commit. Each fails alone."""
        self._changes.append(change := _Change(make, asyncio.get_running_loop().create_future()))
        if self._writing_together is None or self._writing_together.done():
            self._writing_together = asyncio.create_task(self._write_changes())
        answer: Answer = await change.outcome
        return answer

    async def _write_changes(self) -> None:
        while batch := self._changes[:_MOST_TOGETHER]:
            del self._changes[: len(batch)]
            try:
                async with self.write() as tx:
                    outcomes = [await _attempt(tx, change) for change in batch]
            except Exception as error:
                outcomes = [error] * len(batch)
            for change, outcome in zip(batch, outcomes, strict=True):
                if change.outcome.cancelled():
                    continue
                if isinstance(outcome, Exception):
                    change.outcome.set_exception(outcome)
                else:
                    change.outcome.set_result(outcome)

    async def _begin(self) -> None:
        """Only another process can hold the lock, and the event loop must not wait for that."""
        deadline = time.monotonic() + _LOCK_SECONDS
        while True:
            try:
                self._direct.execute("BEGIN IMMEDIATE")
                return
            except sqlite3.OperationalError as error:
                is_busy = error.sqlite_errorname.startswith("SQLITE_BUSY")
                if not is_busy or time.monotonic() > deadline:
                    raise
            await asyncio.sleep(_LOCK_RETRY_SECONDS)

    async def _commit(self, transaction: Transaction) -> None:
        try:
            await self._writer.commit()
        except sqlite3.Error:
            self._direct.rollback()
            raise
        for callback in transaction.callbacks:
            callback()

    async def applied(self) -> migrations.Applied:
        return migrations.by_feature(await self.all(migrations.APPLIED))

    async def migrate(self, *schemas: Schema) -> None:
        """Bring the features' tables up to date, all or nothing."""
        applied = await self.applied()
        if due := [schema for schema in schemas if schema.is_due(applied)]:
            async with self._lock:
                await self.room.for_writing()
                # In a thread, as the supervisor would take a long one for a stall.
                await asyncio.to_thread(migrations.apply, self._path, due)


async def _see_through(task: asyncio.Task[None]) -> None:
    """Puts off a cancellation until the task is done. Under anyio, one comes at every await."""
    cancelled = None
    while not task.done():
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError as error:
            cancelled = error
    task.result()
    if cancelled:
        raise cancelled


async def _attempt(tx: Transaction, change: _Change) -> object:
    """Its answer, or else its error, in which case nothing of it remains."""
    callbacks = len(tx.callbacks)
    await tx.run("SAVEPOINT change")
    try:
        outcome = await change.make(tx)
    except sqlite3.OperationalError:
        raise  # Such as a full disk, which may have ended the whole transaction.
    except Exception as error:
        await tx.run("ROLLBACK TO change")
        del tx.callbacks[callbacks:]
        outcome = error
    await tx.run("RELEASE change")
    return outcome


def _connect(path: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
    connection.row_factory = Row
    return connection


def _threaded(connection: sqlite3.Connection) -> aiosqlite.Connection:
    return aiosqlite.Connection(lambda: connection, iter_chunk_size=64)
