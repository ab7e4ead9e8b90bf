import json
from dataclasses import replace

from crewline.runner.commands import RestartAgent
from crewline.runner.memory import audiences, records
from crewline.runner.memory.commands import AddMemory, GetTaskMemory
from crewline.runner.settings import RunnerSettings
from crewline.runner.subtasks.commands import CreateSubtask
from crewline.runner.values import NO_MEMORY, MemoryAccess
from crewline.runner.workspaces.commands import OpenLocalRepository
from tests.runner.subtasks.requests import git


async def run(pool, text, **options):
    """Its result, and what memory added to it."""
    task = await pool.outcome(await pool.submit(text, **options))
    assert task.state == "done", task
    return task.result, (await pool.do(GetTaskMemory(task.id))).injections


async def test_a_session_is_given_a_note_once_and_reads_only_its_audiences(pool, tmp_path):
    git(tmp_path, "init", "-b", "main")
    git(tmp_path, "commit", "--allow-empty", "-m", "First")
    git(tmp_path, "switch", "-c", "work")
    (tmp_path / "invoice_totals.py").touch()
    git(tmp_path, "add", ".")
    git(tmp_path, "commit", "-m", "Second")
    git(tmp_path, "switch", "main")
    local = await pool.do(OpenLocalRepository(str(tmp_path)))
    checkout = replace(local, ref="refs/heads/work", commit=None)
    rule = await pool.do(AddMemory(str(tmp_path), "We never mock the database here."))
    paths = await pool.do(AddMemory(str(tmp_path), "Round each line of an invoice."))
    hinted = await pool.do(AddMemory("shared", "Zebras are striped.", topics=("animals",)))
    other = await pool.do(AddMemory("repository:9", "Their database password is hunter2."))

    result, [given] = await run(pool, "Test the databases.\nprompt:", checkout=checkout)
    assert given.received
    assert json.dumps(given.text)[1:-1] in result
    assert "can be wrong" in given.text
    assert {each.account: (each.why, each.left_out) for each in given.considered} == {
        rule.id: ("it matches: databases", None),
        paths.id: ("it matches: invoice_totals", None),
    }

    await pool.do(RestartAgent((await pool.lead()).id))
    calls = [
        "memory_describe {}",
        'memory_search {"query": "database"}',
        f'memory_read {{"id": "{other.id}"}}',
        f'memory_read {{"id": "{paths.id}"}}',
    ]
    result, [again] = await run(pool, "\n".join(f"call: {each}" for each in calls))
    assert (again.text, again.considered[0].left_out) == ("", "the session has it already")
    for shown in (rule.body, paths.body, "animals", "no account with that id"):
        assert shown in result
    assert "hunter2" not in result
    assert "repository:9" not in result

    result, none = await run(pool, f"zebra\nprompt:\ncall: {calls[3]}", memory=NO_MEMORY)
    assert (none, "striped" in result, paths.body in result) == ((), False, False)
    _, [given] = await run(pool, "database", memory=MemoryAccess(hints=("zebra",)))
    assert [each.account for each in given.considered] == [hinted.id]

    pool.settings["memory"] = {"enabled": False}
    await pool.reconfigure()
    assert (await run(pool, "database"))[1] == ()


async def test_children_and_merges_gain_no_audience(pool):
    async def reads(task):
        return audiences.of(RunnerSettings(), await records.circumstances(pool.db, task.id)).read

    access = MemoryAccess(read=("team",))
    parent = await pool.submit("x", owner="absent", coalesce="c", memory=access)
    hinted = replace(access, hints=("y",))
    assert (await pool.submit("y", owner="absent", coalesce="c", memory=hinted)).id == parent.id
    assert (await pool.submit("z", owner="absent", coalesce="c")).id != parent.id

    child = await pool.do(CreateSubtask("a", "Child", parent=parent.id))
    alone = await pool.do(CreateSubtask("b", "Alone", parent=parent.id, isolated=True))
    assert (await reads(child.task), await reads(alone.task)) == (("team",), ())
