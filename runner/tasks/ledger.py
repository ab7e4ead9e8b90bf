"""The tasks table. Each change of state is one guarded update, so its event comes once."""

import json
import time
from collections.abc import Awaitable, Callable
from dataclasses import asdict, replace

from crewline.runner.assignments import Assignment
from crewline.runner.commands import SubmitTask
from crewline.runner.decisions.values import Decision
from crewline.runner.events import TaskEnded, TaskHeld, TaskQueued, TaskStarted
from crewline.runner.journal import Journal
from crewline.runner.memory.audiences import ACCESS
from crewline.runner.messages import deliveries
from crewline.runner.messages.envelope import one_line
from crewline.runner.messages.values import Delivery
from crewline.runner.pool import families
from crewline.runner.storage import Reader, Row, Schema, Transaction
from crewline.runner.tasks import inputs
from crewline.runner.values import Cause, Checkout, MemoryAccess, Task, TaskState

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
            integration TEXT NOT NULL,
            model TEXT,
            effort TEXT,
            time_limit REAL NOT NULL,
            background INTEGER NOT NULL,
            parent INTEGER REFERENCES tasks,
            root INTEGER,                  -- of its tree, unless it is that itself
            lane TEXT NOT NULL,            -- the group that it takes turns as
            owner TEXT,
            data TEXT NOT NULL,
            memory TEXT,                   -- NULL for the default
            provisional INTEGER NOT NULL,  -- until `preparing` has given it its final text
            coalesce_key TEXT,             -- while others may join it
            merged INTEGER NOT NULL DEFAULT 0,
            size INTEGER NOT NULL,         -- of its text, with all that joined it
            spent REAL NOT NULL DEFAULT 0,
            waiting INTEGER NOT NULL DEFAULT 0,
            sequel TEXT,
            created_at REAL NOT NULL,
            started_at REAL,
            ended_at REAL,
            cause TEXT,
            result TEXT
        );
        CREATE INDEX subtasks_of_root ON tasks (root) WHERE root IS NOT NULL;
        CREATE INDEX subtasks_of_task ON tasks (parent) WHERE parent IS NOT NULL;
        CREATE INDEX tasks_of_group ON tasks (group_id, ended_at);
        CREATE INDEX started_tasks_of_agent ON tasks (agent, started_at);
        CREATE INDEX open_tasks_of_agent ON tasks (agent) WHERE ended_at IS NULL;
        CREATE INDEX joinable_tasks ON tasks (agent, coalesce_key)
            WHERE coalesce_key NOT NULL AND ended_at IS NULL;
        CREATE TABLE task_merges (
            task INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
            key TEXT UNIQUE,
            text TEXT NOT NULL,
            data TEXT NOT NULL
        );
        CREATE INDEX merges_of_task ON task_merges (task);
        CREATE TABLE task_documents (
            task INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
            name TEXT NOT NULL,
            text TEXT NOT NULL,
            UNIQUE (task, name)
        );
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
        self.after_end: list[Callable[[Transaction, Task], Awaitable[None]]] = []
        """Each is called in the transaction that ends a task."""
        self.after_no_sequel: list[Callable[[Transaction, str], Awaitable[None]]] = []
        """Each is given a group whose question or plan is to bring no further task."""

    async def forgo_sequel(self, tx: Transaction, group: str) -> None:
        for follow_up in self.after_no_sequel:
            await follow_up(tx, group)

    async def admit(
        self,
        tx: Transaction,
        request: SubmitTask,
        message: int,
        agent: str,
        assignment: Assignment,
        parent: int | None = None,
        *,
        is_final: bool = False,
    ) -> Task:
        """One that `is_final` is given to no preparer."""
        above = await tx.one("SELECT * FROM tasks WHERE id = ?", (parent,)) if parent else None
        background = bool(above["background"]) if above else request.background
        columns = {
            "message": message,
            "group_id": request.group,
            "agent": agent,
            "key": request.key or None,
            "summary": one_line(request.summary or request.text),
            "requester": request.requester,
            "checkout": stored(request.checkout),
            "briefed": request.briefed,
            "is_plan": request.plan,
            **vars(assignment.target),
            "time_limit": assignment.time_limit,
            "background": background,
            "parent": parent,
            "root": above and (above["root"] or parent),
            "lane": above["lane"] if above else await families.top_of(tx, request.group),
            "owner": request.owner,
            "data": request.data,
            "memory": stored(request.memory),
            "provisional": not is_final and bool(request.owner or request.coalesce or background),
            "coalesce_key": request.coalesce,
            "size": len(request.text.encode()),
            "created_at": time.time(),
        }
        names, places = ", ".join(columns), ", ".join("?" * len(columns))
        [row] = await tx.all(
            f"INSERT INTO tasks ({names}) VALUES ({places}) RETURNING *", list(columns.values())
        )
        if background:
            ranking = "UPDATE deliveries SET rank = ? WHERE message = ?"
            await tx.run(ranking, (deliveries.Rank.BACKGROUND, message))
        await inputs.add_documents(tx, row["id"], request.documents)
        task = task_from(row)
        await self._journal.append(tx, TaskQueued(request.group, task))
        return task

    async def start(self, tx: Transaction, task: int) -> None:
        for row in await tx.all(
            "UPDATE tasks SET state = 'running', cause = NULL, started_at = coalesce(started_at, ?)"
            " WHERE id = ? AND state = 'queued' RETURNING *",
            (time.time(), task),
        ):
            await self._journal.append(tx, TaskStarted(row["group_id"], task_from(row)))

    async def hold(
        self,
        tx: Transaction,
        agent: str,
        cause: Cause,
        detail: str,
        asked_at: float = 0,
        *,
        is_local: bool = False,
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
            is_told = row["created_at"] <= asked_at
            held = TaskHeld(row["group_id"], task_from(row), cause, detail, is_told, is_local)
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
        ended = task_from(row)
        await self._journal.append(tx, TaskEnded(ended.group, ended))
        for follow_up in self.after_end:
            await follow_up(tx, ended)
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


async def like_the_asker(
    db: Reader, request: SubmitTask, assignment: Assignment, decision: Decision
) -> tuple[SubmitTask, Assignment]:
    """The task that brings an answer goes on as the one that asked did."""
    asker = await db.one(
        "SELECT * FROM tasks WHERE agent = ?1 AND started_at <= ?2"
        " AND coalesce(ended_at, ?2) >= ?2 ORDER BY started_at DESC LIMIT 1",
        (decision.agent, decision.created_at),
    )
    if asker is None:
        return request, assignment
    fixed = {name: asker[name] for name in ("integration", "model", "effort", "time_limit")}
    request = replace(
        request,
        owner=asker["owner"],
        data=asker["data"],
        documents=await inputs.documents_of(db, asker["id"]),
        memory=memory_of(asker),
    )
    return request, replace(assignment, **fixed)


async def with_key(db: Reader, key: str) -> Task | None:
    row = await db.one(
        "SELECT * FROM tasks WHERE key = ?1 OR id = (SELECT task FROM task_merges WHERE key = ?1)",
        (key,),
    )
    return task_from(row) if row else None


async def open_tasks(db: Reader, group: str) -> tuple[Task, ...]:
    rows = await db.all(
        "SELECT * FROM tasks WHERE group_id = ? AND ended_at IS NULL ORDER BY waiting, id", (group,)
    )
    return tuple(map(task_from, rows))


async def note_workspace(tx: Transaction, task: int, note: str) -> None:
    await tx.run("UPDATE tasks SET workspace_note = ? WHERE id = ?", (note, task))


def stored(value: Checkout | MemoryAccess | None) -> str | None:
    return json.dumps(asdict(value)) if value else None


def memory_of(row: Row) -> MemoryAccess | None:
    return ACCESS.validate_json(row["memory"]) if row["memory"] else None


def task_from(row: Row) -> Task:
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
        integration=row["integration"],
        model=row["model"],
        effort=row["effort"],
        timeout_minutes=row["time_limit"] / 60,
        background=bool(row["background"]),
        owner=row["owner"],
        data=row["data"],
        merged=row["merged"],
        parent=row["parent"],
        waiting=bool(row["waiting"]) and row["ended_at"] is None,
    )
