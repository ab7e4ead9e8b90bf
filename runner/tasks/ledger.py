"""The tasks table. Each change of state is one guarded update, so its event comes once."""

import json
import time
from dataclasses import asdict

from crewline.runner.commands import SubmitTask
from crewline.runner.events import TaskEnded, TaskHeld, TaskQueued, TaskStarted
from crewline.runner.journal import Journal
from crewline.runner.messages import deliveries
from crewline.runner.messages.envelope import one_line
from crewline.runner.storage import Reader, Row, Schema, Transaction
from crewline.runner.values import Cause, Delivery, Task, TaskState

SCHEMA = Schema(
    "tasks",
    [
        """
        CREATE TABLE tasks (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            message INTEGER UNIQUE REFERENCES messages ON DELETE SET NULL,
            group_id TEXT NOT NULL REFERENCES groups,
            agent TEXT NOT NULL,
            key TEXT UNIQUE,
            summary TEXT NOT NULL,
            requester TEXT NOT NULL,
            state TEXT NOT NULL DEFAULT 'queued',
            checkout TEXT,
            workspace_note TEXT,
            briefed INTEGER NOT NULL,
            is_plan INTEGER NOT NULL DEFAULT 0,
            time_limit REAL NOT NULL,
            spent REAL NOT NULL DEFAULT 0,
            waiting INTEGER NOT NULL DEFAULT 0,
            sequel TEXT,
            created_at REAL NOT NULL,
            started_at REAL,
            ended_at REAL,
            cause TEXT,
            result TEXT
        );
        CREATE INDEX tasks_of_group ON tasks (group_id, ended_at);
        CREATE INDEX started_tasks_of_agent ON tasks (agent, started_at);
        CREATE INDEX open_tasks_of_agent ON tasks (agent) WHERE ended_at IS NULL;
        """
    ],
)

_LAST_DELIVERY_STATE = {
    TaskState.DONE: Delivery.DONE,
    TaskState.CANCELLED: Delivery.CANCELLED,
    TaskState.FAILED: Delivery.DEAD,
}


class Ledger:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    async def admit(
        self, tx: Transaction, request: SubmitTask, message: int, agent: str, time_limit: float
    ) -> Task:
        group, requester = request.group, request.requester
        checkout = request.checkout and json.dumps(asdict(request.checkout))
        summary = one_line(request.summary or request.text)
        [row] = await tx.all(
            "INSERT INTO tasks (message, group_id, agent, key, summary, requester, checkout,"
            " time_limit, created_at, briefed) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING *",
            (
                message,
                group,
                agent,
                request.key,
                summary,
                requester,
                checkout,
                time_limit,
                time.time(),
                request.briefed,
            ),
        )
        if request.plan:
            await tx.run("UPDATE tasks SET is_plan = 1 WHERE id = ?", (row["id"],))
        task = _task(row)
        await self._journal.append(tx, TaskQueued(group, task))
        return task

    async def start(self, tx: Transaction, task: int) -> None:
        for row in await tx.all(
            "UPDATE tasks SET state = 'running', cause = NULL, started_at = coalesce(started_at, ?)"
            " WHERE id = ? AND state = 'queued' RETURNING *",
            (time.time(), task),
        ):
            await self._journal.append(tx, TaskStarted(row["group_id"], _task(row)))

    async def hold(
        self, tx: Transaction, agent: str, cause: Cause, detail: str, asked_at: float = 0
    ) -> None:
        """Put the agent's tasks back in the queue, and say why to those that have not heard."""
        await tx.run(
            "UPDATE tasks SET state = 'queued' WHERE agent = ? AND ended_at IS NULL", (agent,)
        )
        for row in await tx.all(
            "UPDATE tasks SET cause = ? WHERE agent = ? AND ended_at IS NULL AND cause IS NOT ?"
            " RETURNING *",
            (cause, agent, cause),
        ):
            held = TaskHeld(
                row["group_id"], _task(row), cause, detail, row["created_at"] <= asked_at
            )
            await self._journal.append(tx, held)

    async def end(
        self,
        tx: Transaction,
        task: int,
        state: TaskState,
        result: str | None = None,
        cause: Cause | None = None,
    ) -> Task | None:
        """The task as it ended, or None if it had ended before."""
        row = await tx.one(
            "UPDATE tasks SET state = ?, result = ?, cause = ?, ended_at = ?"
            " WHERE id = ? AND ended_at IS NULL RETURNING *",
            (state, result, cause, time.time(), task),
        )
        if row is None:
            return None
        await deliveries.close_all(tx, row["message"], _LAST_DELIVERY_STATE[state])
        ended = _task(row)
        await self._journal.append(tx, TaskEnded(ended.group, ended))
        return ended

    async def end_all_of(
        self,
        tx: Transaction,
        agent: str,
        state: TaskState,
        result: str | None = None,
        cause: Cause | None = None,
    ) -> list[Task]:
        rows = await tx.all(
            "SELECT id FROM tasks WHERE agent = ? AND ended_at IS NULL ORDER BY id", (agent,)
        )
        ended = [await self.end(tx, task, state, result, cause) for [task] in rows]
        return list(filter(None, ended))


async def with_key(db: Reader, key: str) -> Task | None:
    row = await db.one("SELECT * FROM tasks WHERE key = ?", (key,))
    return _task(row) if row else None


async def open_tasks(db: Reader, group: str) -> tuple[Task, ...]:
    rows = await db.all(
        "SELECT * FROM tasks WHERE group_id = ? AND ended_at IS NULL ORDER BY waiting, id", (group,)
    )
    return tuple(map(_task, rows))


async def last_task(db: Reader, group: str) -> Task | None:
    row = await db.one(
        "SELECT * FROM tasks WHERE group_id = ? AND ended_at IS NOT NULL"
        " ORDER BY ended_at DESC LIMIT 1",
        (group,),
    )
    return _task(row) if row else None


async def note_workspace(tx: Transaction, task: int, note: str) -> None:
    await tx.run("UPDATE tasks SET workspace_note = ? WHERE id = ?", (note, task))


def _task(row: Row) -> Task:
    return Task(
        id=row["id"],
        group=row["group_id"],
        agent=row["agent"],
        key=row["key"],
        summary=row["summary"],
        requester=row["requester"],
        state=TaskState(row["state"]),
        created_at=row["created_at"],
        started_at=row["started_at"],
        ended_at=row["ended_at"],
        result=row["result"],
        cause=row["cause"] and Cause(row["cause"]),
        waiting=bool(row["waiting"]) and row["ended_at"] is None,
    )
