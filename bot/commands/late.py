"""A command that is found days after it was written may no longer be wanted, so it waits."""

from crewline.bot.commands import ledger, replies
from crewline.bot.commands.order import Parts
from crewline.bot.github import User
from crewline.bot.intake import Entry
from crewline.bot.publish import Subject
from crewline.runner.storage import Database, Schema

CONFIRM = "confirm"
DAYS = 3

SCHEMA = Schema(
    "late",
    [
        """
        CREATE TABLE late (
            entry INTEGER PRIMARY KEY,
            repository INTEGER NOT NULL,
            number INTEGER NOT NULL,
            asked_at REAL NOT NULL,
            confirmed_by INTEGER
        );
        """
    ],
)

_DAY = 86400


async def held_back(parts: Parts, entry: Entry, operator: User) -> bool:
    """If so, the entry is settled and the operator has been asked."""
    text, now = entry.happening, parts.github.clock.now()
    if now - text.at <= DAYS * _DAY:
        return False
    if any(record.subject == text.subject for record in await ledger.around(parts.db, entry)):
        return False  # It began in time.
    question = (
        f"[This command]({text.url}) is {(now - text.at) // _DAY:.0f} days old, and I have only now"
        f" seen it, so it has not run. If you still want it, comment `/crew {CONFIRM}`."
        " That runs each late command here, except those that you delete first."
    )
    thread = text.thread
    subject = Subject(thread, text.kind, text.object_id, text.node_id)
    async with parts.db.write() as tx:
        await tx.run(
            "INSERT INTO late VALUES (?, ?, ?, ?, NULL)",
            (entry.id, thread.repository, thread.number, now),
        )
        body = replies.to(operator.login, question)
        await parts.publisher.outbox.comment(tx, thread, f"late:{entry.id}", body, reply_to=subject)
        await parts.inbox.settle(tx, entry.id, "late")
    return True


async def release(parts: Parts, confirmation: Entry) -> list[Entry]:
    """The entries that this confirms, oldest first, and the same ones on a replay."""
    text = confirmation.happening
    async with parts.db.write() as tx:
        rows = await tx.all(
            "UPDATE late SET confirmed_by = ?1 WHERE repository = ?2 AND number = ?3"
            " AND coalesce(confirmed_by, ?1) = ?1 AND asked_at > ?4 RETURNING entry",
            (confirmation.id, text.thread.repository, text.thread.number, text.at - DAYS * _DAY),
        )
    if not (held := {row["entry"] for row in rows}):
        return []
    # A later entry about the same comment is its edit or its deletion.
    history = await parts.inbox.history(text.thread, min(held) - 1, confirmation.id)
    latest = {entry.happening.subject: entry.id for entry in history}
    return [entry for entry in history if entry.id in held and entry.id in latest.values()]


async def confirmed(db: Database, confirmation: Entry) -> bool:
    """Whether it set any command going."""
    query = "SELECT 1 FROM late JOIN calls USING (entry) WHERE confirmed_by = ?"
    return await db.one(query, (confirmation.id,)) is not None
