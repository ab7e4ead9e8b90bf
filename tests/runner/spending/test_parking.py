import pytest

from crewline.runner.commands import CancelTask, ChangeLead, GetGroup, OpenGroup, StartGroup
from crewline.runner.decisions.commands import Allow, Answer, Deny, ListDecisions
from crewline.runner.errors import UserError
from crewline.runner.events import DecisionOpened, DecisionSettled, TaskEnded, TaskHeld, TaskStarted
from crewline.runner.messages.commands import SendMessage
from crewline.runner.pool import process
from crewline.runner.spending.commands import CheckHeadroom
from tests.support.waiting import eventually

LONG_LIMIT = "fail: rate_limit Weekly limit, resets in 3 days"


def add_spare(pool):
    env = pool.integration["env"] | {"STANDIN_ACCOUNT": "unlimited"}
    pool.settings["integrations"]["spare"] = pool.integration | {"kind": "claude-code", "env": env}


async def asked(pool):
    [decision] = await eventually(lambda: pool.do(ListDecisions()), timeout=30)
    return decision


async def test_work_goes_on_at_the_reset_even_after_a_restart(unopened):
    unopened.integration["env"]["STANDIN_ACCOUNT"] = "limited-once"
    pool = await unopened.open()
    task = await pool.submit("fail: rate_limit Limit, resets in 2 s\nprompt:")
    await pool.event(TaskHeld)
    await pool.reopen()
    assert "cut short" in (await pool.outcome(task)).result
    assert len(pool.seen(DecisionOpened)) == 1
    assert (await pool.event(DecisionSettled)).decision.state == "withdrawn"


async def test_a_parked_agent_holds_no_slot_and_a_restart_tries_nothing(unopened):
    unopened.settings["limits"] = {"live_agents": 1}
    pool = await unopened.open()
    assert await pool.do(CheckHeadroom()) is None
    await pool.submit(LONG_LIMIT)
    await pool.event(TaskHeld)
    await pool.reopen()
    assert await pool.ask("next", group="other") == "You said: next"
    lead = await pool.becomes("waiting")
    assert (lead.running, lead.generation) == (False, 1)
    assert lead.reason.startswith("usage limit: resets")
    assert "usage limit" in await pool.do(CheckHeadroom("g"))
    with pytest.raises(UserError, match="Try again now"):
        await pool.do(Answer((await asked(pool)).number, "nothing"))

    await pool.do(CancelTask("g"))
    await pool.becomes("hibernating")
    assert not await pool.do(ListDecisions())


async def test_a_limit_with_no_time_is_tried_again_and_told_once(unopened):
    unopened.patience["limit"] = 0.05
    pool = await unopened.open()
    await pool.submit("fail: rate_limit Too many requests")
    await eventually(lambda: len(pool.seen(TaskStarted)) > 3, timeout=30)
    [opened] = pool.seen(DecisionOpened)
    assert "growing intervals" in opened.decision.text
    assert all(held.is_told for held in pool.seen(TaskHeld))
    assert not pool.seen(TaskEnded)


async def test_a_message_is_kept_and_goes_to_the_next_lead(unopened):
    add_spare(unopened)
    pool = await unopened.open()
    await pool.do(OpenGroup("g", "A group"))
    await pool.do(StartGroup("g"))
    sent = await pool.do(SendMessage("g", LONG_LIMIT))
    await asked(pool)
    await pool.do(ChangeLead("g", "spare"))
    await pool.delivered(sent)
    assert "taken over" in (await pool.event(DecisionSettled)).decision.reply


async def test_an_expired_login_offers_the_others(unopened):
    add_spare(unopened)
    pool = await unopened.open()
    task = await pool.submit("fail: authentication_failed Token expired")
    offer = await asked(pool)
    assert "crewline auth claude-code" in offer.text
    assert offer.options == ("Continue on spare",)
    await pool.reopen()
    await pool.do(Answer(offer.number, "Spare"))
    assert (await pool.outcome(task)).state == "done"
    assert [agent.integration for agent in (await pool.do(GetGroup("g"))).agents] == ["spare"]
    assert len(pool.seen(DecisionOpened)) == 1


async def test_a_budget_stops_a_turn_each_time_and_only_a_person_lets_it_go_on(unopened):
    unopened.settings["budgets"] = {"task": {"tokens": 200}}
    pool = await unopened.open()
    task = await pool.submit("run: true\nrun: true\nsleep: 100")
    for spent in (220, 440, 660):  # More often than a lost turn is handed over again.
        stop = await asked(pool)
        assert f"is 200 tokens, and {spent} went" in stop.text
        await pool.do(Allow(stop.number))
    await pool.do(Deny((await asked(pool)).number))
    assert (await pool.outcome(task)).state == "cancelled"
    assert await pool.ask("a new task") == "You said: a new task"


async def test_background_work_pauses_before_the_days_budget_stops_the_rest(unopened, monkeypatch):
    unopened.settings["budgets"] = {"day": {"tokens": 125}}
    pool = await unopened.open()
    await pool.ask("one")
    assert "nearly" in await eventually(lambda: pool.do(CheckHeadroom()))

    looks_since_the_answer, read_hooks = [], process.read_hooks

    def end_comes_late(run, *rest):
        looks_since_the_answer.extend([run] * run.closing)
        is_held = run.busy and len(looks_since_the_answer) < 4
        return (run, []) if is_held else read_hooks(run, *rest)

    with monkeypatch.context() as patched:
        patched.setattr(process, "read_hooks", end_comes_late)
        assert await pool.ask("two") == "You said: two"  # Its one call passes the budget.
    assert not pool.seen(DecisionOpened)
    pool.settings["budgets"] = {"day": {"tokens": 100}}
    await pool.reconfigure()
    task = await pool.submit("three", group="other")
    assert "Today's budget" in (await asked(pool)).text
    assert (await pool.becomes("waiting", "other")).generation == 0
    pool.settings["budgets"] = {}
    await pool.reconfigure()
    assert (await pool.outcome(task)).state == "done"
    assert await pool.do(CheckHeadroom()) is None
