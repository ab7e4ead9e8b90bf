"""A worker's way to raise what lies beyond its own thread."""

import hashlib
import time
from dataclasses import dataclass

from crewline.bot.commands.order import Parts
from crewline.bot.coordinator import delegations
from crewline.bot.coordinator.names import is_coordinator
from crewline.bot.coordinator.notices import HOUR, LONGEST_QUOTE, Notices, thread_name
from crewline.bot.coordinator.tools import checked, task_in_hand
from crewline.bot.overview.place import overview_thread
from crewline.bot.publish import expectations
from crewline.bot.tools.toolbox import BotTool, Seat
from crewline.runner.commands import Command
from crewline.runner.errors import UserError
from crewline.runner.offers import Answer
from crewline.runner.storage import Schema

PER_THREAD_HOUR = 3


@dataclass(frozen=True)
class Escalate(Command[Answer]):
    """Pass up something beyond your own thread, such as work that needs another issue or
    repository. You cannot open threads yourself. It returns at once: go on with what you can.
    """

    text: str
    """What you found, and what you suggest."""


class Escalation:
    SCHEMA = Schema(
        "escalations",
        ["CREATE TABLE escalations (key TEXT PRIMARY KEY, thread TEXT NOT NULL, at REAL NOT NULL)"],
    )

    def __init__(self, parts: Parts, notices: Notices) -> None:
        self._parts = parts
        self._notices = notices
        self.tool = BotTool(
            "escalate", Escalate, self._escalate, lambda asker: not is_coordinator(asker.group)
        )

    async def _escalate(self, seat: Seat, command: Escalate) -> Answer:
        parts, text = self._parts, checked("text", command.text, LONGEST_QUOTE)
        name, task = thread_name(parts, seat.thread), await task_in_hand(seat)
        overview, listening = await overview_thread(parts.db), await self._notices.listening()
        if overview is None:
            raise UserError("There is no overview issue to pass this to. Say it in your answer.")
        turn = task.key if task else None
        key = f"escalation:{hashlib.sha256(repr((name, turn, text)).encode()).hexdigest()}"
        request = await delegations.behind(parts.db, turn)
        async with parts.db.write() as tx:
            [[earlier]] = await tx.all(
                "SELECT count(*) FROM escalations WHERE thread = ? AND at > ? AND key != ?",
                (name, time.time() - HOUR, key),
            )
            if earlier >= PER_THREAD_HOUR:
                raise UserError(
                    f"A thread can escalate {PER_THREAD_HOUR} times in an hour."
                    " Say the rest in your answer."
                )
            is_new = await tx.one(
                "INSERT OR IGNORE INTO escalations VALUES (?, ?, ?) RETURNING 1",
                (key, name, time.time()),
            )
            if is_new and listening:
                await self._notices.add(tx, key, f"The worker in {name} escalates:", text, request)
            elif is_new:
                login = (await expectations.closest(tx, seat.asker.group, turn)).login
                words = parts.publisher.filter.markdown(text)
                body = f"@{login} The agent in {name} escalates:\n\n{words}"
                await parts.publisher.outbox.comment(tx, overview, key, body)
        return {"passed_to": "the coordinator" if listening else "the operator"}
