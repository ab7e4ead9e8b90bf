import re
from dataclasses import dataclass

import pytest

from crewline.runner.commands import Command, GetGroup, ListGroups, OpenGroup, SubmitTask
from crewline.runner.errors import NotFound, UserError
from crewline.runner.events import TaskWaits
from crewline.runner.history.commands import EndGroup, ReopenGroup
from crewline.runner.offers import OfferedTool
from crewline.runner.subtasks.commands import (
    CancelSubtask,
    CreateSubtask,
    GetSubtask,
    ListSubtasks,
    ReadEvidence,
)
from crewline.runner.workspaces.commands import OpenLocalRepository
from tests.support.waiting import eventually

from .requests import call, create, git

FOREVER = "run: touch up; sleep 600"


@dataclass(frozen=True)
class Nothing(Command[dict]):
    """Does nothing."""


@pytest.fixture
def project(short_path):
    folder = short_path / "project"
    folder.mkdir()
    git(folder, "init", "-b", "trunk")
    for text in ("ancient", "first"):
        (folder / "file").write_text(f"{text}\n")
        git(folder, "add", ".")
        git(folder, "commit", "-m", text)
    return folder


async def ready(pool, subtask):
    async def saved():
        found = await pool.do(GetSubtask(subtask))
        return found.is_ready and found

    return await eventually(saved, timeout=30)


def left_of_subtasks(pool):
    return sorted(path.name for path in pool.places.workspaces.glob("sub_*"))


async def test_a_tree_runs_on_one_agent_and_one_slot_and_its_work_comes_back(unopened, project):
    unopened.settings["limits"] = {"live_agents": 1, "running_tasks": 1}
    unopened.settings["integrations"]["other"] = {**unopened.integration, "kind": "claude-code"}
    pool = await unopened.open()
    checkout = await pool.do(OpenLocalRepository(str(project)))
    leaf = create("leaf", "run: cat é.txt draft", create("too deep"), start="commit")
    child = create(
        "child",
        "run: cat draft file >é.txt; git add .; git commit -qm Mine",
        "run: echo loose >loose; echo ok >log",
        call("complete_subtask", result="Too early", evidence=["log"]),
        leaf,
        target="other",
    )
    own = "run: echo second >file; git commit -qam Second; echo draft >draft\nbackground:"
    task = await pool.submit(f"{own}\n{child}\n{child}", checkout=checkout)
    await pool.event(TaskWaits)
    await pool.reopen()

    result = (await pool.outcome(task, timeout=30)).result
    child, leaf = await pool.do(ListSubtasks("g"))
    assert (child.task.integration, leaf.task.integration) == ("other", "other")
    assert (child.task.parent, leaf.task.parent) == (task.id, child.task.id)
    assert "draft\nsecond\ndraft" in leaf.task.result
    assert "You have no tool `create_subtask`" in leaf.task.result
    assert "Subtask 2 is done" in result
    assert "> You said: Subtask 3 is done" in result, "its word came before it had waited"
    assert [each.name for each in child.evidence] == ["log", "changes.patch"]
    await eventually(lambda: not left_of_subtasks(pool))
    assert (await pool.do(ReadEvidence(2, "log"))).content == "ok\n"

    log = re.search(r"Evidence: (\S+)", result)[1]
    take = f"git cherry-pick {child.commits} >/dev/null; git log --format=%s; git status -s; ls"
    answer = await pool.ask(f"run: {take}; cat {log}\n{call('get_subtask', subtask=2)}")
    assert (
        "subtask 2\nMine\nSecond\nfirst\nancient\n?? draft\ndraft\nfile\nloose\né.txt\nok" in answer
    )
    assert '"result":"You said: Subtask 3' in answer
    assert [group.id for group in await pool.do(ListGroups())] == ["g"]
    spent = dict(await pool.db.all("SELECT name, tokens FROM spending WHERE scope = 'thread'"))
    agents = [a for group in await pool.do(ListGroups(sides=True)) for a in group.agents]
    assert spent == {"g": sum(agent.usage.tokens for agent in agents)}
    assert all(agent.usage.tokens for agent in agents)


async def test_waking_for_one_and_ending_the_rest(unopened, project):
    unopened.settings["limits"] = {"subtasks": 3}
    pool = await unopened.open()
    quick = call("complete_subtask", result="Cannot", failed=True)
    lost = call("complete_subtask", result="x", evidence=["../../state.db"])
    lines = [
        "run: echo plain >notes",
        create("slow", "run: echo more >>notes", FOREVER),
        create("quick", lost, quick),
        call("await_subtasks", until="any"),
        call("complete_subtask", result="I am no child"),
    ]
    task = await pool.submit("\n".join(lines))
    await eventually(lambda: len(pool.seen(TaskWaits)) == 2, timeout=30)
    [(sequel,)] = await pool.db.all("SELECT sequel FROM tasks WHERE id = 1")
    assert "Subtask 3 has failed (gave_up)" in sequel
    assert "Subtasks that have not ended: 2." in sequel
    assert (await pool.do(GetSubtask(3))).evidence == ()

    sibling = (await pool.do(GetSubtask(3))).task.agent
    for command in (GetSubtask, CancelSubtask):
        with pytest.raises(NotFound, match="You have no subtask 2"):
            await pool.do(command(2, sibling))
    below = await pool.do(CreateSubtask(FOREVER, "below", parent=2, key="k"))
    assert (await pool.do(CreateSubtask("again", "again", parent=2, key="k"))).task.id == 4
    with pytest.raises(UserError, match=r"`limits\.subtasks`"):
        await pool.do(CreateSubtask("one more", "x", parent=task.id))
    with pytest.raises(UserError, match=r"`limits\.subtask_depth`"):
        await pool.do(CreateSubtask("deeper", "x", parent=below.task.id))
    await eventually((pool.places.workspaces / "sub_1_1/up").exists, timeout=30)
    assert [each.id for each in (await pool.do(GetGroup("g"))).subtasks] == [2, 3, 4]

    await pool.do(EndGroup("g"))
    await pool.reopen()
    assert [(await ready(pool, each)).task.state for each in (2, 4)] == ["cancelled"] * 2
    patch = pool.places.outputs / "sub_1_1/evidence/changes.patch"
    git(pool.places.workspaces / "g", "apply", patch)
    assert (pool.places.workspaces / "g/notes").read_text() == "plain\nmore\n"
    await eventually(lambda: not left_of_subtasks(pool))
    assert not [a for g in await pool.do(ListGroups(sides=True)) for a in g.agents if a.running]


async def test_what_a_child_may_see_and_do(unopened, project):
    (project / "file").write_text("uncommitted\n")
    secret = {**unopened.integration, "kind": "claude-code", "pass_env": ["DEPLOY_KEY"]}
    stranger = {**unopened.integration, "kind": "claude-code", "env": {}}
    unopened.settings["integrations"] |= {"deployer": secret, "stranger": stranger}
    unopened.settings["roles"] = {"reader": {"policy": {"workspace": "read"}}, "writer": {}}
    agents = [{"id": "ann", "role": "reader"}]
    unopened.settings["groups"] = {"g": {"folder": str(project), "agents": agents}}
    pool = await unopened.open()

    async def reply(asker, _request):
        return {"root": asker.root and asker.root.id, "top": asker.top}

    reaches = ("roots", "subtasks", "isolated")
    tools = [OfferedTool(f"to_{each}", Nothing, reply, bool, reach=each) for each in reaches]
    look = ("run: cat file; git log --format=%s; touch new", call("unknown"), call("to_isolated"))
    refused = create("x", target="deployer"), create("x", target="stranger")
    offers = pool.runner.offers
    with offers.offering(tools), offers.withholding(["cancel_subtask"], lambda asker: asker.root):
        text = "\n".join([create("look", *look, role="writer"), create("wait", FOREVER), *refused])
        task = await pool.submit(text)
        await pool.event(TaskWaits)
        screen = pool.in_pane(await pool.lead(), "capture-pane", "-pJS", "-100")
        assert "`deployer` has `DEPLOY_KEY`" in screen
        assert "`stranger` is not logged in" in screen
        checkout = await pool.do(OpenLocalRepository(str(project)))
        alone = CreateSubtask("\n".join(look), "alone", task.id, checkout=checkout, isolated=True)
        await pool.do(alone)
        plain, isolated = [(await ready(pool, each)).task.result for each in (2, 4)]
    await pool.do(CancelSubtask(3))
    assert "Subtask 3 was cancelled" in (await pool.outcome(task)).result

    def tools_in(answer):
        return set(re.search(r"Yours are: (.*)\.", answer)[1].split(", "))

    assert "uncommitted\nUncommitted work of the parent task\nfirst\nancient" in plain
    assert "Read-only file system" in plain
    assert '{"root":1,"top":"g"}' in plain
    assert not {"ask_user", "to_roots", "cancel_subtask"} & tools_in(plain)
    assert {"complete_subtask", "to_isolated"} < tools_in(isolated)
    assert {"create_subtask", "to_subtasks"} < tools_in(plain) - tools_in(isolated)
    assert "first\n" in isolated
    assert not re.search("ancient|uncommitted", isolated)
    assert git(project, "status", "--short") == " M file\n"


async def test_side_groups_follow_their_parent_and_disposable_ones_go(unopened, project):
    unopened.settings["roles"] = {"critic": {}}
    pool = await unopened.open()
    checkout = await pool.do(OpenLocalRepository(str(project)))
    await pool.do(OpenGroup("g", "Top"))
    await pool.do(OpenGroup("side", "Side", role="critic", target="claude-code/m", parent="g"))
    tasks = []
    for name, text in {"clean": "hello", "dirty": "run: touch work"}.items():
        await pool.do(OpenGroup(name, name, parent="side", disposable=True))
        tasks.append(await pool.do(SubmitTask(name, text, "operator", checkout=checkout)))
    assert [(await pool.outcome(task)).state for task in tasks] == ["done"] * 2
    freed = "SELECT count(*) FROM endings WHERE freed_at"

    async def both_are_seen_to():
        return (await pool.db.one(freed))[0] == 2

    await eventually(both_are_seen_to, timeout=30)
    assert not (pool.places.workspaces / "clean").exists()
    assert (pool.places.workspaces / "dirty/work").exists()
    assert (await pool.do(GetGroup("dirty"))).top == "g"

    task = await pool.submit(FOREVER, group="side")
    assert (task.model, (await pool.lead("side")).role.id) == ("m", "critic")
    await pool.do(EndGroup("g"))
    assert (await pool.outcome(task)).state == "cancelled"
    await pool.do(ReopenGroup("g"))
    await pool.becomes("hibernating", "side")
    assert (await pool.lead("dirty")).activity == "stopped"
