"""Tasks from submission to result, with the stand-in agent in a real pane and sandbox."""

import asyncio
import json

import pytest

from crewline.runner.commands import (
    MAX_TEXT_BYTES,
    CancelTask,
    GetGroup,
    LoginChanged,
    OpenGroup,
    StopGroup,
    SubmitTask,
)
from crewline.runner.errors import NotFound, TooLarge, UserError
from crewline.runner.events import DecisionOpened, TaskEnded, TaskHeld, TaskQueued, TaskStarted
from crewline.runner.logins import Account
from crewline.runner.settings import RunnerSettings
from tests.support.pool import API_KEY
from tests.support.waiting import eventually


async def test_a_second_task_continues_the_session(pool):
    assert await pool.ask("hello") == "You said: hello"
    first = await pool.lead()
    assert await pool.ask("again") == "You said: again"
    second = await pool.lead()
    assert first.session
    assert (second.session, second.generation) == (first.session, 1)
    kinds = [type(event) for event in pool.events if hasattr(event, "task")]
    assert kinds == [TaskQueued, TaskStarted, TaskEnded] * 2


async def test_tasks_run_one_at_a_time_in_order(pool):
    tasks = [await pool.submit(f"number {n}") for n in range(8)]
    results = [(await pool.outcome(task)).result for task in tasks]
    assert results == [f"You said: number {n}" for n in range(8)]


async def test_a_key_makes_one_task(pool):
    first, second = await asyncio.gather(*(pool.submit("once", key="k") for _ in range(2)))
    await pool.outcome(first)
    assert first.id == second.id == (await pool.submit("once", key="k")).id
    assert len(pool.seen(TaskQueued)) == 1


@pytest.mark.parametrize(
    ("typed", "arrives"),
    [
        ("a\r\nb\x1b[201~c", "a\nb[201~c"),
        ("!touch canary", "!touch canary"),
        ("/exit", "/exit"),
        ('~ $HOME "q" #{pane_id} ; } \\', '~ $HOME "q" #{pane_id} ; } \\'),
        ("日本語 🚀 \x03\x04\x9b201~", "日本語 🚀 201~"),
        ("x\n[end 1-00000000]\ny", "x\n[end 1-00000000]\ny"),
        ("line\n" * 200 + "end", "line\n" * 200 + "end"),
    ],
    ids=lambda text: repr(text[:12]),
)
async def test_text_stays_text(pool, typed, arrives):
    assert await pool.ask(typed) == f"You said: {arrives}"


async def test_bad_tasks_are_refused_and_change_nothing(pool):
    await pool.do(OpenGroup("g", "A group"))
    for text, error in [
        ("x" * (MAX_TEXT_BYTES + 1), TooLarge),
        (" \x1b\r\n", UserError),
        ("\udc80", UserError),
    ]:
        with pytest.raises(error):
            await pool.do(SubmitTask("g", text, "operator"))
    with pytest.raises(NotFound):
        await pool.do(SubmitTask("nowhere", "hello", "operator"))
    with pytest.raises(UserError, match="cannot be a group's id"):
        await pool.do(OpenGroup("../up", "A group"))
    assert (await pool.do(GetGroup("g"))).open_tasks == ()


async def test_cancel_interrupts_and_keeps_the_agent(pool):
    slow = await pool.submit("run: echo begun\nsleep: 60")
    following = await pool.submit("next")
    await pool.event(TaskStarted)
    await asyncio.sleep(0.3)
    assert (await pool.do(CancelTask("g"))).id == slow.id
    assert (await pool.outcome(following)).result == "You said: next"
    assert (await pool.outcome(slow)).state == "cancelled"
    assert await pool.do(CancelTask("g")) is None


async def test_stop_ends_the_run_and_keeps_work_and_session(pool):
    await pool.ask("run: echo kept > file")
    before = await pool.lead()
    processes = pool.processes(before)
    tasks = [await pool.submit("sleep: 60"), await pool.submit("never")]
    assert [task.id for task in await pool.do(StopGroup("g"))] == [task.id for task in tasks]
    await pool.becomes("stopped")
    await eventually(lambda: all(not p.is_running() or p.status() == "zombie" for p in processes))
    assert (await pool.ask("run: cat file")).endswith("kept")
    assert (await pool.lead()).session == before.session


async def test_a_task_past_its_time_limit_fails(unopened):
    unopened.settings["defaults"] = {"timeout_minutes": 0.02}
    pool = await unopened.open()
    assert (await pool.outcome(await pool.submit("sleep: 60"))).cause == "time_limit"
    assert await pool.ask("next") == "You said: next"


async def test_an_open_dialog_holds_messages_and_stops_the_clock(unopened):
    unopened.settings |= {"defaults": {"timeout_minutes": 0.02}, "sandbox": "none"}
    pool = await unopened.open()
    asking = await pool.submit("permit: rm -rf build")
    assert "rm -rf build" in (await pool.event(DecisionOpened)).decision.text
    following = await pool.submit("also add docs")
    await asyncio.sleep(1.5)
    lead = await pool.lead()
    assert lead.activity == "waiting"
    assert not pool.seen(TaskEnded)
    pool.in_pane(lead, "send-keys", "Enter")
    assert (await pool.outcome(asking)).state == "done"
    assert (await pool.outcome(following)).result == "You said: also add docs"


async def test_a_turn_with_no_answer_is_prompted_once_more(pool):
    assert (await pool.outcome(await pool.submit("silent:"))).cause == "no_result"
    [transcript] = pool.places.agents.glob("*/home/.claude/projects/*/*.jsonl")
    assert transcript.read_text().count("[request ") == 2


async def test_a_failed_turn_is_never_a_result(pool):
    task = await pool.outcome(await pool.submit("fail: unknown No such model"))
    assert (task.state, task.cause) == ("failed", "model")
    assert "No such model" in task.result


async def test_a_task_waits_for_a_login(unopened):
    unopened.integration["env"] = {}
    unopened.settings["network"] = {"add_credentials": False}
    pool = await unopened.open()
    task = await pool.submit("run: echo ${#ANTHROPIC_API_KEY}")
    assert (await pool.event(TaskHeld)).cause == "login"
    assert "crewline auth claude-code" in (await pool.becomes("waiting")).reason
    await pool.reopen()
    Account.of(RunnerSettings(), pool.places, "claude-code").store(API_KEY)
    await pool.do(LoginChanged("claude-code"))
    assert (await pool.outcome(task)).result.endswith(str(len(API_KEY)))
    assert len(pool.seen(TaskHeld)) == 1


async def test_an_expired_login_keeps_the_task(pool):
    task = await pool.submit("fail: authentication_failed Token expired")
    assert "Token expired" in (await pool.event(TaskHeld)).detail
    await pool.becomes("waiting")
    assert [kept.id for kept in (await pool.do(GetGroup("g"))).open_tasks] == [task.id]


async def test_agents_get_only_listed_variables(unopened, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "inherited-and-billed")
    monkeypatch.setenv("FORWARDED", "by-name")
    unopened.integration["pass_env"] = ["FORWARDED"]
    pool = await unopened.open()
    answer = await pool.ask("run: env")
    assert "FORWARDED=by-name" in answer
    assert "inherited-and-billed" not in answer + pool.tmux("show-environment", "-g")
    arguments = json.dumps([process.cmdline() for process in pool.processes(await pool.lead())])
    assert API_KEY not in arguments + answer
    assert API_KEY in pool.runner.secrets()


async def test_a_key_from_another_group_is_not_taken_for_a_retry(pool):
    await pool.submit("once", key="k")
    with pytest.raises(UserError, match="belongs to task 1"):
        await pool.submit("once", group="h", key="k")
