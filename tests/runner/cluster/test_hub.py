"""Several machines as one runner."""

import asyncio
from dataclasses import dataclass

import pytest

from crewline.runner import commands as run
from crewline.runner.cluster.directory import ID_RANGE
from crewline.runner.cluster.routing import addressing
from crewline.runner.decisions.commands import Allow, ListDecisions
from crewline.runner.errors import NotFound, UserError
from crewline.runner.events import DecisionOpened, TaskEnded
from crewline.runner.history.commands import EndGroup
from crewline.runner.subtasks.commands import GetSubtask, ListSubtasks
from crewline.runner.tasks.commands import FindTask, GetTask, ListTasks
from tests.support.waiting import eventually


async def places(pool, **options):
    return {group.id: group.runner for group in await pool.do(run.ListGroups(**options))}


async def test_groups_are_placed_by_labels_and_load_and_every_command_finds_them(unopened_cluster):
    hub = unopened_cluster
    hub.settings |= {
        "cluster": {},
        "memory": {"enabled": False},
        "roles": {"ml": {"runs_on": ["gpu"]}, "arm": {"runs_on": ["arm"]}},
        "repositories": {"acme/models": {"runs_on": ["gpu"]}},
    }
    await hub.open()
    cluster = hub.runner
    unrouted = [
        kind.__name__
        for kind in cluster.local.commands
        if kind not in cluster.routes.answered and addressing(kind) is None
    ]
    assert unrouted == []

    @dataclass(frozen=True)
    class New(run.Command[None]):
        __module__ = run.__name__
        group: str

    assert addressing(New) == ("group",)

    await hub.join("plain")
    await hub.join("gpu", labels=["gpu"])
    await asyncio.gather(*(hub.do(run.OpenGroup(name, name)) for name in "abc"))
    burst = await places(hub)
    assert sorted(burst.values()) == ["gpu", "hub", "plain"]
    on = {machine: group for group, machine in burst.items()}

    await hub.do(run.OpenGroup("by-role", "", role="ml"))
    await hub.do(run.OpenGroup("by-repo", "", repository="Acme/Models"))
    await hub.do(run.OpenGroup("pinned", "", repository="acme/models", on_hub=True))
    await hub.do(run.OpenGroup("side", "", parent=on["plain"]))
    await hub.do(run.OpenGroup(on["plain"], "", role="ml"))  # It stays.
    with pytest.raises(UserError, match="No machine with the label `arm`"):
        await hub.do(run.OpenGroup("nowhere", "", role="arm"))
    with pytest.raises(UserError, match="cannot be a group's id"):
        await hub.do(run.OpenGroup("Bad Name", "", role="ml"))
    assert cluster.directory.runner_of("Bad Name") is None
    assert await places(hub, sides=True) == burst | {
        "by-role": "gpu",
        "by-repo": "gpu",
        "pinned": "hub",
        "side": "plain",
    }
    for machine in ("plain", "hub"):
        with pytest.raises(UserError, match=r"`ml` needs .* `gpu`, but .* is on another"):
            await hub.do(run.JoinGroup(on[machine], "ml"))

    # Whatever is read after an answer shows its effect.
    joined = await hub.do(run.JoinGroup("by-repo", "ml"))
    assert cluster.directory.runner_of_agent(joined.id) == "gpu"
    assert "gpu" not in joined.id
    assert joined in (await hub.do(run.GetGroup("by-repo"))).agents
    assert (await hub.agent("ml")).id == (await hub.agent(joined.id)).id == joined.id
    await hub.do(run.JoinGroup("by-role", "ml"))
    with pytest.raises(UserError, match="Several agents are named `ml`"):
        await hub.agent("ml")
    await hub.do(run.LeaveGroup("by-repo", joined.id))
    assert [each.id for each in await hub.do(run.ListPastAgents("by-repo"))] == [joined.id]
    await hub.do(EndGroup("by-repo"))
    assert "by-repo" not in await places(hub, active=True)
    skimmed, passed_over = await hub.do(run.SkimGroups(newest=10))
    assert ([each.id for each in skimmed], passed_over) == ([*await places(hub, active=True)], 0)

    # A subtask's group is made on the runner, and its permission is given at the hub.
    delegating = 'call: create_subtask {"title": "Part", "text": "permit: make"}'
    first = await hub.submit(delegating, "by-role", key="k")
    assert first.id == 2 * ID_RANGE
    asked = (await hub.event(DecisionOpened)).decision
    assert (asked.number, asked.top) == (2 * ID_RANGE, "by-role")
    assert (await hub.do(run.GetGroup(asked.group))).runner == "gpu"
    assert await hub.do(ListDecisions()) == await hub.do(ListDecisions("by-role")) == (asked,)
    await hub.do(Allow(asked.number))
    assert await hub.do(ListDecisions()) == ()
    ended = await hub.outcome(first)
    assert ended.state == "done"
    assert await hub.do(GetTask(first.id)) == await hub.do(FindTask("k")) == ended
    assert await hub.do(run.SubmitTask(on["hub"], "again", "operator", key="k")) == ended
    part, *_ = await hub.do(ListSubtasks())
    assert (await hub.do(GetSubtask(part.task.id))).task.parent == first.id
    with pytest.raises(NotFound):
        await hub.do(GetTask(7 * ID_RANGE))

    # Lists of tasks go by age, though a later one may have a lower id.
    second = await hub.submit("two", on["plain"])
    third = await hub.submit("three", on["hub"])
    page = await hub.do(ListTasks(limit=2))
    assert [task.id for task in page] == [second.id, third.id] == [ID_RANGE, 1]
    assert (await hub.do(ListTasks(before=second.id)))[0].id == first.id
    assert (await hub.do(ListTasks(before=third.id)))[-1].id == second.id


async def test_a_standing_group_is_placed_by_its_roles_and_follows_the_hubs_files(unopened_cluster):
    hub, home = unopened_cluster, unopened_cluster.places.home
    (home / "ml.md").write_text("Mind the GPU.")
    lab = {"agents": [{"id": "trainer", "role": "ml"}]}
    hub.settings |= {
        "roles": {"ml": {"runs_on": ["gpu"], "instructions": ["ml.md"]}},
        "groups": {"lab": lab, "desk": {"agents": [{"id": "clerk"}]}},
    }
    await hub.open()
    with pytest.raises(UserError, match=r"`lab` has no machine.*`gpu`"):
        await hub.do(run.StartAgent("trainer"))

    gpu = await hub.join("gpu", labels=["gpu"])
    await eventually(lambda: hub.runner.directory.runner_of("lab"))
    assert "Mind the GPU." in await hub.ask("system:", group="lab")
    assert await places(hub) == {"lab": "gpu", "desk": "hub"}
    assert await places(gpu) == {"lab": None}

    hub.settings["roles"]["ml"]["model"] = "other"
    with pytest.raises(UserError, match="would change what `trainer` was started with"):
        await hub.reconfigure(rehearse=True)
    hub.settings["roles"]["ml"] |= {"model": None, "runs_on": ["gpu", "arm"]}
    with pytest.raises(UserError, match="the label `arm`, but it is on `gpu`"):
        await hub.reconfigure()
    hub.settings["roles"]["ml"]["runs_on"] = ["gpu"]

    (home / "ml.md").write_text("Mind the fan.")
    await hub.reconfigure()
    assert "settings have changed" in (await hub.lead("lab")).attention
    await hub.do(run.StopAgent("trainer"))

    # It starts on what it was last told, with the hub away.
    await hub.close()
    await gpu.reopen()
    task = await gpu.do(run.SubmitTask("lab", "system:", "operator"))
    assert "Mind the fan." in (await gpu.outcome(task)).result

    del hub.settings["groups"]["lab"]
    await hub.open()

    async def is_gone():
        return await places(hub) == {"desk": "hub"}

    await eventually(is_gone, timeout=60)
    await eventually(lambda: len(hub.seen(TaskEnded)) == 2, timeout=60)
