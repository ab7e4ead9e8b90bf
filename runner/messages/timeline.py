"""A group's messages, in the order in which they were sent."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from crewline.runner.errors import NotFound
from crewline.runner.messages import deliveries
from crewline.runner.messages.values import ContentType, Delivery, Intent, Message, Recipient
from crewline.runner.storage import Reader, Row, Schema, Transaction

SCHEMA = Schema(
    "messages",
    [
        """
        CREATE TABLE messages (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            group_id TEXT NOT NULL REFERENCES groups,
            number INTEGER NOT NULL,
            sender TEXT NOT NULL,
            hops INTEGER NOT NULL,
            intent TEXT NOT NULL,
            content_type TEXT NOT NULL,
            conversation TEXT NOT NULL,
            reply_to INTEGER,
            key TEXT,
            created_at REAL NOT NULL,
            text TEXT NOT NULL,
            UNIQUE (group_id, number)
        );
        CREATE UNIQUE INDEX message_keys ON messages (group_id, sender, key) WHERE key IS NOT NULL;
        CREATE TABLE deliveries (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            message INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
            agent TEXT NOT NULL REFERENCES agents,
            state TEXT NOT NULL,
            detail TEXT,
            tag TEXT NOT NULL,
            rank INTEGER NOT NULL DEFAULT 0,
            misses INTEGER NOT NULL DEFAULT 0,
            reminders INTEGER NOT NULL DEFAULT 0,
            reminder TEXT
        );
        CREATE INDEX deliveries_of_message ON deliveries (message);
        CREATE INDEX dead_deliveries ON deliveries (id) WHERE state = 'dead';
        CREATE INDEX open_deliveries ON deliveries (agent, rank, id)
            WHERE state IN ('queued', 'pasted', 'received');
        """,
        "CREATE INDEX deliveries_of_agent ON deliveries (agent);",
    ],
)

MAX_PAGE_BYTES = 4 * 1024 * 1024
_LOOK_BACK = 32


@dataclass(frozen=True)
class Draft:
    group: str
    sender: str
    text: str
    hops: int = 0
    """How many messages from agents lead up to it, itself included. A person's has none."""
    intent: Intent = "request"
    content_type: ContentType = "text/markdown"
    conversation: str | None = None
    reply_to: int | None = None
    key: str | None = None


@dataclass(frozen=True)
class Posted:
    id: int
    number: int
    conversation: str


async def post(
    tx: Transaction, draft: Draft, recipients: Sequence[str], state: Delivery, kept: int
) -> Posted:
    [[number]] = await tx.all(
        "UPDATE groups SET last_number = last_number + 1 WHERE id = ? RETURNING last_number",
        (draft.group,),
    )
    conversation = draft.conversation or f"c{number}"
    [[message]] = await tx.all(
        "INSERT INTO messages (group_id, number, sender, hops, intent, content_type, conversation,"
        " reply_to, key, created_at, text) VALUES (:group, :number, :sender, :hops, :intent,"
        " :content_type, :conversation, :reply_to, :key, :now, :text) RETURNING id",
        vars(draft) | {"number": number, "conversation": conversation, "now": time.time()},
    )
    await deliveries.enqueue(tx, message, number, recipients, state)
    if number > kept:
        # Undelivered messages stay, and must not all be looked at for each new one. So the look
        # goes twice as far back at every second message, four times at every fourth, and so on.
        through, reach = number - kept, _LOOK_BACK * (number & -number)
        await drop(tx, draft.group, through, after=through - reach)
    return Posted(message, number, conversation)


async def drop(tx: Transaction, group: str, through: int, after: int = 0) -> int:
    """Delete the messages up to a number, except those that are still on their way."""
    dropped = await tx.all(
        "DELETE FROM messages WHERE group_id = ? AND number > ? AND number <= ? AND NOT EXISTS"
        " (SELECT 1 FROM deliveries WHERE message = messages.id"
        " AND state NOT IN ('done', 'cancelled', 'dead')) RETURNING 1",
        (group, after, through),
    )
    return len(dropped)


async def get(db: Reader, group: str, number: int) -> Message:
    row = await db.one("SELECT * FROM messages WHERE group_id = ? AND number = ?", (group, number))
    if row is None:
        raise NotFound(f"The group `{group}` has no message {number}, or keeps it no longer.")
    return await _message(db, row)


async def with_key(db: Reader, group: str, sender: str, key: str) -> Message | None:
    row = await db.one(
        "SELECT * FROM messages WHERE group_id = ? AND sender = ? AND key = ?", (group, sender, key)
    )
    return await _message(db, row) if row else None


async def page(db: Reader, group: str, before: int, limit: int, *, dead: bool) -> list[Message]:
    numbers = await db.all(
        "SELECT number FROM messages WHERE group_id = ? AND number < ? AND (NOT ? OR EXISTS"
        " (SELECT 1 FROM deliveries WHERE message = messages.id AND state = 'dead'))"
        " ORDER BY number DESC LIMIT ?",
        (group, before, dead, limit),
    )
    messages, size = [], 0
    for [number] in numbers:
        if size >= MAX_PAGE_BYTES:
            break
        try:
            messages.append(await get(db, group, number))
        except NotFound:
            break  # Dropped just now, along with all that is older.
        size += len(messages[-1].text.encode())
    return messages[::-1]


async def _message(db: Reader, row: Row) -> Message:
    recipients = await db.all(
        "SELECT d.agent, d.state, d.detail, a.wanted"
        " FROM deliveries d JOIN agents a ON a.id = d.agent WHERE message = ? ORDER BY d.id",
        (row["id"],),
    )
    return Message(
        group=row["group_id"],
        number=row["number"],
        sender=row["sender"],
        from_agent=row["hops"] > 0,
        text=row["text"],
        intent=row["intent"],
        content_type=row["content_type"],
        conversation=row["conversation"],
        reply_to=row["reply_to"],
        created_at=row["created_at"],
        recipients=tuple(recipient(*columns) for columns in recipients),
    )


def recipient(agent: str, state: str, detail: str | None, wanted: str) -> Recipient:
    if state == Delivery.HELD:
        detail = "paused, as the agents went on answering each other; a person has been told"
    elif state == Delivery.QUEUED and wanted in ("stopped", "given_up"):
        detail = "waits until the agent is started"
    return Recipient(agent, Delivery(state), detail)
