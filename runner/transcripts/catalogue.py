"""Which sessions each agent has had, and where in them its tasks began. No text is kept."""

import time

from crewline.runner.pool.records import Session
from crewline.runner.storage import Reader, Row, Schema, Transaction
from crewline.runner.transcripts.values import Transcript

SCHEMA = Schema(
    "transcripts",
    [
        """
        CREATE TABLE transcripts (
            agent TEXT NOT NULL REFERENCES agents,
            session TEXT NOT NULL,
            kind TEXT NOT NULL,
            file TEXT,  -- below the agent's home
            started_at REAL NOT NULL,
            UNIQUE (agent, session)
        );
        CREATE TABLE task_receipts (
            task INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
            agent TEXT NOT NULL,
            session TEXT NOT NULL,
            tag TEXT NOT NULL,
            not_before INTEGER NOT NULL,  -- How far the file had been read.
            at REAL NOT NULL
        );
        CREATE INDEX receipts_of_task ON task_receipts (task);
        """
    ],
)

MOST_LISTED = 200
_ROWS = """
    SELECT t.*, group_id, NOT removed AND json_extract(a.session, '$.id') IS t.session AS is_current
    FROM transcripts t JOIN agents a ON a.id = agent
"""


async def note_session(tx: Transaction, agent: str, session: Session) -> None:
    await tx.run(
        "INSERT INTO transcripts VALUES (?, ?, ?, ?, ?) ON CONFLICT (agent, session)"
        " DO UPDATE SET file = excluded.file WHERE excluded.file != coalesce(file, '')",
        (agent, session.id, session.kind, session.transcript, time.time()),
    )


async def note_receipt(tx: Transaction, task: int, agent: str, session: Session, tag: str) -> None:
    await tx.run(
        "INSERT INTO task_receipts VALUES (?, ?, ?, ?, ?, ?)",
        (task, agent, session.id, tag, session.transcript_offset, time.time()),
    )


async def receipts(db: Reader, task: int) -> list[Row]:
    """One for each time that it was pasted, oldest first."""
    return await db.all("SELECT * FROM task_receipts WHERE task = ? ORDER BY rowid", (task,))


async def sessions(
    db: Reader, agent: str | None = None, group: str | None = None, session: str | None = None
) -> list[Row]:
    filters = {"agent": agent, "group_id": group, "t.session": session}
    given = {column: value for column, value in filters.items() if value is not None}
    where = " AND ".join(f"{column} = ?" for column in given) or "1"
    order = "is_current DESC, t.rowid DESC" if agent else "t.rowid DESC"
    return await db.all(
        f"{_ROWS} WHERE {where} ORDER BY {order} LIMIT {MOST_LISTED}", tuple(given.values())
    )


def transcript_from(row: Row) -> Transcript:
    names = row["agent"], row["group_id"], row["session"], row["kind"]
    return Transcript(*names, row["started_at"], bool(row["is_current"]))
