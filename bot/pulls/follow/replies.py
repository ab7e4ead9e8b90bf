"""A reply in each review thread. The agent words it, and it is posted once the push is settled."""

from collections.abc import Iterable
from dataclasses import dataclass

from crewline.bot.commands.order import Parts
from crewline.bot.github import Thread
from crewline.bot.intake import Kind
from crewline.bot.publish import Subject
from crewline.bot.pulls import store, wording
from crewline.bot.pulls.description import works_in_a_thread
from crewline.bot.pulls.follow.wording import in_thread
from crewline.bot.pulls.site import Site
from crewline.bot.pulls.values import Shipment
from crewline.bot.tools.toolbox import BotTool, Seat
from crewline.runner.commands import Command
from crewline.runner.errors import TooLarge, UserError
from crewline.runner.offers import Answer
from crewline.runner.storage import Transaction

MAX_REPLY = 8000


@dataclass(frozen=True)
class AnswerReviewThread(Command[Answer]):
    """Give your reply to a review thread that your task lists. It is posted after the push."""

    thread: int
    """Its number in the task."""
    reply: str
    """Markdown: what you changed, or why you did not. The last call for a thread counts."""


def answering_tool(parts: Parts) -> BotTool:
    return BotTool("answer_review_thread", AnswerReviewThread, _note, works_in_a_thread(parts))


async def owe(tx: Transaction, shipment: Shipment, pull: Thread, comments: Iterable[int]) -> None:
    for position, comment in enumerate(comments, 1):
        await tx.run(
            "INSERT OR IGNORE INTO owed_replies VALUES (?, ?, ?, ?, ?, ?, NULL)",
            (shipment.group, shipment.key, position, pull.repository, pull.number, comment),
        )


async def post(tx: Transaction, parts: Parts, shipment: Shipment) -> None:
    """Also those that were worded for a round that ended in a question or a failure."""
    rows = await tx.all(
        "DELETE FROM owed_replies WHERE group_id = ?1 AND (shipment = ?2 OR reply IS NOT NULL"
        " AND shipment IN (SELECT key FROM shipments WHERE group_id = ?1 AND stage = 'ended'))"
        " RETURNING *",
        (shipment.group, shipment.key),
    )
    for row in sorted(rows, key=lambda row: row["position"]):
        thread, comment = Thread(row["repository"], row["number"]), row["comment"]
        key, text = f"thread:{row['shipment']}:{comment}", in_thread(shipment, row["reply"])
        subject = Subject(thread, Kind.REVIEW_COMMENT, comment, "")
        await parts.publisher.outbox.comment(tx, thread, key, text, reply_to=subject)


async def _note(seat: Seat, answer: AnswerReviewThread) -> Answer:
    parts, group, task = seat.parts, seat.asker.group, seat.asker.task
    if len(answer.reply) > MAX_REPLY:
        raise TooLarge(f"A reply takes up to {MAX_REPLY:,} characters.")
    if not (reply := parts.publisher.filter.markdown(answer.reply)):
        raise UserError("The reply must say something.")
    proposal = await store.proposal(parts.db, group)
    if proposal and (name := Site.of(parts, proposal).private_name_in(answer.reply)):
        raise UserError(wording.names_private("The reply", name))
    async with parts.db.write() as tx:
        # After a question, the round goes on under another key.
        noted = await tx.all(
            "UPDATE owed_replies SET reply = ?1 WHERE position = ?2 AND shipment = ("
            " SELECT key FROM owed_replies JOIN shipments ON key = owed_replies.shipment"
            " WHERE shipments.group_id = ?3 AND (task = ?4 OR stage = 'ended')"
            " ORDER BY task = ?4 DESC, id DESC LIMIT 1) RETURNING 1",
            (reply, min(max(answer.thread, 0), 2**31), group, task and task.key),
        )
    if not noted:
        raise UserError("Your task lists no review thread with that number.")
    return {"noted": True}
