"""Groups and agents as the surfaces show them."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import fields
from operator import itemgetter

from pydantic import TypeAdapter

from crewline.runner.messages.deliveries import OPEN
from crewline.runner.names import branch_of
from crewline.runner.pool import roster
from crewline.runner.pool.records import Wanted
from crewline.runner.storage import Reader, Row
from crewline.runner.tasks import ledger
from crewline.runner.values import (
    Activity,
    Agent,
    AgentDetail,
    Group,
    Progress,
    Recovery,
    Role,
    Task,
    Transition,
    Usage,
)

ROLE = TypeAdapter(Role)
PROGRESS = TypeAdapter(Progress)
_usage_in = itemgetter(*(field.name for field in fields(Usage)))
_NAMED = "(SELECT value FROM json_each(?))"
_AGENTS = f"SELECT * FROM agents WHERE group_id IN {_NAMED} AND NOT removed ORDER BY position"
_OPEN_AND_LAST_TASKS = """
    SELECT t.* FROM json_each(?1) g CROSS JOIN tasks t
    ON t.group_id = g.value AND t.ended_at IS NULL
    UNION ALL SELECT t.* FROM json_each(?1) g CROSS JOIN tasks t ON t.id = (
        SELECT id FROM tasks WHERE group_id = g.value AND ended_at IS NOT NULL
        ORDER BY ended_at DESC LIMIT 1
    )
"""
# An agent that `_attention` may have a word for must not pass as quiet.
_QUIET_THREADS = """
    SELECT g.id FROM json_each(?) CROSS JOIN groups g ON g.id = value
    WHERE NOT (declared OR disposable OR paused)
    AND NOT EXISTS (SELECT 1 FROM tasks WHERE group_id = g.id AND ended_at IS NULL)
    AND NOT EXISTS (
        SELECT 1 FROM agents WHERE group_id = g.id AND (
            running OR activity IN ('stuck', 'crashed') OR hold NOT NULL OR trouble NOT NULL
            OR json_extract(CAST(progress AS TEXT), '$.blocker') NOT NULL
        )
    ) ORDER BY key
"""


async def quiet_threads(db: Reader, ids: Sequence[str]) -> list[str]:
    """Of these groups, the threads' that have no work and want no attention, in that order."""
    return [row["id"] for row in await db.all(_QUIET_THREADS, (json.dumps(ids),))]


async def group(db: Reader, group_id: str) -> Group:
    [found] = await _from_rows(db, [await roster.group_row(db, group_id)])
    return found


async def groups(db: Reader, ids: Sequence[str]) -> list[Group]:
    """In that order, and in three statements however many they are."""
    rows = await db.all(
        "SELECT g.* FROM json_each(?) CROSS JOIN groups g ON g.id = value ORDER BY key",
        (json.dumps(ids),),
    )
    return await _from_rows(db, rows)


async def _from_rows(db: Reader, rows: Sequence[Row]) -> list[Group]:
    ids = (json.dumps([row["id"] for row in rows]),)
    agents, tasks = defaultdict[str, list[Agent]](list), defaultdict[str, list[Task]](list)
    for row in await db.all(_AGENTS, ids):
        agents[row["group_id"]].append(agent_from(row))
    for row in await db.all(_OPEN_AND_LAST_TASKS, ids):
        tasks[row["group_id"]].append(ledger.task_from(row))
    return [_group_from(row, agents[row["id"]], tasks[row["id"]]) for row in rows]


def _group_from(row: Row, agents: Sequence[Agent], tasks: Sequence[Task]) -> Group:
    open_tasks = (task for task in tasks if task.ended_at is None)
    # What ended in an earlier stay on this machine may not be the last.
    ended = (task for task in tasks if task.ended_at is not None)
    return Group(
        id=row["id"],
        title=row["title"],
        agents=tuple(agents),
        open_tasks=tuple(sorted(open_tasks, key=lambda task: (task.waiting, task.id))),
        last_task=next((task for task in ended if (task.ended_at or 0) >= row["landed_at"]), None),
        paused=bool(row["paused"]),
        standing=bool(row["declared"]),
        has_clone=row["checkout"] is not None,
        branch=branch_of(row["id"]) if row["checkout"] else None,
        parent=row["parent"],
        top=row["top"],
        disposable=bool(row["disposable"]),
    )


async def agent(db: Reader, agent_id: str) -> Agent:
    [row] = await db.all("SELECT * FROM agents WHERE id = ?", (agent_id,))
    return agent_from(row)


async def agent_detail(db: Reader, agent_id: str) -> AgentDetail:
    [[waiting]] = await db.all(
        # SQLite uses the index of open deliveries only if its condition is spelled out.
        f"SELECT count(*) FROM deliveries WHERE agent = ? AND {OPEN} AND state = 'queued'",
        (agent_id,),
    )
    rows = await db.all(
        "SELECT at, activity, reason FROM transitions WHERE agent = ? ORDER BY number", (agent_id,)
    )
    transitions = tuple(Transition(at, Activity(activity), why) for at, activity, why in rows)
    return AgentDetail(await agent(db, agent_id), waiting, transitions)


def agent_from(row: Row) -> Agent:
    session = row["session"] and roster.SESSION.validate_json(row["session"])
    progress = row["progress"] and PROGRESS.validate_json(row["progress"])
    return Agent(
        id=row["id"],
        group=row["group_id"],
        name=row["name"],
        integration=row["integration"],
        activity=Activity(row["activity"]),
        reason=row["reason"],
        since=row["since"],
        generation=row["generation"],
        session=session.id if session else None,
        role=row["role"] and ROLE.validate_json(row["role"]),
        running=bool(row["running"]),
        exit_status=row["exit_status"],
        progress=progress,
        usage=Usage(*_usage_in(row)),
        attention=_attention(row, progress),
        recovery=_recovery(row),
    )


def _recovery(row: Row) -> Recovery | None:
    if row["wanted"] == Wanted.GIVEN_UP:
        return "failed"
    if not row["crashes"] or row["wanted"] == Wanted.STOPPED or row["hold"]:
        return None
    if row["activity"] in (Activity.STARTING, Activity.CRASHED):
        return "restarting"
    return "recovered" if row["running"] else None


def _attention(row: Row, progress: Progress | None) -> str | None:
    activity = Activity(row["activity"])
    if activity in (Activity.STUCK, Activity.CRASHED) or row["hold"]:
        return str(row["reason"] or activity)
    if activity is Activity.WAITING and row["running"]:
        return f"asks at its terminal: {row['reason']}"
    if row["trouble"]:
        return str(row["trouble"])
    if progress and progress.blocker:
        return f"blocked: {progress.blocker}"
    if row["running"] and row["outdated"]:
        return "its settings have changed: stop and start it to apply them"
    return None
