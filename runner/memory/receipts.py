"""What is still to be learnt. A receipt is written in the transaction that stores its result."""

import json
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from crewline.runner.storage import Reader, Schema, Transaction

SCHEMA = Schema(
    "memory-learning",
    [
        """
        CREATE TABLE memory_evidence (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            key TEXT NOT NULL,      -- shared by the chunks of one contribution
            audience TEXT NOT NULL,
            group_id TEXT NOT NULL,
            task INTEGER,
            author TEXT NOT NULL,
            source TEXT NOT NULL,
            said TEXT NOT NULL,     -- an operator's own words
            result TEXT NOT NULL,   -- an agent's
            context TEXT NOT NULL,  -- anybody else's
            waiting INTEGER NOT NULL DEFAULT 1,
            learnt_at REAL          -- the first time
        );
        CREATE INDEX evidence_by_key ON memory_evidence (key);
        CREATE INDEX evidence_of_account ON memory_evidence (group_id, audience, waiting);
        CREATE TABLE memory_backlog (
            group_id TEXT NOT NULL,
            audience TEXT NOT NULL,
            since REAL NOT NULL,    -- the last activity in its group
            urgent INTEGER NOT NULL DEFAULT 0,
            failures INTEGER NOT NULL DEFAULT 0,
            problem TEXT,
            PRIMARY KEY (group_id, audience)
        ) WITHOUT ROWID;
        CREATE INDEX backlog_in_order ON memory_backlog (urgent DESC, since);
        """
    ],
)

MOST_FAILURES = 3
"""Then an account rests until it has new evidence, or is rebuilt."""

_UNLISTED = """
    SELECT group_id, audience, 0 FROM memory_accounts a WHERE summarised IS NOT fingerprint
    AND NOT EXISTS (
        SELECT 1 FROM memory_backlog b WHERE (b.group_id, b.audience) = (a.group_id, a.audience)
    )
"""
_THE_ONE = "(group_id, audience) = (?, ?)"


@dataclass(frozen=True)
class Due:
    group: str
    audience: str
    at: float
    problem: str | None
    """Why the last try failed."""


async def note(tx: Transaction, group: str, audience: str, *, urgent: bool = False) -> None:
    await tx.run(
        "INSERT INTO memory_backlog (group_id, audience, since, urgent) VALUES (?, ?, ?, ?)"
        " ON CONFLICT DO UPDATE SET since = excluded.since, failures = 0,"
        " urgent = excluded.urgent OR (urgent AND failures < ?)",
        (group, audience, time.time(), urgent, MOST_FAILURES),
    )


async def postpone(tx: Transaction, group: str) -> bool:
    """For a group that has just been active. False if nothing of it is waiting."""
    update = "UPDATE memory_backlog SET since = ? WHERE group_id = ? RETURNING 1"
    return bool(await tx.all(update, (time.time(), group)))


async def has_unlisted(db: Reader) -> bool:
    """Whether a person's edit, drop or import has left an account without a summary."""
    return await db.one(f"{_UNLISTED} LIMIT 1") is not None


async def list_unsummarised(tx: Transaction) -> None:
    await tx.run(f"INSERT INTO memory_backlog (group_id, audience, since) {_UNLISTED}")


async def next_due(db: Reader, idle_seconds: float, busy: Collection[str]) -> Due | None:
    row = await db.one(
        "SELECT group_id, audience, iif(urgent, 0, since + ?), problem FROM memory_backlog"
        " WHERE failures < ?"
        " AND (urgent OR group_id NOT IN (SELECT value FROM json_each(?)))"
        " ORDER BY urgent DESC, since LIMIT 1",
        (idle_seconds, MOST_FAILURES, json.dumps([*busy])),
    )
    return Due(*row) if row else None


async def advance(tx: Transaction, evidence: Sequence[int]) -> None:
    await tx.run_many(
        "UPDATE memory_evidence SET waiting = 0, learnt_at = coalesce(learnt_at, ?) WHERE id = ?",
        [(time.time(), id) for id in evidence],
    )


async def succeeded(tx: Transaction, group: str, audience: str) -> None:
    update = f"UPDATE memory_backlog SET failures = 0, problem = NULL WHERE {_THE_ONE}"
    await tx.run(update, (group, audience))


async def failed(tx: Transaction, group: str, audience: str, problem: str, times: int = 1) -> None:
    await tx.run(
        "UPDATE memory_backlog SET failures = failures + ?, problem = ?, since = ?"
        f" WHERE {_THE_ONE}",
        (times, problem, time.time(), group, audience),
    )


async def finish(tx: Transaction, group: str, audience: str) -> None:
    await tx.run(f"DELETE FROM memory_backlog WHERE {_THE_ONE}", (group, audience))
