"""What the coordinator is told. Each notice is a row first, and then part of exactly one task."""

import asyncio
import time
from collections.abc import Sequence
from pathlib import Path

from crewline.bot.briefing.quoting import quoted
from crewline.bot.commands.order import Parts
from crewline.bot.coordinator import requests
from crewline.bot.coordinator.requests import Request
from crewline.bot.github import Thread
from crewline.bot.overview.place import overview_thread
from crewline.runner.commands import OpenGroup, SubmitTask
from crewline.runner.skills import skill_text
from crewline.runner.storage import Reader, Row, Schema, Transaction
from crewline.runner.values import Task

HOUR = 3600
OUTSIDE_TURNS_PER_HOUR = 12
LONGEST_QUOTE = 6000

_PER_TURN = 10
_TURN = "/news-"


def thread_name(parts: Parts, thread: Thread) -> str:
    repository = parts.repositories.get(thread.repository)
    return f"{repository.full_name if repository else 'a removed repository'}#{thread.number}"


class Notices:
    SCHEMA = Schema(
        "coordinator_notices",
        [
            """
            CREATE TABLE notices (
                id INTEGER PRIMARY KEY,
                key TEXT NOT NULL UNIQUE,
                text TEXT NOT NULL,
                -- The operator's request that led to it. None for what came from outside.
                request TEXT,
                -- The operator's latest request when it was last put in a turn.
                follows TEXT,
                turn TEXT,
                turn_at REAL,
                submitted INTEGER NOT NULL DEFAULT 0
            );
            CREATE INDEX notices_waiting ON notices (id) WHERE NOT submitted;
            CREATE INDEX notices_by_turn ON notices (turn);
            """
        ],
    )

    def __init__(self, parts: Parts, home: Path | None) -> None:
        self._parts = parts
        self._home = home
        self.woken = asyncio.Event()

    async def add(
        self, tx: Transaction, key: str, headline: str, untrusted: str, request: str | None
    ) -> None:
        """A key is told at most once, ever."""
        await tx.run(
            "INSERT OR IGNORE INTO notices (key, text, request) VALUES (?, ?, ?)",
            (key, f"{headline}\n{quoted(untrusted, LONGEST_QUOTE)}".strip(), request),
        )
        tx.on_commit(self.woken.set)

    async def listening(self) -> Request | None:
        """The operator's latest request, if the present overview has had one."""
        parts = self._parts
        latest, overview = await requests.latest(parts.db), await overview_thread(parts.db)
        binding = overview and parts.threads.find(overview)
        return latest if latest and binding and binding.group == latest.group else None

    async def turn_ended(self, task: Task) -> None:
        """News that never reached the agent is told after the operator's next request."""
        if task.started_at is None:
            async with self._parts.db.write() as tx:
                await tx.run(
                    "UPDATE notices SET turn = NULL, submitted = 0 WHERE turn = ?", (task.key,)
                )
                tx.on_commit(self.woken.set)

    async def deliver(self) -> float | None:
        """Returns the seconds until it should be called again, if anything has to wait."""
        while latest := await self.listening():
            async with self._parts.db.write() as tx:
                rows, wait = await self._next_turn(tx, latest)
            if not rows:
                return wait
            await self._submit(rows)
        return None

    async def _next_turn(self, tx: Transaction, latest: Request) -> tuple[list[Row], float | None]:
        waiting = await tx.all("SELECT * FROM notices WHERE NOT submitted ORDER BY id")
        if begun := [row for row in waiting if row["turn"]]:
            return [row for row in begun if row["turn"] == begun[0]["turn"]], None
        waiting = [row for row in waiting if row["follows"] != latest.key]
        wait = None
        if any(row["request"] is None for row in waiting) and (wait := await _outside_wait(tx)):
            waiting = [row for row in waiting if row["request"]]
        if not waiting:
            return [], wait
        ids = [row["id"] for row in waiting if row["request"] == waiting[0]["request"]][:_PER_TURN]
        # As a further task of the operator's request, it gets that thread's context and replies.
        turn = f"{latest.key}{_TURN}{ids[0]}"
        await tx.run_many(
            "UPDATE notices SET follows = ?, turn = ?, turn_at = ? WHERE id = ?",
            [(latest.key, turn, time.time(), id) for id in ids],
        )
        await self._parts.publisher.expect(tx, turn, latest.group, latest.subject, latest.operator)
        return await tx.all("SELECT * FROM notices WHERE turn = ? ORDER BY id", (turn,)), None

    async def _submit(self, rows: Sequence[Row]) -> None:
        parts, turn = self._parts, rows[0]["turn"]
        request = await requests.find(parts.db, rows[0]["follows"])
        assert request is not None
        texts = (skill_text("coordinator-news", self._home), *(row["text"] for row in rows))
        summary = "News of its workers" if rows[0]["request"] else "News from other threads"
        await parts.runner.execute(
            OpenGroup(request.group, "Coordinator", slotless=True, on_hub=True)
        )
        await parts.runner.execute(
            SubmitTask(request.group, "\n\n".join(texts), "Crewline", summary, turn, briefed=True)
        )
        async with parts.db.write() as tx:
            await tx.run("UPDATE notices SET submitted = 1 WHERE turn = ?", (turn,))


async def authority(db: Reader, task_key: str) -> Request | None:
    """The request on whose behalf the coordinator may start work in this turn, if there is one."""
    key = task_key.partition("/")[0]
    if _TURN not in task_key:
        return await requests.find(db, key)
    # An outsider's words stay in the session, so they bar later news too, until an operator speaks.
    row = await db.one(
        "SELECT request FROM notices n WHERE turn = ? AND NOT EXISTS (SELECT 1 FROM notices"
        " WHERE request IS NULL AND follows = n.follows AND turn_at <= n.turn_at)",
        (task_key,),
    )
    return await requests.find(db, row["request"]) if row else None


async def _outside_wait(db: Reader) -> float | None:
    turns = await db.all(
        "SELECT DISTINCT turn, turn_at FROM notices WHERE request IS NULL AND turn_at > ?"
        " ORDER BY turn_at",
        (time.time() - HOUR,),
    )
    if len(turns) < OUTSIDE_TURNS_PER_HOUR:
        return None
    return max(float(turns[0]["turn_at"]) + HOUR - time.time(), 1)
