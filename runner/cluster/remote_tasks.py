"""The hub's copy of the tasks that run elsewhere, and of the keys that they were submitted with."""

import hashlib

from pydantic import TypeAdapter

from crewline.runner.limits.retention import KEPT_TASKS
from crewline.runner.pruning import prune
from crewline.runner.storage import Database, Reader, Transaction
from crewline.runner.tasks import listing
from crewline.runner.tasks.commands import ListTasks
from crewline.runner.values import Task

_TASK = TypeAdapter(Task)
# As on the runner, but a subtask need not outlast its root here.
_OLD = f"""
    SELECT id FROM (
        SELECT id, group_id, parent, ended_at,
            row_number() OVER (PARTITION BY group_id ORDER BY id DESC) AS place
        FROM remote_tasks
    ) WHERE ended_at < :before AND (place > {KEPT_TASKS} OR parent NOT NULL OR group_id IN (
        SELECT group_id FROM placements WHERE json_extract(CAST(view AS TEXT), '$.is_over')
    ))
"""


async def claim(tx: Transaction, key: str, group: str) -> None:
    await tx.run(
        "INSERT INTO remote_keys (key, group_id) VALUES (?1, ?2)"
        " ON CONFLICT DO UPDATE SET group_id = ?2 WHERE task IS NULL",
        (key, group),
    )


async def entrust(tx: Transaction, group: str, owner: str, data: str) -> None:
    """A group's view shows its subtasks without their data."""
    rows = [(_digest(owner, each), group) for each in (data, "")]
    await tx.run_many("INSERT OR IGNORE INTO entrusted VALUES (?, ?)", rows)


async def entrusted_to(db: Reader, owner: str, data: str) -> list[str]:
    """The groups that the hub has given a task with this owner and data."""
    rows = await db.all("SELECT group_id FROM entrusted WHERE digest = ?", (_digest(owner, data),))
    return [group for [group] in rows]


def _digest(owner: str, data: str) -> bytes:
    return hashlib.sha256(ascii((owner, data)).encode()).digest()


async def note_key(tx: Transaction, key: str, task: Task) -> None:
    await tx.run("REPLACE INTO remote_keys VALUES (?, ?, ?)", (key, task.group, task.id))


async def put(tx: Transaction, task: Task) -> None:
    if task.key:
        await note_key(tx, task.key, task)
    await tx.run(
        "REPLACE INTO remote_tasks"
        " VALUES (:id, :group, :parent, :owner, :created_at, :ended_at, :task)",
        vars(task) | {"task": _TASK.dump_json(task)},
    )


async def get(db: Reader, id: int) -> Task | None:
    row = await db.one("SELECT task FROM remote_tasks WHERE id = ?", (id,))
    return _TASK.validate_json(row["task"]) if row else None


async def open_in(db: Reader, group: str) -> list[Task]:
    rows = await db.all(
        "SELECT task FROM remote_tasks WHERE group_id = ? AND ended_at IS NULL", (group,)
    )
    return [_TASK.validate_json(task) for [task] in rows]


async def with_key(db: Reader, key: str) -> Task | None:
    row = await db.one(
        "SELECT t.task FROM remote_keys k JOIN remote_tasks t ON t.id = k.task WHERE key = ?",
        (key,),
    )
    return _TASK.validate_json(row["task"]) if row else None


async def newest(db: Reader, asked: ListTasks, until: float | None) -> list[Task]:
    """`until` stands for `asked.before`, since the ids of two machines are in no order."""
    page = None if until is None else "created_at < :until"
    where = listing.conditions(asked, "remote_tasks", page)
    rows = await db.all(
        f"SELECT task FROM remote_tasks WHERE {where} ORDER BY created_at DESC LIMIT :limit",
        vars(asked) | {"until": until},
    )
    return [_TASK.validate_json(task) for [task] in rows]


async def forget(db: Database, before: float) -> None:
    deletes = (
        "DELETE FROM remote_keys WHERE task IN {keys}",
        "DELETE FROM remote_tasks WHERE id IN {keys}",
    )
    await prune(db, _OLD, {"before": before}, deletes)
