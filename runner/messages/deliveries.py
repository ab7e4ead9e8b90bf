"""Messages, and each recipient's queue of them."""

import time
from collections.abc import Sequence
from enum import StrEnum

from crewline.runner.messages.envelope import new_tag
from crewline.runner.storage import Schema, Transaction

SCHEMA = Schema(
    "messages",
    [
        """
        CREATE TABLE messages (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            group_id TEXT NOT NULL REFERENCES groups ON DELETE CASCADE,
            sender TEXT NOT NULL,
            created_at REAL NOT NULL,
            text TEXT NOT NULL
        );
        CREATE TABLE deliveries (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            message INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
            agent TEXT NOT NULL REFERENCES agents ON DELETE CASCADE,
            state TEXT NOT NULL DEFAULT 'queued',
            tag TEXT NOT NULL,
            misses INTEGER NOT NULL DEFAULT 0,
            reminders INTEGER NOT NULL DEFAULT 0,
            reminder TEXT
        );
        CREATE INDEX deliveries_of_message ON deliveries (message);
        CREATE INDEX open_deliveries ON deliveries (agent, id)
            WHERE state IN ('queued', 'pasted', 'received');
        """
    ],
)

OPEN = "state IN ('queued', 'pasted', 'received')"


class Delivery(StrEnum):
    QUEUED = "queued"
    PASTED = "pasted"
    RECEIVED = "received"
    DONE = "done"
    CANCELLED = "cancelled"
    DEAD = "dead"


class Reminder(StrEnum):
    """The skill that explains why a task is handed over again."""

    CARRY_ON = "carry-on"
    REPORT_BACK = "report-back"


async def enqueue(
    tx: Transaction, group: str, sender: str, text: str, recipients: Sequence[str]
) -> int:
    [[message]] = await tx.all(
        "INSERT INTO messages (group_id, sender, created_at, text) VALUES (?, ?, ?, ?)"
        " RETURNING id",
        (group, sender, time.time(), text),
    )
    await tx.run_many(
        "INSERT INTO deliveries (message, agent, tag) VALUES (?, ?, ?)",
        [(message, agent, new_tag(message)) for agent in recipients],
    )
    return int(message)


async def advance(tx: Transaction, delivery: int, state: Delivery) -> None:
    await tx.run(f"UPDATE deliveries SET state = ? WHERE id = ? AND {OPEN}", (state, delivery))


async def close_all(tx: Transaction, message: int, state: Delivery) -> None:
    await tx.run(f"UPDATE deliveries SET state = ? WHERE message = ? AND {OPEN}", (state, message))


async def requeue(
    tx: Transaction,
    delivery: int,
    message: int,
    reminder: Reminder | None,
    *,
    misses: int,
    reminders: int,
) -> None:
    """Have it pasted again. The new tag keeps an old receipt from confirming the new paste."""
    await tx.run(
        "UPDATE deliveries SET state = 'queued', tag = ?, reminder = ?, misses = ?, reminders = ?"
        f" WHERE id = ? AND {OPEN}",
        (new_tag(message), reminder, misses, reminders, delivery),
    )
