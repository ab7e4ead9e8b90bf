"""Each recipient's queue."""

from collections.abc import Sequence
from enum import StrEnum

from crewline.runner.events import DeliveryEnded
from crewline.runner.journal import Journal
from crewline.runner.messages.envelope import new_tag
from crewline.runner.messages.values import Delivery, Recipient
from crewline.runner.storage import Transaction

OPEN = "state IN ('queued', 'pasted', 'received')"


class Rank:
    """The bits of a delivery's `rank`. A queue is in order of rank, then of arrival."""

    BACKGROUND = 1
    SET_ASIDE = 2
    """Its task's owner is not being served."""


class Reminder(StrEnum):
    """The skill that explains why a message is handed over again."""

    CARRY_ON = "carry-on"
    REPORT_BACK = "report-back"


async def enqueue(
    tx: Transaction, message: int, number: int, recipients: Sequence[str], state: Delivery
) -> None:
    await tx.run_many(
        "INSERT INTO deliveries (message, agent, state, tag) VALUES (?, ?, ?, ?)",
        [(message, agent, state, new_tag(number)) for agent in recipients],
    )


async def advance(tx: Transaction, delivery: int, state: Delivery) -> None:
    await tx.run(f"UPDATE deliveries SET state = ? WHERE id = ? AND {OPEN}", (state, delivery))


async def end(
    tx: Transaction, journal: Journal, delivery: int, state: Delivery, detail: str | None = None
) -> None:
    """Give it its outcome and say so, unless it had ended before."""
    for agent, message in await tx.all(
        f"UPDATE deliveries SET state = ?, detail = ? WHERE id = ? AND ({OPEN} OR state = 'held')"
        " RETURNING agent, message",
        (state, detail, delivery),
    ):
        [row] = await tx.all("SELECT group_id, number FROM messages WHERE id = ?", (message,))
        outcome = Recipient(agent, state, detail)
        await journal.append(tx, DeliveryEnded(row["group_id"], row["number"], outcome))


async def close_all(tx: Transaction, message: int, state: Delivery) -> None:
    await tx.run(f"UPDATE deliveries SET state = ? WHERE message = ? AND {OPEN}", (state, message))


async def requeue(
    tx: Transaction,
    delivery: int,
    number: int,
    reminder: Reminder | None,
    *,
    misses: int,
    reminders: int,
) -> None:
    """Have it pasted again. The new tag keeps an old receipt from confirming the new paste."""
    await tx.run(
        "UPDATE deliveries SET state = 'queued', tag = ?, reminder = ?, misses = ?, reminders = ?"
        f" WHERE id = ? AND {OPEN}",
        (new_tag(number), reminder, misses, reminders, delivery),
    )


async def reopen(tx: Transaction, agent: str, tag: str) -> None:
    """Take back a delivery that was thought done, unless the agent has left that group."""
    for delivery, number in await tx.all(
        "SELECT d.id, number FROM deliveries d JOIN messages m ON m.id = d.message"
        " JOIN agents a ON a.id = d.agent AND a.group_id = m.group_id AND NOT a.removed"
        " WHERE d.agent = ? AND tag = ? AND state = 'done'"
        " AND m.id NOT IN (SELECT message FROM tasks WHERE message NOT NULL)",
        (agent, tag),
    ):
        await tx.run("UPDATE deliveries SET state = 'queued' WHERE id = ?", (delivery,))
        await requeue(tx, delivery, number, Reminder.CARRY_ON, misses=0, reminders=1)
