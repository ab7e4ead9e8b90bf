from crewline.runner.events import TaskEnded
from crewline.runner.spending.parking import is_limited
from tests.bot.decisions.test_conversations import asked, comes_to_say, tick


async def test_a_limit_is_told_once_and_a_tick_hands_the_work_over(crew, issue, operator):
    integrations = crew.pool.settings["integrations"]
    own = integrations["claude-code"]
    env = own["env"] | {"STANDIN_ACCOUNT": "unlimited"}
    integrations["codex"] = own | {"kind": "claude-code", "env": env}
    await crew.pool.reconfigure()

    steps = "run: echo half >> work\nfail: rate_limit Limit hit, resets in 3 hours\nrun: cat work"
    notice = await asked(issue, f"/crew go\n{steps}")
    assert "`claude-code` has reached its usage limit. It resets on " in notice.text
    assert "- [ ] Continue on codex\n- [ ] Try again now\n" in notice.text
    await tick(notice, "Continue on codex")
    assert "half\nhalf" in await issue.next_reply()
    await comes_to_say(notice, f"**Continue on codex**, chosen by {operator.login}")
    assert await is_limited(crew.pool.db, "claude-code")  # So it is not offered in turn.


async def test_a_budget_stops_the_work_and_asks(crew, issue, operator):
    crew.pool.settings["budgets"] = {"thread": {"tokens": 100}}
    await crew.pool.reconfigure()
    notice = await asked(issue, "/crew go\nrun: true\nsleep: 100")
    assert "This thread's budget is used up" in notice.text
    await tick(notice, "Cancel the task")
    await comes_to_say(notice, f"**Denied** by {operator.login}")
    assert (await crew.pool.event(TaskEnded)).task.state == "cancelled"
    await issue.comment("/crew cost")
    assert "**110**<br>100 in" in await issue.next_reply()
