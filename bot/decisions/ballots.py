"""A ballot is a decision that has been put to a thread. Its comment lives in the outbox."""

import time
from dataclasses import dataclass

from pydantic import TypeAdapter

from crewline.bot.decisions.wording import Form
from crewline.bot.github import Thread
from crewline.runner.decisions.values import Decision
from crewline.runner.storage import Reader, Row, Schema, Transaction

SCHEMA = Schema(
    "ballots",
    [
        """
        CREATE TABLE ballots (
            decision INTEGER PRIMARY KEY,
            repository INTEGER NOT NULL,
            number INTEGER NOT NULL,
            comment_key TEXT NOT NULL,  -- in the outbox; the comment may be in another repository
            asked TEXT NOT NULL,
            form TEXT NOT NULL,
            watched INTEGER NOT NULL,   -- ticks and reactions count
            settled_at REAL
        );
        CREATE INDEX ballots_by_settling ON ballots (settled_at);
        """
    ],
)

_DECISION, _FORM = TypeAdapter(Decision), TypeAdapter(Form)
_SELECT = """
    SELECT b.*, o.repository AS shown_repository, o.number AS shown_number, o.comment_id
    FROM ballots b JOIN outbox o ON o.key = b.comment_key
"""


@dataclass(frozen=True)
class Ballot:
    decision: Decision
    """As it was opened."""
    form: Form
    key: str
    shown_in: int
    """The repository of its comment."""
    comment_id: int | None
    """None until the comment is known to be there."""
    is_open: bool


async def add(
    tx: Transaction, decision: Decision, thread: Thread, key: str, form: Form, *, watched: bool
) -> None:
    await tx.run(
        "INSERT OR IGNORE INTO ballots VALUES (?, ?, ?, ?, ?, ?, ?, NULL)",
        (
            *(decision.number, thread.repository, thread.number, key),
            *(_DECISION.dump_json(decision), _FORM.dump_json(form), watched),
        ),
    )


async def close(tx: Transaction, number: int) -> tuple[str, Form] | None:
    """Its comment's key and its form, if it was put to a thread."""
    row = await tx.one(
        "UPDATE ballots SET settled_at = ? WHERE decision = ? RETURNING comment_key, form",
        (time.time(), number),
    )
    return (row["comment_key"], _FORM.validate_json(row["form"])) if row else None


async def stop_watching(tx: Transaction, number: int) -> bool:
    """False if it has been settled meanwhile."""
    return bool(
        await tx.one(
            "UPDATE ballots SET watched = 0 WHERE decision = ? AND settled_at IS NULL RETURNING 1",
            (number,),
        )
    )


async def watched(db: Reader) -> list[Ballot]:
    rows = await db.all(f"{_SELECT} WHERE settled_at IS NULL AND watched AND o.state != 'refused'")
    return [_ballot(row) for row in rows]


async def in_thread(db: Reader, thread: Thread, settled_within: float = 0) -> list[Ballot]:
    """Those that arose there or are shown there, and are open or were until lately."""
    since = time.time() - settled_within
    rows = await db.all(
        f"{_SELECT} WHERE (settled_at IS NULL OR settled_at > :since)"
        " AND (:repository, :number) IN (VALUES (b.repository, b.number), (o.repository, o.number))"
        " ORDER BY +decision",  # The plus keeps SQLite from walking every ballot in order.
        {"repository": thread.repository, "number": thread.number, "since": since},
    )
    return [_ballot(row) for row in rows]


def _ballot(row: Row) -> Ballot:
    return Ballot(
        _DECISION.validate_json(row["asked"]),
        _FORM.validate_json(row["form"]),
        *(row["comment_key"], row["shown_repository"], row["comment_id"]),
        is_open=row["settled_at"] is None,
    )
