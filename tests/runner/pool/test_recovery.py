"""Crashes, lost pastes and restarts."""

import asyncio
import json
import shutil

import pytest

from crewline.runner.events import SessionLost, TaskEnded, TaskStarted
from crewline.runner.service import end_all_runs
from tests.support.waiting import eventually


def prompts(pool):
    records = [
        json.loads(line)
        for transcript in pool.places.agents.glob("*/home/.claude/projects/*/*.jsonl")
        for line in transcript.read_text().splitlines()
    ]
    contents = [record["message"]["content"] for record in records]
    return [content for content in contents if isinstance(content, str)]


async def test_a_turn_that_ends_while_the_service_is_down_is_answered_once(pool):
    task = await pool.submit("run: until [ -e go ]; do sleep 0.02; done")
    await pool.event(TaskStarted)
    await pool.close()
    (pool.places.workspaces / "g/go").touch()
    [spool] = pool.places.agents.glob("*/run/spool/*")
    await eventually(lambda: '"Stop"' in spool.read_text())
    await pool.open()
    assert (await pool.outcome(task)).state == "done"
    assert await pool.ask("more") == "You said: more"
    assert (await pool.lead()).generation == 1
    assert len(prompts(pool)) == len(pool.seen(TaskEnded)) == 2


async def test_a_paste_that_was_never_recorded_is_not_repeated(pool, monkeypatch):
    await pool.ask("warm")

    async def hang(*_):
        await asyncio.Event().wait()

    with monkeypatch.context() as patch:
        # As if the service were killed between the paste and its commit.
        patch.setattr("crewline.runner.pool.recorder.Recorder.pasted", hang)
        task = await pool.submit("once")
        await eventually(lambda: len(prompts(pool)) == 2)
        await pool.close()
    await pool.open()
    assert (await pool.outcome(task)).result == "You said: once"
    assert len(prompts(pool)) == 2


async def test_a_crash_fails_the_task_and_the_next_resumes(pool):
    await pool.ask("first")
    session = (await pool.lead()).session
    crashed = await pool.outcome(await pool.submit("crash:"))
    assert (crashed.state, crashed.cause) == ("failed", "crash")
    assert "exited with status" in crashed.result
    await pool.becomes("crashed")
    assert await pool.ask("touch canary") == "You said: touch canary"
    assert (await pool.lead()).session == session


async def test_a_message_for_a_pane_that_just_died_reaches_the_next_run(pool):
    await pool.ask("other", group="other")
    await pool.ask("first")
    pool.kill(await pool.lead())
    assert await pool.ask("second") == "You said: second"
    assert await pool.ask("still here", group="other") == "You said: still here"
    assert (await pool.lead("other")).generation == 1


async def test_a_task_goes_on_after_a_reboot(pool):
    task = await pool.submit("run: [ -e begun ] || { touch begun; sleep 60; }")
    await eventually((pool.places.workspaces / "g/begun").exists)
    await pool.close()
    end_all_runs(pool.places)
    shutil.rmtree(pool.places.runtime / "runs")
    await pool.open()
    assert (await pool.outcome(task)).result.startswith("You said")
    assert "cut short" in prompts(pool)[1]


async def test_a_lost_transcript_starts_a_new_session_and_says_so(pool):
    await pool.ask("run: touch mine")
    before = await pool.lead()
    pool.kill(before)
    await pool.becomes("crashed")
    shutil.rmtree(pool.places.agents / before.id / "home/.claude/projects")
    assert (await pool.ask("run: ls")).endswith("mine")
    assert len(pool.seen(SessionLost)) == 1
    assert (await pool.lead()).session != before.session


async def test_a_swallowed_enter_is_pressed_again(unopened):
    unopened.integration["env"]["STANDIN_SWALLOW_ENTER"] = "always"
    pool = await unopened.open()
    assert await pool.ask("hello") == "You said: hello"
    assert len(prompts(pool)) == 1


async def test_a_paste_with_no_receipt_is_tried_in_a_new_run(unopened):
    unopened.integration["env"]["STANDIN_SWALLOW_ENTER"] = "once"
    unopened.patience |= {"receipt": 1, "enter": 5}
    pool = await unopened.open()
    assert await pool.ask("hello") == "You said: hello"
    assert (await pool.lead()).generation == 2
    assert len(prompts(pool)) == 1


async def test_a_receipt_that_never_comes_is_reported(unopened):
    unopened.integration["env"]["STANDIN_SWALLOW_ENTER"] = "always"
    unopened.patience |= {"receipt": 0.2, "enter": 5}
    pool = await unopened.open()
    assert (await pool.outcome(await pool.submit("hello"))).cause == "not_received"


async def test_a_slow_paste_is_not_repeated(unopened):
    unopened.integration["env"]["STANDIN_PASTE_DELAY"] = "0.02"
    pool = await unopened.open()
    text = "\n".join(f"line {n}" for n in range(200))
    assert await pool.ask(text) == f"You said: {text}"
    assert len(prompts(pool)) == 1


async def test_copy_mode_does_not_eat_a_message(pool):
    await pool.ask("first")
    pool.in_pane(await pool.lead(), "copy-mode")
    assert await pool.ask("go on") == "You said: go on"
    assert (await pool.lead()).generation == 1


@pytest.mark.parametrize(
    ("command", "named"),
    [
        (["no-such-cli"], "`no-such-cli` is not on PATH"),
        (["sh", "-c", "echo unknown option; exit 2"], "status 2.\nunknown option"),
        (["sh", "-c", "echo Trust this folder?; sleep 60"], "not ready after 1 s.\nTrust this"),
    ],
)
async def test_a_cli_that_cannot_start_fails_the_task_with_the_cause(unopened, command, named):
    unopened.integration["command"] = command
    unopened.patience["start"] = 1
    pool = await unopened.open()
    task = await pool.outcome(await pool.submit("hello"))
    assert task.cause == "launch"
    assert named in task.result


async def test_an_idle_agent_hibernates_and_wakes(unopened):
    unopened.settings["limits"] = {"idle_minutes": 0.005}
    pool = await unopened.open()
    await pool.ask("first")
    asleep = await pool.becomes("hibernating")
    assert await pool.ask("second") == "You said: second"
    assert (await pool.lead()).session == asleep.session


async def test_junk_in_the_spool_harms_nothing(pool):
    junk = [
        "not json",
        '{"event": 7}',
        '{"event": "SessionStart", "data": {"session_id": "--evil", "transcript_path": "/etc"}}',
        '{"event": "PermissionRequest", "data": {"tool_name": "\\ud800"}}',
        "[" * 5000,
    ]
    lines = "\n".join(f"run: printf '%s\\n' '{line}' >> $CREWLINE_SPOOL" for line in junk)
    assert (await pool.ask(lines)).startswith("You said")
    assert (await pool.lead()).session != "--evil"


async def test_a_tmux_that_cannot_start_fails_the_task(pool, monkeypatch):
    monkeypatch.setattr("crewline.runner.pool.driver._RETRY_SECONDS", 0.01)
    pool.places.tmux_socket.mkdir()
    task = await pool.outcome(await pool.submit("hello"))
    assert task.cause == "launch"
    assert "tmux failed" in task.result
