"""Runners that are lost, drained or revoked, and the groups that leave them."""

import asyncio
import json
from dataclasses import replace
from types import SimpleNamespace

import pytest

from crewline.bot.overview.machines import boxes
from crewline.bot.publish import wording
from crewline.runner.absence import waiting_for_runners
from crewline.runner.cluster.checkpoints.commands import TakeCheckpoint
from crewline.runner.cluster.checkpoints.messages import DropCheckpoint
from crewline.runner.cluster.directory import Misplaced
from crewline.runner.cluster.moving import depot, mover, watch
from crewline.runner.cluster.moving.landing import Landing
from crewline.runner.cluster.moving.luggage import Repacking
from crewline.runner.cluster.moving.messages import Resume
from crewline.runner.cluster.moving.watch import Standing, Watch
from crewline.runner.commands import (
    GetGroup,
    JoinGroup,
    ListGroups,
    OpenGroup,
    StopAgent,
    SubmitTask,
)
from crewline.runner.decisions.commands import Allow, AskConsent, ListDecisions
from crewline.runner.errors import UserError
from crewline.runner.events import DecisionSettled, GroupMoved, TaskEnded, TaskHeld, TaskStarted
from crewline.runner.machines import DrainRunner, EvacuateRunner, ListRunners, ResumeRunner
from crewline.runner.messages.commands import ListMessages, SendMessage
from crewline.runner.pausing.commands import PauseAll
from crewline.runner.subtasks.commands import CreateSubtask
from crewline.runner.tasks.commands import GetTask, RetryTask
from crewline.runner.values import Checkout
from tests.runner.cluster.test_repositories import COMMIT, MAIN, Forge, workspace
from tests.support.waiting import eventually

UNTIL_GO = "run: until [ -e .git/go ]; do sleep 0.05; done"


@pytest.fixture
async def hub(unopened_cluster, short_path, monkeypatch):
    monkeypatch.setattr(mover, "ROUND_SECONDS", 0.1)
    unopened_cluster.settings["memory"] = {"enabled": False}
    unopened_cluster.host = Forge(short_path)
    return unopened_cluster


def outcomes(hub, key):
    return [event.task for event in hub.seen(TaskEnded) if event.task.key == key]


async def outcome(hub, key):
    [task] = await eventually(lambda: outcomes(hub, key), timeout=60)
    return task


async def machine(hub, name):
    return next(each for each in await hub.do(ListRunners()) if each.name == name)


async def becomes(hub, name, condition):
    async def has_become():
        return (await machine(hub, name)).condition == condition

    await eventually(has_become, timeout=60)


async def moved(hub, times, group="g"):
    def moves():
        return [event for event in hub.seen(GroupMoved) if event.group == group][times - 1 :]

    return (await eventually(moves, timeout=60))[0]


async def freeing(machine, group):
    """Lets the days pass for which a clone is kept, and waits for the verdict."""
    async with machine.db.write() as tx:
        await tx.run("UPDATE endings SET ended_at = 1 WHERE group_id = ?", (group,))

    async def is_judged():
        async with machine.db.write() as tx:
            await tx.run("UPDATE agents SET since = 1 WHERE group_id = ?", (group,))
        machine.runner.local._reaper.woken.set()
        return await machine.db.one(
            "SELECT 1 FROM endings WHERE group_id = ? AND freed_at", (group,)
        )

    await eventually(is_judged, timeout=60)


async def test_a_lost_runners_group_goes_on_once_elsewhere_and_may_come_back(hub, monkeypatch):
    hub.settings["roles"] = {"reviewer": {}}
    await hub.open()
    one = await hub.join("one")
    await hub.ask(
        f"The word is quince.\nrun: echo 1 > kept.txt; {COMMIT}; echo 2 > a.txt", checkout=MAIN
    )
    await hub.do(TakeCheckpoint("g"))
    await hub.do(OpenGroup("side", "Beside it", parent="g"))
    helper = await hub.do(JoinGroup("g", "reviewer", key="joined"))
    await hub.do(StopAgent(helper.id))
    await hub.do(SendMessage("g", "For later.", to=(helper.id,)))
    begun = await hub.submit(f"{UNTIL_GO}; cat kept.txt a.txt", key="begun", checkout=MAIN)
    await eventually(lambda: len(hub.seen(TaskStarted)) == 2, timeout=60)
    await hub.submit("queued", key="decision:7")
    asked = await hub.do(AskConsent("g", "Push?", "begun"))
    await hub.join("two")

    await one.close()
    hub.settings["cluster"]["lost_minutes"] = 0.002
    await hub.reconfigure()
    await becomes(hub, "one", "lost")
    assert [box.command for box in boxes(await hub.do(ListRunners()))] == ["runner one evacuate"]
    group = await hub.do(GetGroup("g"))
    assert (group.runner, group.absence) == ("one", "lost")
    with waiting_for_runners():
        waiting = asyncio.create_task(hub.do(SendMessage("side", "Meanwhile.", intent="inform")))

    # The hub dies once the new machine has the work, and before it has heard so.
    call, resumed = hub.runner.peers["two"].call, asyncio.Queue()

    async def dying(command):
        if isinstance(command, Resume):
            resumed.put_nowait(command)
            await asyncio.Future()
        return await call(command)

    monkeypatch.setattr(hub.runner.peers["two"], "call", dying)
    assert (await hub.do(EvacuateRunner("one"))).is_emptied
    command = await asyncio.wait_for(resumed.get(), 60)
    assert not waiting.done()
    waiting.cancel()
    hub.settings["cluster"]["lost_minutes"] = 10
    await hub.close()
    two = hub.machines["two"]
    await Landing(two.runner.local, two.runner.parts.journal.append).resume(command)
    await hub.open()

    news = await moved(hub, 1)
    assert replace(news, files_at=0) == GroupMoved(
        "g", "one", "two", False, True, 0, 2, 1, 1, False
    )
    assert [e.decision.number for e in hub.seen(DecisionSettled)] == [asked.number]
    assert await hub.do(ListDecisions()) == ()
    with pytest.raises(UserError, match="has moved with its group"):
        await hub.do(Allow(asked.number, by="operator"))
    lead, colleague = (await hub.do(GetGroup("g"))).agents
    assert (colleague.name, colleague.role.id) == ("reviewer", "reviewer")
    assert await hub.do(JoinGroup("g", "reviewer", key="joined")) == colleague
    assert (await hub.do(GetGroup("side"))).runner == "two"
    assert (await hub.do(GetGroup("g"))).last_task == group.last_task is not None
    with pytest.raises(UserError, match="stayed behind"):
        await hub.do(RetryTask(group.last_task.id, "operator", "again"))
    [letter] = [each for each in await hub.do(ListMessages("g")) if each.text == "For later."]
    assert [each.agent for each in letter.recipients] == [colleague.id]
    assert (await hub.do(GetTask(begun.id))).agent == lead.id

    # The old machine was only cut off, and has finished the task.
    (workspace(one) / ".git/go").touch()
    await one.open()
    await becomes(hub, "one", "ready")
    await eventually(lambda: not hub.runner.mover.moves.evictions, timeout=60)
    await eventually(lambda: not one.tmux("list-sessions", check=False).count("claude"), timeout=60)
    await freeing(one, "g")
    assert (workspace(one) / "kept.txt").exists()
    assert outcomes(hub, "begun") == []
    with pytest.raises(Misplaced):
        await one.runner.link.call(DropCheckpoint("g"))
    await eventually(lambda: len(hub.seen(TaskStarted)) == 3, timeout=60)

    (workspace(one) / ".git/go").unlink()
    await hub.do(EvacuateRunner("two"))
    assert (await moved(hub, 2)).target == "one"
    await eventually(lambda: len(hub.seen(TaskStarted)) == 4, timeout=60)
    assert (await hub.do(GetGroup("g"))).last_task == group.last_task
    assert not await one.db.all("SELECT * FROM endings")
    (workspace(one) / ".git/go").touch()
    assert "1\n2" in (await outcome(hub, "begun")).result
    last = await outcome(hub, "decision:7")
    assert await hub.do(SubmitTask("g", "queued", "operator", key="decision:7")) == last
    assert (await hub.do(GetTask(begun.id))).state == "done"
    [[past]] = await one.db.all("SELECT past FROM agents WHERE id = ?", (last.agent,))
    assert len(json.loads(past)) == 1
    screen = one.in_pane(await hub.lead(), "capture-pane", "-p", "-S", "-500")
    assert "The word is quince." in screen
    assert "has moved here" in screen

    # Even with no checkpoint to put in its place, a clone from an earlier stay is not taken up.
    (workspace(two) / "refused.txt").touch()
    await hub.do(ResumeRunner("two"))
    await hub.do(EvacuateRunner("one", without_files=True))
    assert (await moved(hub, 3)).files_at is None
    await hub.submit("run: ls", key="bare", checkout=MAIN)
    assert "refused.txt" not in (await outcome(hub, "bare")).result
    assert list(two.places.workspaces.glob("*/refused.txt"))

    # A clone that holds nothing of its own is freed, and the group goes on without it.
    await hub.do(ResumeRunner("one"))
    await hub.do(DrainRunner("two"))
    await moved(hub, 4)
    await eventually(lambda: not hub.runner.mover.moves.evictions, timeout=60)
    assert workspace(two).exists()
    await freeing(two, "g")
    assert not workspace(two).exists()
    assert workspace(one).exists()
    assert hub.runner.shelf.last("g")
    assert (await hub.do(GetGroup("g"))).last_task.key == "bare"


async def test_draining_waits_for_the_task_in_hand_and_revoking_strands_nothing(hub):
    hub.settings["cluster"]["takes_work"] = True
    await hub.open()
    await hub.submit(f"{UNTIL_GO}; echo 3 > new.txt", key="in hand", checkout=MAIN)
    await hub.submit("run: cat new.txt", key="next", checkout=MAIN)
    await hub.do(OpenGroup("watcher", "", slotless=True, on_hub=True))
    await hub.event(TaskStarted)
    [stay] = (await hub.do(DrainRunner("hub"))).stays
    assert (stay.group, stay.why) == ("g", "No other machine takes work.")
    assert (await hub.do(ResumeRunner("hub"))).condition == "ready"
    with pytest.raises(UserError, match="hub"):
        await hub.do(DrainRunner("hup"))

    one = await hub.join("one")
    assert (await hub.do(DrainRunner("hub"))).stays[0].why == "It finishes task 1 first."
    await eventually(lambda: hub.runner.mover._machines.leaving._held)
    async with hub.db.write() as tx:
        await tx.run(
            "REPLACE INTO spending (scope, name, tokens, dollars)"
            " VALUES ('thread', 'g', 9000000, 2)"
        )
    (workspace(hub) / ".git/go").touch()
    assert (await outcome(hub, "in hand")).id == 1
    after = await outcome(hub, "next")
    assert after.agent.endswith("-1")
    assert after.result.endswith("3")
    assert ((news := await moved(hub, 1)).is_whole, news.restarted) == (True, 0)
    assert await one.db.one("SELECT 1 FROM spending WHERE name = 'g' AND tokens >= 9000000")
    await becomes(hub, "hub", "drained")
    assert {g.id: g.runner for g in await hub.do(ListGroups())} == {"g": "one", "watcher": "hub"}

    # With nowhere to go, what is open fails. The group moves once there is room.
    doomed = await hub.submit(UNTIL_GO, key="doomed", checkout=MAIN)
    await eventually(lambda: len(hub.seen(TaskStarted)) == 3, timeout=60)
    await hub.do(CreateSubtask("run: sleep 60", "A part", doomed.id))
    vetting = hub.runner.peers["one"].vetting
    [honest] = (await depot.fetch(hub.db, vetting, "g", whole=True)).tasks
    forged = [
        replace(
            honest,
            task=replace(honest.task, id=doomed.id + 50 + n),
            request=replace(honest.request, **lie),
        )
        for n, lie in enumerate(
            [{"key": "another's"}, {"owner": "pulls"}, {"checkout": Checkout("other", "main")}]
        )
    ]
    async with hub.db.write() as tx:
        await depot.store(tx, Repacking("g", tasks=tuple(forged)))
    assert (await depot.fetch(hub.db, vetting, "g", whole=True)).tasks == (honest,)
    await hub.runner.revoke("one")
    assert (await outcome(hub, "doomed")).cause == "machine"
    assert (await machine(hub, "one")).condition == "revoked"
    with pytest.raises(UserError, match="revoked"):
        await hub.submit("hello")
    await hub.do(ResumeRunner("hub"))
    assert (await moved(hub, 2)).tasks == 0
    assert (await hub.ask("run: cat new.txt", checkout=MAIN)).endswith("3")
    assert [each.name for each in await hub.do(ListRunners())] == ["hub"]
    assert [each.id for each in await hub.do(ListGroups(sides=True))] == ["g", "watcher"]


async def test_a_standing_group_moves_unasked_if_that_is_set(hub):
    hub.settings["cluster"] |= {"move_when_lost": True}
    hub.settings["roles"] = {"trainer": {"runs_on": ["gpu"]}}
    hub.settings["groups"] = {"g": {"agents": [{"id": "ada", "role": "trainer"}]}}
    await hub.open()
    one = await hub.join("one", labels=["gpu"])
    await eventually(lambda: "g" in hub.runner.replica.views, timeout=60)
    await hub.do(StopAgent("ada"))
    await hub.do(SendMessage("g", "For later."))
    await hub.join("two", labels=["gpu"])
    alarms = []
    hub.runner.mover.watch.alarms.append(lambda *alarm: alarms.append(alarm))
    await one.close()
    hub.settings["cluster"]["lost_minutes"] = 0.002
    await hub.reconfigure()
    assert (await moved(hub, 1)).target == "two"
    assert alarms[0] == ("runner", "The runner one is lost, with 1 group. They are being moved.")
    await hub.machines["two"].do(PauseAll("Its fan has failed.", "fan"))
    [letter] = await hub.do(ListMessages("g"))
    assert (letter.text, letter.recipients[0].agent) == ("For later.", "ada")
    await hub.do(SubmitTask("g", "hello", "operator"))
    held = await hub.event(TaskHeld)
    told = wording.held(held.cause, "ada", "", "", is_local=held.is_local)
    assert told.headline == "This is on hold: work on its machine is paused."


async def test_only_time_in_which_the_hub_listens_makes_a_runner_lost(monkeypatch):
    link, now = SimpleNamespace(present=False, is_listening=True), SimpleNamespace(seconds=0)
    member = SimpleNamespace(profile=SimpleNamespace(capacity=4))
    cluster = SimpleNamespace(
        peers={"one": SimpleNamespace(link=link, member=member)},
        settings=SimpleNamespace(cluster=SimpleNamespace(lost_minutes=1, move_when_lost=False)),
        replica=SimpleNamespace(live=lambda runner: ()),
    )
    clock = SimpleNamespace(monotonic=lambda: now.seconds, time=lambda: now.seconds)
    monkeypatch.setattr(watch, "time", clock)
    watching = Watch(cluster)

    async def change(runner, **changes):
        watching._standings[runner] = replace(watching.of(runner), **changes)

    async def after(looks, seconds=1):
        for _ in range(looks):
            now.seconds += seconds
            await watching.look()
        return watching.of("one").absence

    watching.change = change
    assert await after(15) is None
    assert await after(1, seconds=3600) is None  # The hub stood still.
    assert await after(30) == "away"
    link.is_listening = False
    assert await after(600) == "away"
    link.is_listening = True
    assert await after(59) == "away"
    assert await after(1) == "lost"
    assert not watching.being_emptied()
    link.present = True
    await after(1)
    assert watching.of("one") == Standing()
