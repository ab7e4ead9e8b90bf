"""Work is counted here, in statements and in SQLite's steps, and never timed."""

import asyncio
import sqlite3
from contextlib import closing
from difflib import SequenceMatcher

import pytest

from crewline.runner.commands import GetGroup, ListGroups, OpenGroup
from crewline.runner.decisions.commands import ListDecisions
from crewline.runner.errors import NotFound
from crewline.runner.jobs.commands import ListJobs


async def work_of(pool, command):
    """Its statements, and the steps that they take."""
    statements, steps, read = [], [], pool.db.all

    async def noted(sql, values=()):
        if asyncio.current_task() is asking:
            statements.append((sql, values))
        return await read(sql, values)

    asking, pool.db.all = asyncio.current_task(), noted
    await pool.do(command)
    del pool.db.all
    with closing(sqlite3.connect(pool.places.database)) as db:
        db.execute("SELECT 1 FROM groups")  # Reading the schema takes steps too.
        db.set_progress_handler(lambda: steps.append(1), 1)
        for sql, values in statements:
            db.execute(sql, values).fetchall()
    assert statements
    return len(statements), len(steps)


async def add_history(pool, numbers):
    for number in numbers:
        await pool.do(OpenGroup(f"widgets-{number}", "A thread"))
    async with pool.db.write() as tx:
        for _ in range(10):
            await tx.run(
                "INSERT INTO decisions (group_id, agent, kind, tool, text, options, created_at,"
                " state) SELECT group_id, id, 'question', '', '', '[]', 1, 'denied' FROM agents"
            )
            await tx.run(
                "INSERT INTO jobs (group_id, agent, command, state, started_at, ended_at, owed)"
                " SELECT group_id, id, 'true', 'exited', 1, 2, 0 FROM agents"
                " WHERE group_id IN (SELECT 'widgets-' || value FROM json_each(?))",
                (str(list(numbers)),),
            )


async def test_lists_take_no_more_work_in_a_home_with_a_long_past(pool, monkeypatch):
    flat = (ListDecisions(), ListJobs(), ListJobs("widgets-1"), GetGroup("widgets-1"))
    await add_history(pool, range(6))
    usual = [await work_of(pool, command) for command in flat]
    statements, _ = await work_of(pool, ListGroups())
    await add_history(pool, range(6, 80))
    assert [await work_of(pool, command) for command in flat] == usual
    assert (await work_of(pool, ListGroups()))[0] == statements
    assert [each.id for each in await pool.do(ListGroups())] == [f"widgets-{n}" for n in range(80)]

    compared, ratio = [], SequenceMatcher.ratio
    monkeypatch.setattr(SequenceMatcher, "ratio", lambda self: compared.append(1) or ratio(self))
    with pytest.raises(NotFound, match="Did you mean `widgets-77`"):
        await pool.do(GetGroup("widgts-77"))
    assert len(compared) <= 2 * 50  # difflib asks twice for each.
