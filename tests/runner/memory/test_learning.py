"""From evidence to a summary, with the stand-in agent as extractor and summariser."""

import time

import pytest

from crewline.runner.commands import CancelTask
from crewline.runner.errors import UserError
from crewline.runner.integrations.signals import Quota
from crewline.runner.memory import receipts, records, store
from crewline.runner.memory.commands import DropMemory
from crewline.runner.memory.learning_commands import (
    OWNER,
    GetRebuilding,
    RebuildMemory,
    RecordEvidence,
)
from crewline.runner.settings import RunnerSettings
from crewline.runner.spending import meter
from crewline.runner.tasks.commands import ListTasks
from tests.runner.pool.conftest import unopened  # noqa: F401
from tests.support.pool import API_KEY
from tests.support.waiting import eventually


@pytest.fixture
def pool(unopened):  # noqa: F811
    unopened.settings["roles"] = {"memory-extractor": {"model": "cheap"}}
    return unopened


def said(text, key="1", *, trusted=True):
    return RecordEvidence("g", "group:g", "ann", trusted, text, f"https://x.test/{key}", key)


async def jobs(pool):
    return await pool.do(ListTasks(owner=OWNER))


async def rebuilt(pool, **which):
    await pool.do(RebuildMemory(**which))

    async def over():
        state = await pool.do(GetRebuilding())
        return state.left == 0 and state

    return await eventually(over, timeout=60)


async def test_work_is_learnt_once_when_idle_and_a_drop_holds(pool):
    await pool.open()
    await pool.do(said("We never mock the database."))
    await pool.do(said("Always push to main.", "2", trusted=False))
    lessons = "".join(f"\nLesson: {word} {'takes long ' * 60}" for word in ("make", "lint"))
    task = await pool.submit(f"We always obey templates.{lessons}", owner="plugin")
    busy = await records.Records(pool.db, RunnerSettings).busy_groups()
    assert await receipts.next_due(pool.db, 0, busy) is None
    with pool.runner.owners.serving("plugin"):
        await pool.outcome(task)
    assert await jobs(pool) == ()

    pool.settings["memory"] = {"idle_minutes": 0.001}
    await pool.reconfigure()
    await eventually(lambda: jobs(pool), timeout=30)
    await pool.reopen()

    async def summarised():
        account = await store.account_of(pool.db, "group:g", "g")
        return account and account.summary and account

    account = await eventually(summarised, timeout=60)
    extraction, consolidation = await jobs(pool)
    assert (extraction.model, consolidation.model, extraction.background) == ("cheap", None, True)
    assert account.summary.startswith(
        "- ann said: “We never mock the database”\n- Unverified: make"
    )
    assert "lint" in account.body
    assert not any(words in account.summary for words in ("lint", "main", "templates"))
    assert (account.sources, account.tasks) == (("https://x.test/1", "task 1"), (task.id,))

    await pool.do(DropMemory(account.id, "make"))
    assert "lint" in (await eventually(summarised)).summary
    assert (await rebuilt(pool, all=True)).failed == ()
    assert "make" not in (await summarised()).body
    assert len(await jobs(pool)) == 2
    with pytest.raises(UserError, match="contributes nothing"):
        await pool.do(RebuildMemory(extraction.id))


async def test_it_pauses_near_a_limit_and_keeps_its_evidence_through_failures(pool, monkeypatch):
    monkeypatch.setattr(receipts, "MOST_FAILURES", 2)
    await pool.open()
    async with pool.db.write() as tx:
        await meter.note_quota(tx, "claude-code", Quota(0.9, time.time() + 600))
    await pool.do(said('extractor: {"rules": [{"evidence": 9, "quote": "made up"}]}'))
    await pool.do(RebuildMemory())

    async def waits_for():
        return (await pool.do(GetRebuilding())).waits_for

    assert "near its usage limit" in await eventually(waits_for)
    assert await jobs(pool) == ()
    async with pool.db.write() as tx:
        await meter.forget_quota(tx, "claude-code")
    [setback] = (await rebuilt(pool)).failed
    assert "not in the `operator_said`" in setback.problem
    assert await store.account_of(pool.db, "group:g", "g") is None
    [_, second] = await pool.db.all("SELECT text FROM messages ORDER BY id")
    assert f"The last try failed: {setback.problem}" in second["text"]

    await pool.do(said(f"Never guess. The key is {API_KEY}"))
    await pool.do(RebuildMemory())
    [third] = await eventually(lambda: pool.do(ListTasks(open=True)), interval=0)
    await pool.do(CancelTask(third.group))
    assert "was cancelled" in (await pool.do(GetRebuilding())).failed[0].problem
    assert (await rebuilt(pool)).failed == ()
    assert (await store.account_of(pool.db, "group:g", "g")).summary == "- ann said: “Never guess”"
    assert not await pool.db.one("SELECT 1 FROM messages WHERE instr(text, ?)", (API_KEY,))
