"""Deleting old rows a few at a time, so that no other writer waits long."""

import json
from collections.abc import Sequence

from crewline.runner.storage import Database, Values

_AT_ONCE = 100


async def prune(db: Database, select: str, values: Values, deletes: Sequence[str]) -> int:
    """`select` finds keys, off the event loop. In each of `deletes`, `{keys}` is a batch."""
    keys = [row[0] for row in await db.all(select, values)]
    for start in range(0, len(keys), _AT_ONCE):
        batch = (json.dumps(keys[start : start + _AT_ONCE]),)
        async with db.write() as tx:
            for delete in deletes:
                await tx.run(delete.format(keys="(SELECT value FROM json_each(?1))"), batch)
    return len(keys)


async def all_tasks(db: Database) -> str:
    """SQL for a table of `id`, `group_id` and `ended_at`. A hub's has its runners' tasks too."""
    if not await has_table(db, "remote_tasks"):
        return "tasks"
    columns = "SELECT id, group_id, ended_at"
    return f"({columns} FROM tasks UNION ALL {columns} FROM remote_tasks)"


async def all_groups(db: Database) -> str:
    """SQL for the ids of the groups that there are. A hub's has its runners' too."""
    placed = " UNION SELECT group_id FROM placements" if await has_table(db, "placements") else ""
    return f"(SELECT id FROM groups{placed})"


async def has_table(db: Database, name: str) -> bool:
    return bool(await db.one("SELECT 1 FROM sqlite_master WHERE name = ?", (name,)))
