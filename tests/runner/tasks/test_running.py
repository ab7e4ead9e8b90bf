import asyncio

from crewline.runner.commands import CancelTask, SubmitTask
from crewline.runner.decisions.commands import Allow
from crewline.runner.errors import UserError
from crewline.runner.events import DecisionOpened, TaskStarted
from crewline.runner.owners import Dropped, Merged, Revised
from crewline.runner.tasks.commands import GetTask
from crewline.runner.values import Document
from tests.support.waiting import eventually


async def test_turns_follow_the_cap_and_the_workspace_across_a_restart(unopened):
    groups = {"g": {"agents": [{"id": "ann"}, {"id": "bob"}]}, "h": {"agents": [{"id": "eve"}]}}
    unopened.settings |= {"groups": groups, "limits": {"running_tasks": 1}}
    pool = await unopened.open()

    def submit(group, agent, text, **options):
        return pool.do(SubmitTask(group, text, "operator", agent=agent, **options))

    async def waits_for(task, obstacle):
        async def said():
            return obstacle in ((await pool.do(GetTask(task.id))).queued_for or "")

        await eventually(said)

    blocker = await submit("g", "ann", "sleep: 600")
    await pool.event(TaskStarted)
    asking = await submit("g", "ann", "permit: deploy")
    chore = await submit("h", "eve", "chore", background=True)
    beside = await submit("g", "bob", "beside")
    await pool.reopen()
    await waits_for(chore, "limits.running_tasks")
    await waits_for(beside, "its workspace")
    await waits_for(asking, "earlier work")

    await pool.do(CancelTask("g", blocker.id))
    decision = (await pool.event(DecisionOpened)).decision
    assert (await pool.outcome(chore)).state == "done"
    await pool.do(Allow(decision.number, "operator"))
    beside, asking, chore = [await pool.outcome(task) for task in (beside, asking, chore)]
    assert asking.started_at < chore.started_at < asking.ended_at < beside.started_at


async def test_an_owners_tasks_wait_for_it_and_are_prepared_last(pool):
    rules = (Document("RULES.md", "Never mock."),)
    first = await pool.submit("one", owner="p", coalesce="c", data="1", documents=rules)
    await pool.submit("two", owner="p", coalesce="c", data="2")
    stale, broken = [await pool.submit(text, owner="p") for text in ("stale", "broken")]
    assert await pool.ask("passing") == "You said: passing"
    given, asked, go = [], asyncio.Event(), asyncio.Event()

    async def preparer(preparation):
        given.append(preparation)
        if preparation.text == "broken":
            raise UserError("The thread is gone.")
        if preparation.text != "one":
            return Dropped("Too late.")
        asked.set()
        await go.wait()
        return Revised("fresh\nprompt:")

    with pool.runner.owners.serving("p", preparer):
        await asyncio.wait_for(asked.wait(), 30)
        late = await pool.submit("three", owner="p", coalesce="c")
        chores = [await pool.submit(text, background=True, coalesce="d") for text in "aba"]
        urgent = await pool.submit("prompt:")
        go.set()
        first, stale, broken, late, urgent, chore = [
            await pool.outcome(task) for task in (first, stale, broken, late, urgent, chores[0])
        ]
    assert (given[0].task.data, given[0].merged) == ("1", (Merged("two", "2"),))
    assert [each.text for each in given] == ["one", "stale", "broken", "three"]
    assert first.result.startswith("You said: fresh")
    assert "RULES.md\\nNever mock." in first.result
    assert "Never mock." not in urgent.result
    assert (stale.state, stale.result, stale.started_at) == ("cancelled", "Too late.", None)
    assert (broken.state, broken.result[-19:]) == ("failed", "The thread is gone.")
    assert urgent.ended_at < chore.started_at
    assert chore.result == "You said: a\n\nb"

    before = await pool.lead()
    await pool.ask("again", target="claude-code/opus")
    after = await pool.lead()
    assert (after.generation, after.session) == (before.generation + 1, before.session)
    assert any("opus" in " ".join(each.cmdline()) for each in pool.processes(after))
