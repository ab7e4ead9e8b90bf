"""No agent starts here: the tasks' owner is not being served."""

import asyncio

import pytest

from crewline.runner.commands import MAX_TEXT_BYTES, GetGroup, OpenGroup, SubmitTask
from crewline.runner.errors import UserError
from crewline.runner.tasks.commands import ExplainRole, FindTask, GetTask, ListTasks
from crewline.runner.values import Document


def submission(text="work", group="g", **options):
    return SubmitTask(group, text, "operator", owner="absent", **options)


async def test_a_burst_keeps_each_key_once_and_each_refusal_to_itself(pool):
    await pool.do(OpenGroup("g", "A group"))
    burst = [submission(key=f"k{number % 100}") for number in range(200)]
    burst[150] = submission(target="codex/a", agent="nobody")
    answers = await asyncio.gather(*map(pool.do, burst), return_exceptions=True)
    assert isinstance(answers.pop(150), UserError)
    assert len({task.id for task in answers}) == 100
    page = await pool.do(ListTasks(group="g", open=True, before=51, limit=2))
    assert [task.id for task in page] == [49, 50]
    assert page[0].queued_for == "the plugin `absent`, which is not running"

    async def half_done(tx):
        await tx.run("DELETE FROM tasks")
        tx.on_commit(pytest.fail)
        raise UserError("no")

    both = pool.db.write_together(half_done), pool.do(submission())
    refused, admitted = await asyncio.gather(*both, return_exceptions=True)
    assert (str(refused), admitted.id) == ("no", 101)
    assert len(await pool.do(ListTasks(limit=200))) == 101

    for options, complaint in [
        ({"target": "a b"}, "A target is"),
        ({"target": "codx"}, "Did you mean `codex`"),
        ({"timeout_minutes": float("nan")}, "time limit"),
        ({"data": "x" * 70_000}, "64 KiB"),
        ({"documents": (Document("a", "x" * 300_000),)}, "256 KiB"),
        ({"documents": (Document("a", "1"), Document("a", "2"))}, "same name"),
    ]:
        with pytest.raises(UserError, match=complaint):
            await pool.do(submission(**options))


async def test_only_tasks_that_would_run_alike_are_merged(pool):
    await pool.do(OpenGroup("g", "A group"))
    first = await pool.do(submission(coalesce="c", background=True))
    joined = await pool.do(submission("more", coalesce="c", key="second"))
    assert (joined.id, joined.merged, joined.background) == (first.id, 1, False)
    assert await pool.do(submission("more", coalesce="c", key="second")) == joined
    assert await pool.do(FindTask("second")) == joined
    others = [
        submission(coalesce="d"),
        submission(coalesce="c", plan=True),
        submission(coalesce="c", target="claude-code/opus"),
        submission("x" * MAX_TEXT_BYTES, coalesce="c"),
    ]
    assert [(await pool.do(each)).id - first.id for each in others] == [1, 2, 3, 4]


async def test_settings_resolve_in_order_and_stay_as_they_were_admitted(unopened):
    unopened.settings["integrations"]["codex"] = {"model": "gpt"}
    unopened.settings |= {
        "roles": {"critic": {"model": "opus", "effort": "low", "timeout_minutes": 5}},
        "groups": {"standing": {"agents": [{"id": "ann"}]}},
    }
    pool = await unopened.open()

    async def explained(*arguments):
        answer = await pool.do(ExplainRole(*arguments))
        return [(each.value, each.source) for each in answer.settings]

    assert await explained("critic") == [
        ("claude-code", "defaults.integration"),
        ("opus", "roles.critic.model"),
        ("low", "roles.critic.effort"),
        ("5", "roles.critic.timeout_minutes"),
    ]
    assert await explained("critic", "codex", 2) == [
        ("codex", "request"),
        ("gpt", "integrations.codex.model"),
        (None, "the CLI"),
        ("2", "request"),
    ]
    await pool.do(OpenGroup("g", "A group", role="critic"))
    targets = (None, "claude-code/haiku", "codex", "codex/mini:high")
    tasks = [await pool.do(submission(target=target)) for target in targets]
    lead, colleague = (await pool.do(GetGroup("g"))).agents
    assert colleague.role.id == "critic"
    with pytest.raises(UserError, match="No agent of `standing` runs on `codex`"):
        await pool.do(submission(group="standing", target="codex"))

    pool.settings["roles"]["critic"] = {"model": "other"}
    await pool.reopen()
    now = [await pool.do(GetTask(task.id)) for task in tasks]
    assert [(task.agent, task.model, task.effort, task.timeout_minutes) for task in now] == [
        (lead.id, "opus", "low", 5),
        (lead.id, "haiku", "low", 5),
        (colleague.id, "gpt", None, 5),
        (colleague.id, "mini", "high", 5),
    ]
