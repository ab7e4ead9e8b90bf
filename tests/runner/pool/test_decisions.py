import json

import pytest

from crewline.runner.commands import ListGroups, OpenGroup, StopGroup, SubmitTask
from crewline.runner.decisions.commands import Allow, Answer, Deny, ListDecisions
from crewline.runner.decisions.requests import read_request
from crewline.runner.errors import NotFound, UserError
from crewline.runner.events import DecisionOpened, DecisionSettled
from crewline.runner.history.commands import EndGroup, ReopenGroup
from tests.support.waiting import eventually


async def opened(pool, group="g"):
    [decision] = await eventually(lambda: pool.do(ListDecisions(group)), timeout=30)
    return decision.number


async def test_the_first_answer_wins_and_always_stays_in_its_group(pool):
    task = await pool.submit("permit: make\npermit: make")
    number = await opened(pool)
    with pytest.raises(UserError, match="allow or deny"):
        await pool.do(Answer(number, "yes"))
    with pytest.raises(NotFound):
        await pool.do(Allow(number + 1))
    first = await pool.do(Allow(number, always=True, by="ada", key="k"))
    assert await pool.do(Allow(number, key="k")) == first
    with pytest.raises(UserError, match="already allowed by ada"):
        await pool.do(Deny(number))
    assert (await pool.outcome(task)).result.endswith("allowed\n\nallowed")
    assert len(pool.seen(DecisionOpened)) == 1

    task = await pool.submit("permit: make", group="other")
    number = await opened(pool, "other")
    pool.in_pane(await pool.lead("other"), "send-keys", "Enter")
    await pool.outcome(task)
    assert pool.seen(DecisionSettled)[-1].decision.by == "the terminal"
    with pytest.raises(UserError, match="the terminal"):
        await pool.do(Deny(number))


async def test_a_group_that_ends_leaves_no_question_and_no_standing_leave(pool):
    task = await pool.submit('permit: make\ncall: ask_user {"question": "Why?"}')
    await pool.do(Allow(await opened(pool), always=True))
    await pool.outcome(task)
    assert await opened(pool)
    await pool.do(EndGroup("g"))
    assert not await pool.do(ListDecisions())
    assert not await pool.do(ListGroups(active=True))
    assert await pool.do(ListGroups())
    await pool.do(ReopenGroup("g"))
    assert await pool.do(ListGroups(active=True))
    await pool.submit("permit: make")
    assert await opened(pool)


async def test_the_folder_of_replies_is_read_only(pool):
    assert "Read-only file system" in await pool.ask('run: touch "${CREWLINE_BELL%/*}/reply-0"')


def test_a_request_shows_all_that_would_happen():
    wanted = {"command": "ls \u202egnp.x\r", "description": "Look", "unsandboxed": True}
    request = read_request(json.dumps({"tool": "Bash", "input": wanted}))
    assert request.text == 'ls \\u202egnp.x\\r\n\n{\n "unsandboxed": true\n}'
    assert read_request({"tool": "Bash"}) is read_request("{") is None


async def test_a_disposable_group_ends_when_its_question_gets_no_answer(pool):
    async def has_ended(group):
        return await pool.db.one("SELECT 1 FROM endings WHERE group_id = ?", (group,))

    tasks = []
    for group in ("denied", "stopped"):
        await pool.do(OpenGroup(group, group, disposable=True))
        tasks.append(await pool.do(SubmitTask(group, 'call: ask_user {"question": "Why?"}', "ada")))
    for task in tasks:
        await pool.outcome(task)
        assert not await has_ended(task.group)
    await pool.do(Deny(await opened(pool, "denied")))
    await pool.do(StopGroup("stopped"))
    for group in ("denied", "stopped"):
        await pool.becomes("stopped", group)
        assert await has_ended(group)
