"""Adding rows to the outbox, sending them, and learning what became of one."""

import json
import math
import secrets
from collections.abc import Callable
from typing import NoReturn

from crewline.bot.publish.pacer import Priority
from crewline.bot.publish.pull_values import Failed, Landed
from crewline.bot.publish.scheduler import Scheduler
from crewline.bot.publish.writes import Form, Write
from crewline.runner import pulse
from crewline.runner.storage import Database, Transaction

MAX_TITLE = 256


class Queue:
    def __init__(self, db: Database, scheduler: Scheduler, clock: Callable[[], float]) -> None:
        self._db = db
        self._scheduler = scheduler
        self._clock = clock

    async def run(self) -> NoReturn:
        await self._scheduler.run()

    def wake(self) -> None:
        """Look again at what is due."""
        self._scheduler.wake()

    async def clock_moved(self, seconds: float) -> None:
        """After sleep or a jump, by which the wall clock has left the timers behind."""
        await self._scheduler.clock_moved(seconds)

    async def take_turn(self, patience: float) -> bool:
        """Before a write that cannot be a row. False if it would wait longer than `patience`."""
        return await self._scheduler.take_turn(patience)

    def on_landing(self, listener: Callable[[Write, str], None]) -> None:
        """It hears of each issue, and each text that can be edited, with GitHub's node id."""
        self._scheduler.listeners.append(listener)

    async def outcome(self, key: str) -> Landed | Failed:
        """Waits for a comment, or a write on a pull request, whose transaction has committed.

        It waits out any outage, and answers the same after a restart.
        """
        while True:
            stepped = self._scheduler.stepped
            row = await self._db.one(
                "SELECT state, status, error, landed FROM outbox WHERE key IN (?, ?)"
                " ORDER BY key DESC",
                (f"pull:{key}", f"comment:{key}"),
            )
            if row is None:
                raise LookupError(f"The outbox has no write with the key {key}.")
            if row["state"] == "sent":
                return Landed(**json.loads(row["landed"]))
            if row["state"] != "pending":
                return Failed(row["status"], row["error"])
            with pulse.allowing(math.inf):  # The write is a step of its own.
                await stepped.wait()

    async def rewrite(self, tx: Transaction, key: str, body: str) -> None:
        await tx.run(
            "UPDATE outbox SET body = :body, state = 'pending'"
            " WHERE key = :key AND body != :body AND state != 'refused'",
            {"key": key, "body": body},
        )
        tx.on_commit(self.wake)

    async def _add(
        self,
        tx: Transaction,
        key: str,
        form: Form,
        body: str,
        priority: Priority = Priority.RESULT,
        **columns: str | int | None,
    ) -> None:
        row = columns | {
            "key": key,
            "form": form,
            "body": body,
            "priority": priority,
            "marker": secrets.token_hex(16),
            "created_at": self._clock(),
            "not_before": 0,
        }
        await tx.run(
            f"INSERT INTO outbox ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
            " ON CONFLICT (key) DO NOTHING",
            list(row.values()),
        )
        tx.on_commit(self.wake)
