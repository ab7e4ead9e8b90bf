"""A command that is found days after it was written may no longer be wanted, so it waits.

So does one that a restored backup knows nothing of, since it may have run already.
"""

from crewline.bot.commands import ledger, replies
from crewline.bot.commands.order import Parts
from crewline.bot.commands.retrying import patiently
from crewline.bot.github import Refused, User
from crewline.bot.intake import Entry, Happening, Kind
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
_VERDICTS = ("rocket", "confused")
_REACTED_TO = {
    Kind.ISSUE: "issues/{number}",
    Kind.COMMENT: "issues/comments/{id}",
    Kind.REVIEW_COMMENT: "pulls/comments/{id}",
}
"""REST does not list the reactions to a review's body."""


async def would_be_held(parts: Parts, entry: Entry) -> bool:
    return predates_restore(parts, entry) or await _is_overdue(parts, entry)


async def held_back(parts: Parts, entry: Entry, operator: User) -> bool:
    """If so, the entry is settled and the operator has been asked."""
    if not await _is_overdue(parts, entry):
        return False
    days = (parts.github.clock.now() - entry.happening.at) // _DAY
    why = f"is {days:.0f} days old, and I have only now seen it, so it has not run"
    await _ask(parts, entry, operator, why)
    return True


def predates_restore(parts: Parts, entry: Entry) -> bool:
    """Of an admitted entry. Nothing else that is older than the start is admitted."""
    text = entry.happening
    return text.kind.is_text and text.created_at < parts.inbox.started_at


async def settle_after_restore(parts: Parts, entry: Entry, operator: User, has_calls: bool) -> None:
    """Only GitHub remembers what was done after the backup, by the reaction that ends a command."""
    if has_calls and not (await _has_begun(parts, entry) or await _ended(parts, entry.happening)):
        why = (
            "was written after the backup that has now been restored. It had not been finished,"
            " and whatever was done for it here is lost"
        )
        await _ask(parts, entry, operator, why)
        return
    async with parts.db.write() as tx:
        await parts.inbox.settle(tx, entry.id, "ignored", "it was dealt with before a restore")


async def _is_overdue(parts: Parts, entry: Entry) -> bool:
    age = parts.github.clock.now() - entry.happening.at
    return age > DAYS * _DAY and not await _has_begun(parts, entry)


async def _has_begun(parts: Parts, entry: Entry) -> bool:
    records = await ledger.around(parts.db, entry)
    return any(record.subject == entry.happening.subject for record in records)


async def _ended(parts: Parts, text: Happening) -> bool:
    repository = parts.repositories.get(text.thread.repository)
    if repository is None or text.kind not in _REACTED_TO:
        return False
    place = _REACTED_TO[text.kind].format(number=text.thread.number, id=text.object_id)
    path, github = f"{repository.path}/{place}/reactions", parts.github

    async def look() -> bool:
        own = (await github.identity()).login
        listed = [each async for each in github.pages(path, installation=repository.installation)]
        return any(
            each["content"] in _VERDICTS and (each["user"] or {}).get("login") == own
            for each in listed
        )

    try:
        return await patiently(look)
    except Refused as refusal:
        return refusal.status in (404, 410)  # It has been deleted.


async def _ask(parts: Parts, entry: Entry, operator: User, why: str) -> None:
    text, now = entry.happening, parts.github.clock.now()
    question = (
        f"[This command]({text.url}) {why}. If you still want it, comment `/crew {CONFIRM}`."
        " That runs each late command here, except those that you delete first."
    )
    thread = text.thread
    subject = Subject.of(text)
    async with parts.db.write() as tx:
        await tx.run(
            "INSERT INTO late VALUES (?, ?, ?, ?, NULL)",
            (entry.id, thread.repository, thread.number, now),
        )
        body = replies.to(operator.login, question)
        await parts.publisher.outbox.comment(tx, thread, f"late:{entry.id}", body, reply_to=subject)
        await parts.inbox.settle(tx, entry.id, "late")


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
    query = (
        "SELECT 1 FROM late CROSS JOIN calls USING (entry, repository, number)"
        " WHERE confirmed_by = ?"
    )
    return await db.one(query, (confirmation.id,)) is not None
