"""A row for each call that was accepted. It is why a comment runs once, even across a crash."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from pydantic import TypeAdapter

from crewline.bot.commands.parsing import Call
from crewline.bot.github import Thread
from crewline.bot.intake import Entry
from crewline.runner.storage import Reader, Row, Schema, Transaction

SCHEMA = Schema(
    "calls",
    [
        """
        CREATE TABLE calls (
            key TEXT PRIMARY KEY,
            subject TEXT NOT NULL,
            entry INTEGER NOT NULL,
            repository INTEGER NOT NULL,
            number INTEGER NOT NULL,
            at REAL NOT NULL,
            is_task INTEGER NOT NULL,
            state TEXT NOT NULL,
            call TEXT NOT NULL,
            pinned TEXT
        );
        CREATE INDEX calls_by_subject ON calls (subject);
        CREATE INDEX calls_by_thread ON calls (repository, number, at);
        """
    ],
)

ASIDE = "aside"
"""An argument of a call that only replies to something which a plugin posted."""

_HOUR = 3600
_CALL = TypeAdapter(Call)


class State(StrEnum):
    OPEN = "open"
    DONE = "done"
    FAILED = "failed"
    OVER_CAP = "over_cap"
    WITHDRAWN = "withdrawn"
    """By a `cancel` or a `stop`, while it waited for a machine."""


@dataclass(frozen=True)
class Record:
    key: str
    subject: str
    entry: int
    thread: Thread
    is_task: bool
    call: Call
    """As it was first read. The names that it uses may be gone by a replay."""
    state: State = State.OPEN
    pinned: str | None = None
    """What the call decided before it acted, as JSON. A replay acts on the same decision."""


async def around(db: Reader, entry: Entry) -> list[Record]:
    """The calls of this comment, and all others in its thread within the hour before it."""
    text = entry.happening
    rows = await db.all(
        "SELECT * FROM calls WHERE subject = ? OR (repository = ? AND number = ? AND at > ?)"
        " ORDER BY rowid",
        (text.subject, text.thread.repository, text.thread.number, text.at - _HOUR),
    )
    return [_record(row) for row in rows]


async def find(db: Reader, *keys: str | None) -> dict[str | None, Record]:
    rows = await db.all(f"SELECT * FROM calls WHERE key IN ({','.join('?' * len(keys))})", keys)
    return {row["key"]: _record(row) for row in rows}


async def tasks_in(db: Reader, threads: Iterable[Thread]) -> list[Record]:
    """The calls there that asked for a task, oldest first."""
    query = "SELECT * FROM calls WHERE repository = ? AND number = ? AND is_task"
    rows = [row for each in threads for row in await db.all(query, (each.repository, each.number))]
    return sorted(map(_record, rows), key=lambda record: record.entry)


async def has_command(db: Reader, thread: Thread) -> bool:
    query = (
        "SELECT 1 FROM calls WHERE repository = ? AND number = ?"
        f" AND json_extract(call, '$.args.{ASIDE}') IS NULL"
    )
    return await db.one(query, (thread.repository, thread.number)) is not None


async def add(tx: Transaction, record: Record, at: float) -> None:
    thread = record.thread
    await tx.run(
        "INSERT INTO calls VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)",
        (
            *(record.key, record.subject, record.entry, thread.repository, thread.number),
            *(at, record.is_task, record.state, _CALL.dump_json(record.call).decode()),
        ),
    )


async def pin(tx: Transaction, key: str, decision: str) -> None:
    await tx.run("UPDATE calls SET pinned = ? WHERE key = ?", (decision, key))


async def restate(tx: Transaction, record: Record) -> None:
    call = _CALL.dump_json(record.call).decode()
    await tx.run(
        "UPDATE calls SET call = ?, pinned = NULL, is_task = 1 WHERE key = ?", (call, record.key)
    )


async def close(tx: Transaction, key: str, state: State) -> None:
    await tx.run("UPDATE calls SET state = ? WHERE key = ?", (state, key))


def _record(row: Row) -> Record:
    thread = Thread(row["repository"], row["number"])
    return Record(
        row["key"],
        row["subject"],
        row["entry"],
        thread,
        bool(row["is_task"]),
        _CALL.validate_json(row["call"]),
        State(row["state"]),
        row["pinned"],
    )
