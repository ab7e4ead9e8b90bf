"""A runner's events reach the hub once, whoever is away, and only if they are its own."""

import asyncio
import math
import sys
from dataclasses import replace

import pytest

from crewline.runner import journal, restoring
from crewline.runner.absence import waiting_for_runners
from crewline.runner.cluster.directory import ID_RANGE
from crewline.runner.cluster.reports import MOST_EVENTS, Entry, Report, View
from crewline.runner.commands import GetGroup, OpenGroup, ReportProgress, SubmitTask
from crewline.runner.errors import NotFound, TooLarge, Unreachable
from crewline.runner.events import GroupChanged, GroupMoved, PauseChanged, TaskEnded, TaskStarted
from crewline.runner.pruning import all_tasks
from crewline.runner.tasks.commands import FindTask, GetTask
from tests.support.waiting import eventually


def waits_for(name):
    return f"run: until [ -e {name} ]; do sleep 0.02; done"


def ended(pool):
    return [event.task.id for event in pool.seen(TaskEnded)]


async def test_either_machine_may_go_away_and_nothing_is_lost_or_told_twice(unopened_cluster):
    hub = unopened_cluster
    hub.settings["memory"] = {"enabled": False}
    await hub.open()
    one = await hub.join("one")
    workspace = one.places.workspaces / "g"
    first = await hub.submit(waits_for("go"), key="first")
    await hub.event(TaskStarted)
    assert hub.runner.at_work() == 1

    await hub.close()
    (workspace / "go").touch()
    await one.outcome(first)
    await one.do(ReportProgress(first.agent, "So that the task's end is not the newest event."))
    await one.runner.forget(math.inf, sys.maxsize)
    await hub.open()
    done = await hub.outcome(first, timeout=60)
    assert done.state == "done"

    await hub.until_ready("one")
    await one.close()
    await hub.until_away("one")
    await hub.reopen()
    assert (await hub.do(GetGroup("g"))).last_task == await hub.do(GetTask(first.id)) == done
    assert await hub.do(SubmitTask("g", "again", "operator", key="first")) == done
    assert (await hub.agent(done.agent)).id == done.agent
    for command in (SubmitTask("g", "two", "operator"), OpenGroup("new", "")):
        with pytest.raises(Unreachable, match="`one`"):
            await hub.do(command)
    with waiting_for_runners():
        waiting = asyncio.create_task(hub.submit(waits_for("on"), key="second"))
    await one.open()
    second = await asyncio.wait_for(waiting, 60)
    assert second.id == first.id + 1

    # What came after a backup was published by the hub that has been lost.
    await eventually(lambda: len(hub.seen(TaskStarted)) == 2, timeout=60)
    await hub.runner.remove("one")
    async with hub.db.write() as tx:
        await tx.run(*restoring.CLOSING["cluster"])
    await hub.close()
    (workspace / "on").touch()
    await one.outcome(second)
    await hub.open()
    await hub.until_ready("one")
    third = await hub.outcome(await hub.submit("three"))
    assert (await hub.do(FindTask("second"))).state == "done"
    assert ended(hub) == [first.id, third.id]
    counted = await hub.db.all(f"SELECT id FROM {await all_tasks(hub.db)} ORDER BY id")
    assert [id for [id] in counted] == [first.id, second.id, third.id]

    async def restore_runner(*statements):
        await hub.runner.remove("one")
        async with one.db.write() as tx:
            for statement in statements:
                await tx.run(statement, {"now": 1})
        await hub.runner.add(hub.broker.link("one"))

    # A restore of the runner closes its tasks with no event, and may lack a whole group.
    fourth = await hub.submit(waits_for("last"))
    await eventually(lambda: hub.seen(TaskStarted)[-1].task.id == fourth.id, timeout=60)
    await restore_runner(*restoring.CLOSING["tasks"])
    assert (await hub.outcome(fourth, timeout=60)).cause == "forgotten"
    (workspace / "last").touch()
    await restore_runner("UPDATE groups SET removed = 1", "UPDATE agents SET removed = 1")
    await eventually(lambda: hub.seen(GroupMoved), timeout=60)
    assert "You said: three" in (await hub.outcome(await hub.submit("prompt:"), timeout=60)).result


async def test_the_hub_leaves_out_what_is_not_a_runners_own(cluster_pool):
    hub, one = cluster_pool, cluster_pool.machines["one"]
    await hub.do(OpenGroup("hubs", "", on_hub=True))
    task = await hub.outcome(await hub.submit("hello", key="mine"))
    group = await hub.do(GetGroup("g"))
    await hub.do(OpenGroup("g", ""))
    member, link = hub.runner.directory.members["one"], one.runner.link

    def entry(number, event):
        kind = type(event).__name__
        return Entry(number, kind, journal.codec(kind).dump_json(event).decode())

    events = [
        GroupChanged("hubs"),
        GroupChanged("unplaced"),
        PauseChanged("", paused=True),
        TaskEnded("g", replace(task, group="hubs")),
        TaskEnded("g", replace(task, id=1)),
        TaskEnded("g", replace(task, key="another-threads")),
        TaskEnded("g", replace(task, key="decision:5")),
        TaskEnded("g", replace(task, id=task.id + 1, key=None, result="Its own.")),
    ]
    lead, bare = group.agents[0], replace(group, agents=(), last_task=None)
    views = [
        replace(bare, id="hubs"),
        replace(bare, id="widgets-7", parent="g", top="g"),
        replace(bare, id=f"sub_{ID_RANGE}_1", parent="hubs", top="hubs"),
        replace(group, title="Changed", agents=(replace(lead, id=(await hub.lead("hubs")).id),)),
    ]

    async def is_taken():
        """The runner's own reports may move the cursor meanwhile."""
        after = member.cursor
        entries = (Entry(after + 1, "Database", "{}"), Entry(after + 2, "TaskEnded", "nonsense"))
        entries += tuple(entry(after + 3 + n, event) for n, event in enumerate(events))
        report = Report(after, after + 1000, entries, tuple(map(View, views)))
        return await link.call(report) == after + 1000 and report

    before = len(hub.seen(GroupChanged))
    report = await eventually(is_taken)
    assert await link.call(report) == report.through  # Again, as if the answer had been lost.
    await hub.do(OpenGroup("last", "", on_hub=True))
    await eventually(lambda: GroupChanged("last") in hub.events)

    assert ended(hub) == [task.id, task.id + 1]
    assert hub.seen(GroupChanged)[before:] == [GroupChanged("last")]
    assert hub.seen(PauseChanged) == []
    assert (await hub.do(GetGroup("g"))).title == group.title
    assert (await hub.do(GetGroup("hubs"))).runner == "hub"
    assert hub.runner.directory.groups_of("one") == ["g"]
    assert await hub.do(FindTask("another-threads")) is None
    with pytest.raises(NotFound):
        await hub.do(GetGroup("widgets-7"))
    with pytest.raises(TooLarge):
        await link.call(replace(report, events=report.events[:1] * (MOST_EVENTS + 1)))
