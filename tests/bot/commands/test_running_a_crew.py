"""Conversations with the real runner and the stand-in agent."""

import asyncio

import pytest

from crewline.runner.commands import GetGroup, LeaveGroup, ListGroups
from crewline.runner.history.commands import UndoTask
from crewline.runner.places import Places
from crewline.runner.service import end_all_runs, open_runner
from crewline.runner.settings import RunnerSettings
from tests.support.waiting import eventually


@pytest.fixture
async def live(unstarted_crew, standin_agent, tmp_path, short_path):
    crew = unstarted_crew
    crew.places = places = Places(tmp_path / "home", tmp_path / "home/state", short_path)
    places.state.mkdir(parents=True)
    agent = {
        "kind": "claude-code",
        "command": [str(standin_agent)],
        "env": {"ANTHROPIC_API_KEY": "stand-in"},
    }
    crew.settings = RunnerSettings(
        sandbox="none",
        integrations={"claude-code": agent, "other": agent},
        roles={"reviewer": {"description": "Finds faults.", "policy": {"prompts": "none"}}},
        groups={"docs": {"agents": [{"id": "scribe"}]}},
    )
    try:
        async with open_runner(crew.settings, crew.db, places) as crew.runner:
            await crew.start(writes={"burst": 500, "per_minute": 500})
            yield crew
            await crew.stop()
    finally:
        end_all_runs(places)


async def say(issue, text):
    await issue.comment(text)
    return await issue.next_reply()


async def own_group(crew):
    return (await crew.runner.execute(ListGroups()))[-1]


async def working(crew):
    async def has_begun():
        group = await own_group(crew)
        return any(task.started_at for task in group.open_tasks)

    await eventually(has_begun)


async def recorded(crew):
    query = "SELECT 1 FROM snapshots WHERE at >= (SELECT max(ended_at) FROM tasks)"
    await eventually(lambda: crew.db.one(query))


async def test_agents_join_answer_and_leave(live, issue):
    assert "Did you mean `/crew add reviewer`?" in await say(issue, "/crew add reveiwer")
    await issue.comment("/crew add reviewer on other/big:high\n/crew tell reviewer look\nprompt:")
    assert "Added `reviewer`, on `other`." in await issue.next_reply()
    answer = await issue.next_reply()
    assert "`reviewer` answers" in answer
    assert "Scripts cannot read the output." in answer
    lead, reviewer = (await own_group(live)).agents
    kit = live.places.agents / reviewer.id / "run/kit"
    assert "Finds faults." in (kit / "instructions.md").read_text()

    answers = await say(issue, "/crew tell all hello") + await issue.next_reply()
    assert f"`{lead.id}` answers" in answers
    assert "`reviewer` answers" in answers
    assert "You said: tell me why" in await say(issue, "/crew tell me why")

    assert "Stopped." in await say(issue, "/crew stop reviewer")
    assert [agent.running for agent in (await own_group(live)).agents] == [True, False]
    assert "has started" in await say(issue, "/crew start reviewer")
    assert "has started" in await say(issue, "/crew restart lead")
    assert [agent.generation for agent in (await own_group(live)).agents] == [2, 2]
    assert "The screen of" in await say(issue, "/crew screen reviewer")

    assert "/crew use" in await say(issue, "/crew remove lead")
    assert "Removed" in await say(issue, "/crew remove reviewer")
    assert "no agent `reviewer`" in await say(issue, "/crew tell reviewer hello")
    assert f"`{reviewer.id}` (gone)" in await say(issue, "/crew cost")


async def test_a_new_lead_takes_the_work_over(live, issue):
    assert "no workspace" in await say(issue, "/crew start")
    await say(issue, "/crew remember the walrus\nrun: echo kept > notes")
    await issue.comment("/crew go\nprompt:\nrun: cat notes; [ -e once ] || { >once; sleep 60; }")
    folder = live.places.workspaces / (await own_group(live)).id
    await eventually((folder / "once").exists)
    replies = await say(issue, "/crew use other") + await issue.next_reply()
    for expected in ("leads now", "You said: remember the walrus", "take this task over", "kept"):
        assert expected in replies
    assert [agent.integration for agent in (await own_group(live)).agents] == ["other"]

    await issue.comment("/crew wait\nsleep: 60")
    await working(live)
    assert "You said: turn left" in await say(issue, "/crew interrupt turn left")
    assert "You said: turn left" in await say(issue, "/crew retry")
    assert "You said: interrupt the loop" in await say(issue, "/crew interrupt the loop")
    await issue.comment("/crew wait\nsleep: 60")
    await working(live)
    assert "Interrupted." in await say(issue, "/crew interrupt")
    assert not (await own_group(live)).open_tasks


async def test_undo_goes_back_a_task_at_a_time(live, issue):
    await say(issue, "/crew one\nrun: echo first > a")
    await recorded(live)
    await say(issue, "/crew two\nrun: echo second > a; git add a; git commit -qm two")
    file = live.places.workspaces / (await own_group(live)).id / "a"
    assert "+second" in await say(issue, "/crew diff")
    assert "back to before: two" in await say(issue, "/crew undo")
    assert file.read_text() == "first\n"
    assert "back to before: one" in await say(issue, "/crew undo")
    assert not file.exists()
    assert "no task left" in await say(issue, "/crew undo")
    assert "Nothing has changed" in await say(issue, "/crew diff")
    await issue.comment("/crew wait\nsleep: 60")
    assert "still at work" in await say(issue, "/crew undo")


async def test_closing_ends_the_group_and_reopening_resumes_it(live, issue):
    brief = live.settings.limits.model_copy(update={"ended_days": 1e-9})
    await live.runner.configure(live.settings.model_copy(update={"limits": brief}))

    async def close():
        await issue.close()
        await eventually(lambda: live.db.one("SELECT 1 FROM endings WHERE freed_at"))

    await issue.comment("/crew wait\nsleep: 60")
    await working(live)
    before = await own_group(live)
    folder = live.places.workspaces / before.id
    await close()
    assert not folder.exists()
    assert not (await own_group(live)).open_tasks

    await issue.reopen()
    await say(issue, "/crew go on\nrun: echo mine > unpushed")
    assert (await own_group(live)).agents[0].session == before.agents[0].session
    await close()
    assert (folder / "unpushed").read_text() == "mine\n"
    assert not (await own_group(live)).agents[0].running


@pytest.mark.parametrize("cut_after", [UndoTask, LeaveGroup])
async def test_a_verb_that_is_cut_short_takes_effect_once(live, issue, monkeypatch, cut_after):
    await say(issue, "/crew add reviewer")
    await say(issue, "/crew one\nrun: echo 1 > a")
    execute, cut = live.runner.execute, asyncio.Event()

    async def execute_and_die(command):
        answer = await execute(command)
        if isinstance(command, cut_after) and not cut.is_set():
            cut.set()
            await asyncio.Event().wait()
        return answer

    monkeypatch.setattr(live.runner, "execute", execute_and_die)
    await issue.comment("/crew undo" if cut_after is UndoTask else "/crew remove reviewer")
    await eventually(cut.is_set)
    await live.start()
    assert (
        "back to before: one" if cut_after is UndoTask else "Removed"
    ) in await issue.next_reply()


async def test_a_thread_bound_to_a_standing_group(live, issue, repo):
    await issue.comment("/crew bind docs\n/crew look\nprompt:")
    assert "go to the group `docs`" in await issue.next_reply()
    assert "Scripts cannot read the output." in await issue.next_reply()
    assert "config.yaml" in await say(issue, "/crew add reviewer")
    assert "leads now, on `claude-code`" in await say(issue, "/crew use claude-code/opus")
    await say(issue, "/crew look again")
    assert "was given from memory" in await say(issue, "/crew memory given")
    other = await repo.open_issue("Another", "/crew bind docs")
    await other.next_reply()
    assert "No task has started here" in await say(other, "/crew memory given")
    await issue.close()
    await live.settled()
    assert (await live.runner.execute(GetGroup("docs"))).agents[0].running
    await say(issue, "/crew unbind")
    await say(issue, "/crew hello")
    assert not (await own_group(live)).standing


async def test_a_public_thread_gets_no_screen(live, issue, github, repo):
    await say(issue, "/crew hello")
    repo.private = False
    await live.bot.repositories.refresh()
    for verb in ("screen", "cost"):
        reply = await say(issue, f"/crew {verb}")
        assert "control repository" in reply
        assert "hello" not in reply
    assert "public thread" in await say(issue, "/crew bind docs")
