"""The subtasks table. A subtask's state and result are those of its task."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import TypeAdapter

from crewline.runner.errors import NotFound
from crewline.runner.places import Places
from crewline.runner.storage import Reader, Row, Schema, is_row_id
from crewline.runner.subtasks.values import Evidence, Subtask
from crewline.runner.tasks import ledger
from crewline.runner.values import Group, Task

SCHEMA = Schema(
    "subtasks",
    [
        """
        CREATE TABLE subtasks (
            id INTEGER PRIMARY KEY REFERENCES tasks,
            role TEXT,
            isolated INTEGER NOT NULL,
            digest TEXT,                         -- of the request, if it came with no key
            start TEXT,                          -- the commit that it got from its parent
            shared TEXT,                         -- the last one that the parent has as well
            conclusion TEXT,                     -- from `CompleteSubtask`
            gave_up INTEGER NOT NULL DEFAULT 0,
            evidence TEXT NOT NULL DEFAULT '[]',
            sources TEXT NOT NULL DEFAULT '[]',  -- where the evidence lay in its workspace
            saved INTEGER NOT NULL DEFAULT 0,
            commits TEXT,
            problem TEXT,
            cleared INTEGER NOT NULL DEFAULT 0,  -- Nothing is left to do about its workspace.
            owed INTEGER NOT NULL DEFAULT 1,     -- Its parent has yet to be given the outcome.
            awaited TEXT DEFAULT 'all'           -- `all`, `any`, or NULL if it wakes nobody
        );
        CREATE INDEX uncleared_subtasks ON subtasks (id) WHERE NOT cleared;
        """
    ],
)

EVIDENCE = TypeAdapter(tuple[Evidence, ...])
ROWS = "SELECT * FROM subtasks JOIN tasks USING (id)"


async def row_of(db: Reader, subtask: int) -> Row:
    if row := is_row_id(subtask) and await db.one(f"{ROWS} WHERE id = ?", (subtask,)):
        return row
    raise NotFound(f"There is no subtask {subtask}.")


async def children(db: Reader, parent: int) -> list[Row]:
    return await db.all(f"{ROWS} WHERE parent = ? ORDER BY id", (parent,))


async def ancestors(db: Reader, task: int) -> list[Row]:
    """The tasks above it, nearest first."""
    return await db.all(
        "WITH RECURSIVE above(id) AS (SELECT parent FROM tasks WHERE id = ?"
        " UNION ALL SELECT parent FROM tasks JOIN above USING (id))"
        " SELECT tasks.* FROM above CROSS JOIN tasks USING (id) ORDER BY id DESC",
        (task,),
    )


async def with_subtasks(db: Reader, groups: Sequence[Group]) -> tuple[Group, ...]:
    async def below(group: Group) -> tuple[Task, ...]:
        rows = await db.all(
            "SELECT s.* FROM tasks t JOIN tasks s ON s.root = t.id"
            " WHERE t.group_id = ? AND t.ended_at IS NULL ORDER BY s.id",
            (group.id,),
        )
        return tuple(replace(ledger.task_from(row), result=None, data="") for row in rows)

    return tuple([replace(g, subtasks=await below(g)) if g.open_tasks else g for g in groups])


def evidence_folder(places: Places, row: Row) -> Path:
    return places.outputs / str(row["group_id"]) / "evidence"


def subtask_from(row: Row) -> Subtask:
    return Subtask(
        task=ledger.task_from(row),
        role=row["role"],
        is_ready=bool(row["saved"]),
        evidence=EVIDENCE.validate_json(row["evidence"]),
        commits=row["commits"],
        problem=row["problem"],
    )
