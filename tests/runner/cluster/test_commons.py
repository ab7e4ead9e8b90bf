"""Memory, budgets, hosts and pauses across machines. No test here opens a connection to a host."""

import asyncio
import json
from dataclasses import replace

import pytest

from crewline.runner.cluster.commons import budgets
from crewline.runner.cluster.commons.borrowing import GetNotes
from crewline.runner.cluster.directory import Misplaced
from crewline.runner.commands import OpenGroup
from crewline.runner.decisions.commands import Allow, Deny, ListDecisions
from crewline.runner.events import FOR_THE_HUB, TaskEnded, TaskRecounted
from crewline.runner.hosts import Address
from crewline.runner.machines import ListRunners
from crewline.runner.memory.commands import AddMemory, GetTaskMemory, SearchMemory
from crewline.runner.memory.learning_commands import OWNER, GetRebuilding, RebuildMemory
from crewline.runner.memory.values import Circumstances, Recount, Want
from crewline.runner.network import petitions
from crewline.runner.network.commands import ListHosts, RevokeHost
from crewline.runner.network.visitors import Visitor
from crewline.runner.pausing.commands import ListPauses, PauseAll, ResumeAll
from crewline.runner.sandbox.wire import Refusal
from crewline.runner.spending.commands import CheckHeadroom, ListSpending
from crewline.runner.tasks.commands import ListTasks
from crewline.runner.values import Checkout, MemoryAccess
from tests.support.waiting import eventually

CODE = Checkout("7", "main", name="acme/repo")


@pytest.fixture
async def pool(unopened_cluster, monkeypatch):
    """The role `far` runs on `two`, and all else on `one`."""
    monkeypatch.setattr(budgets, "PACE_SECONDS", 0.02)
    monkeypatch.setattr(petitions, "GATHER_SECONDS", 0)
    unopened_cluster.settings["roles"] = {"far": {"runs_on": ["far"]}}
    await unopened_cluster.open()
    await unopened_cluster.join("one")
    await unopened_cluster.do(OpenGroup("g", "A group"))
    return unopened_cluster


async def with_two(pool):
    await pool.join("two", labels=["far"])
    await pool.do(OpenGroup("h", "Another", "far"))
    return pool.machines["one"], pool.machines["two"]


async def asked(pool):
    [decision] = await eventually(lambda: pool.do(ListDecisions()))
    return decision


async def evidence(pool):
    rows = await pool.db.all("SELECT audience, said, context FROM memory_evidence ORDER BY id")
    return [tuple(row) for row in rows]


async def test_memory_stays_on_the_hub_and_serves_only_what_the_hub_gave(pool):
    one = pool.machines["one"]
    note = await pool.do(AddMemory("shared", "Zebras are striped."))
    secret = await pool.do(AddMemory("repository:7", "Zebras guard the password hunter2."))

    request = 'Count the zebras.\ncall: memory_search {"query": "zebras"}\nprompt:'
    first = await pool.outcome(await pool.submit(request))
    memory = await pool.do(GetTaskMemory(first.id))
    [given] = memory.injections
    assert (given.received, memory.read, memory.write) == (True, ("group:g", "shared"), "group:g")
    assert json.dumps(given.text)[1:-1] in first.result
    assert f'"id":"{note.id}"' in first.result
    assert secret.id not in first.result

    claims = Circumstances(first.id, "g", "g", "", CODE, MemoryAccess(("repository:7",), "team"))
    want = Want(claims, "agent", "session", "tag", "zebras", "")
    assert await one.runner.link.call(GetNotes(want)) is None
    with pytest.raises(Misplaced):
        await one.runner.link.call(GetNotes(replace(want, circumstances=replace(claims, top="h"))))

    second = await pool.submit("We never mock the database.")
    await pool.outcome(second)
    waiting = await pool.submit("sleep: 100", owner="absent")
    await pool.do(AddMemory("shared", "Paint zebras with a roller."))
    await pool.close()
    await eventually(lambda: not one.runner.link.present)
    # With the hub away, a task goes on without notes. Its words did not come through the hub.
    assert "[note" not in await one.ask("We always paint zebras.\nprompt:")
    async with one.db.write() as tx:
        again = one.seen(TaskRecounted)[0]
        unended = Recount(replace(claims, task=waiting.id, asked=MemoryAccess()), "operator", "x")
        await one.runner.parts.journal.append(tx, again, TaskRecounted("g", unended))
    await pool.open()
    await pool.until_ready("one")
    await one.runner.relay.flush()
    assert await evidence(pool) == [
        ("group:g", request, ""),
        ("group:g", "We never mock the database.", ""),
        ("group:g", "", "We always paint zebras.\nprompt:"),
    ]
    await eventually(lambda: len(pool.seen(TaskEnded)) == 3)
    assert not pool.seen(FOR_THE_HUB)
    assert await pool.runner.parts.records.busy_groups() == {"g"}

    await pool.do(RebuildMemory(second.id))

    async def learnt():
        return not (await pool.do(GetRebuilding())).left

    await eventually(learnt, timeout=60)
    assert [hit.audience for hit in await pool.do(SearchMemory("mock"))] == ["group:g"]
    assert {task.id < first.id for task in await pool.do(ListTasks(owner=OWNER))} == {True}
    for table in ("memory_accounts", "memory_evidence", "memory_injections"):
        assert not await one.db.all(f"SELECT 1 FROM {table}")
    await one.close()
    await pool.until_away("one")
    assert await pool.do(GetTaskMemory(first.id)) == memory


async def test_the_days_budget_counts_every_machine(pool):
    one, two = await with_two(pool)
    pool.settings["budgets"] = {"day": {"tokens": 100}}
    await pool.reconfigure()
    assert await pool.do(CheckHeadroom()) is None
    await pool.ask("first")
    assert "nearly" in await eventually(lambda: two.do(CheckHeadroom()))
    assert "nearly" in await pool.do(CheckHeadroom("h"))

    task = await pool.submit("second", group="h")
    stop = await asked(pool)
    assert "The budget is 100 tokens, and 110 went" in stop.text
    await pool.do(PauseAll())  # So that nothing is spent before the allowance is seen.
    await pool.do(Allow(stop.number))

    async def has_room():
        [row] = await one.db.all("SELECT allowed_tokens FROM spending WHERE scope = 'day'")
        return row[0] == 110

    await eventually(has_room)
    await pool.do(ResumeAll())
    assert (await pool.outcome(task)).state == "done"

    async def counted_once():
        [today] = await pool.do(ListSpending(1))
        return sum(role.tokens for role in today.roles) == 220

    await eventually(counted_once)
    await eventually(lambda: one.do(CheckHeadroom()))
    await budgets.carry_thread_spending(pool.runner, "g", pool.runner.peers["two"])
    threads = await two.db.all("SELECT name, tokens FROM spending WHERE scope = 'thread'")
    assert sorted(map(tuple, threads)) == [("g", 110), ("h", 110)]

    await pool.close()
    await one.reopen()
    assert "nearly" in await one.do(CheckHeadroom()), "it goes by what it last knew"


def reach(machine, group, host, checkout=None):
    """As the proxy asks before it dials."""
    gate = machine.runner.parts.launcher.guard.gate(Visitor("check", group, checkout=checkout))
    return asyncio.create_task(gate.admit(Address.of(f"https://{host}")))


def rules(machine):
    return {(key, rule.host) for key, rule in machine.runner.parts.launcher.guard.grants.by_key()}


async def test_hosts_and_pauses_hold_everywhere_and_a_runners_own_do_not(pool):
    one, two = await with_two(pool)
    await pool.submit("never runs", checkout=CODE, owner="absent")
    for host, choice in [("all.test", "everywhere"), ("repo.test", "always")]:
        reaching = reach(one, "g", host, CODE)
        await pool.do(Allow((await asked(pool)).number, **{choice: True}))
        await reaching
    reaching = reach(one, "g", "denied.test")
    await pool.do(Deny((await asked(pool)).number, "Not that"))
    with pytest.raises(Refusal, match="has denied"):
        await reaching
    await pool.runner.peers["one"].brief()
    reaching = reach(one, "g", "own.test")
    await one.do(Allow((await asked(pool)).number, everywhere=True))  # Not through the hub.
    await reaching
    await one.runner.relay.flush()
    assert {(rule.host, rule.where) for rule in await pool.do(ListHosts())} == {
        ("all.test", "everywhere"),
        ("repo.test", "acme/repo"),
        ("denied.test", "group g"),
    }
    await eventually(lambda: rules(two) == {("", "all.test")})
    await pool.submit("never runs", group="h", checkout=CODE, owner="absent")
    assert rules(two) == {("", "all.test"), ("repository 7", "repo.test")}

    await two.close()
    await pool.until_away("two")
    await pool.do(RevokeHost("all.test"))
    assert rules(one) == {("repository 7", "repo.test"), ("group g", "denied.test")}
    await pool.do(PauseAll("Audit"))
    assert [pause.reason for pause in await one.do(ListPauses())] == ["Audit"]
    await two.open()
    await pool.until_ready("two")
    assert "paused" in await pool.do(CheckHeadroom("h"))
    assert rules(two) == {("repository 7", "repo.test")}

    await one.do(PauseAll("Its fan has failed.", "fan"))

    async def is_reported():
        return len(await pool.do(ListPauses())) == 2

    await eventually(is_reported)
    [left] = await pool.do(ResumeAll())
    assert (left.runner, left.reason) == ("one", "Its fan has failed.")
    assert [each.name for each in await pool.do(ListRunners()) if each.paused] == ["one"]
    assert await two.do(ListPauses()) == ()
    assert await pool.do(CheckHeadroom()) is None
    assert "On `one`" in await pool.do(CheckHeadroom("g"))
