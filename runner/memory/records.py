"""All that memory needs to know of tasks and groups, by value. A hub adds its runners' to it."""

from collections.abc import Callable, Collection
from typing import Protocol

from crewline.runner.commands import PERSON
from crewline.runner.decisions.values import NEXT_TASK
from crewline.runner.errors import NotFound, UserError
from crewline.runner.memory import audiences
from crewline.runner.memory.values import Audiences, Circumstances, Recount, Want
from crewline.runner.offers import Asker
from crewline.runner.pool import backlog, roster
from crewline.runner.settings import RunnerSettings
from crewline.runner.storage import Database, Reader, Transaction, is_row_id
from crewline.runner.values import Checkout, MemoryAccess, TaskState


class Keeper(Protocol):
    """Another machine, which keeps the memory of this one's tasks."""

    async def notes(self, want: Want) -> str: ...

    async def received(self, tx: Transaction, group: str, task: int, session: str) -> None: ...

    async def ended(self, tx: Transaction, recount: Recount) -> None: ...


class Records:
    """Those of this machine."""

    def __init__(self, db: Database, settings: Callable[[], RunnerSettings]) -> None:
        self._db = db
        self._settings = settings

    async def of_task(self, task: int) -> Audiences:
        return audiences.of(self._settings(), await circumstances(self._db, task))

    async def of_group(self, group: str, checkout: Checkout | None = None) -> Audiences:
        query = "SELECT top, checkout, disposable FROM groups WHERE id = ?"
        top, held, disposable = await self._db.one(query, (group,)) or (None, None, False)
        checkout = checkout or (roster.CHECKOUT.validate_json(held) if held else None)
        settings = self._settings()
        return audiences.by_default(settings, top or group, checkout, lasting=not disposable)

    async def readable(self, asker: Asker) -> tuple[str, ...]:
        task = await task_of(self._db, asker.group, asker.agent)
        return (await (self.of_task(task) if task else self.of_group(asker.group))).read

    async def recount(self, task: int) -> tuple[Recount, Audiences]:
        found = await recount(self._db, task)
        return found, audiences.of(self._settings(), found.circumstances)

    async def busy_groups(self) -> Collection[str]:
        """The top groups that have a task open."""
        rows = await self._db.all(
            "SELECT lane FROM tasks INDEXED BY open_tasks_of_agent WHERE ended_at IS NULL"
        )
        return {lane for [lane] in rows}


async def circumstances(db: Reader, task: int) -> Circumstances:
    row = is_row_id(task) and await db.one(
        "SELECT t.memory, t.parent, t.group_id, t.lane, g.disposable, top.title, s.isolated,"
        " coalesce(t.checkout, g.checkout) AS checkout"
        " FROM tasks t JOIN groups g ON g.id = t.group_id JOIN groups top ON top.id = t.lane"
        " LEFT JOIN subtasks s ON s.id = t.id WHERE t.id = ?",
        (task,),
    )
    if not row:
        raise NotFound(f"There is no task {task}.")
    return Circumstances(
        *(task, row["group_id"], row["lane"], row["title"]),
        checkout=row["checkout"] and roster.CHECKOUT.validate_json(row["checkout"]),
        asked=audiences.ACCESS.validate_json(row["memory"]) if row["memory"] else MemoryAccess(),
        lasting=not row["disposable"],
        isolated=bool(row["isolated"]),
        parent=row["parent"] and await circumstances(db, row["parent"]),
    )


async def recount(db: Reader, task: int) -> Recount:
    found = await circumstances(db, task)
    [row] = await db.all(
        "SELECT t.*, coalesce(m.text, t.summary) AS request FROM tasks t"
        " LEFT JOIN messages m ON m.id = t.message WHERE t.id = ?",
        (task,),
    )
    if row["ended_at"] is None:
        raise UserError(f"Task {task} has not ended yet.")
    if row["started_at"] is None or found.parent:
        return Recount(found, row["requester"])
    result = row["result"] or ""
    if row["state"] != TaskState.DONE and result:
        result = f"The task ended as {row['state']}: {result}"
    by_person = is_persons(row["requester"], row["key"], row["owner"], briefed=row["briefed"])
    return Recount(found, row["requester"], row["request"], result, by_person)


def is_persons(requester: str, key: str | None, owner: str | None, *, briefed: bool) -> bool:
    """Other requests may be a template's or a model's. A host vouches for its people itself."""
    return requester == PERSON and not (briefed or owner or (key or "").startswith(NEXT_TASK))


async def task_of(db: Reader, group: str, agent: str) -> int | None:
    """The task in the agent's hand. For a message, the group's last task."""
    run = (await roster.live_runs(db, agent)).get(agent)
    # Just after a paste it may not be on record, but it is still the head of the queue.
    pasted = run.paste.delivery if run and run.paste else None
    if (work := await backlog.next_work(db, agent, only=pasted)) and work.task:
        return work.task
    [[task]] = await db.all(
        "SELECT coalesce(max(id) FILTER (WHERE started_at), min(id)) FROM tasks WHERE group_id = ?",
        (group,),
    )
    return int(task) if task else None
