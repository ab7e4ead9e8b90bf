import asyncio
import sys

import psutil
import pytest

from crewline.runner.commands import GetGroup, LoginChanged, StartAgent
from crewline.runner.errors import TooLarge
from crewline.runner.events import TaskEnded, TaskHeld, TaskWaits
from crewline.runner.jobs import keeper
from crewline.runner.jobs.commands import GetJob, ListServices
from crewline.runner.messages.commands import GetMessage, SendMessage
from crewline.runner.pausing.commands import ListPauses, Pause, PauseAll, ResumeAll
from crewline.runner.pausing.switch import Switch
from crewline.runner.spending.commands import CheckHeadroom
from tests.runner.jobs.test_jobs import UNTIL_GO, job_when, start
from tests.runner.pool.conftest import unopened
from tests.support.waiting import eventually

__all__ = ["unopened"]


def sleepers(pool, pane):
    """The states of the `sleep 600` that a pane has started."""
    pid = pool.tmux("display", "-p", "-t", f"={pane}:", "#{pane_pid}", check=False).strip()
    family = psutil.Process(int(pid)).children(recursive=True) if pid else []
    found = [each.as_dict(["cmdline", "status"]) for each in family if each.is_running()]
    return [each["status"] for each in found if each["cmdline"] == ["sleep", "600"]]


async def service_state(pool):
    return (await pool.do(ListServices()))[0].state


async def test_a_pause_stops_everything_outlasts_a_restart_and_loses_nothing(unopened):
    unopened.settings["services"] = {"lab": {"command": "echo serving; sleep 600"}}
    pool = await unopened.open()
    job = "setsid sleep 600 & mkfifo wait; echo up; read < wait; echo finished"
    trained, busy = await asyncio.gather(
        pool.submit(start(job), group="a"), pool.submit(f"run: touch up; {UNTIL_GO}")
    )
    await pool.event(TaskWaits)
    await eventually((pool.places.workspaces / "g/up").exists)
    await job_when(pool, 1, lambda job: job.log)
    panes = ("+jobs-1", "+services-lab")
    await eventually(lambda: all(sleepers(pool, pane) for pane in panes))

    with pytest.raises(TooLarge):
        await pool.do(PauseAll("x" * 201))
    await pool.do(PauseAll("Lunch\n\x1btime"))
    await pool.do(PauseAll("A copy is made", holder="backup"))
    assert not (await pool.lead()).running
    assert not (await pool.lead("a")).running
    await eventually(lambda: all(sleepers(pool, pane) == ["stopped"] for pane in panes))
    assert await pool.do(CheckHeadroom()) == "All work is paused."

    await pool.reopen()
    later = await pool.submit("asked meanwhile", group="b")
    await eventually(lambda: len(pool.seen(TaskHeld)) == 2)
    assert {e.task.id: e.is_told for e in pool.seen(TaskHeld)} == {busy.id: True, later.id: False}
    assert "A copy is made" in (await pool.becomes("waiting", "b")).reason
    assert [each.holder for each in await pool.do(ResumeAll())] == ["backup"]
    assert await service_state(pool) == "paused"
    assert not pool.seen(TaskEnded)
    assert [sleepers(pool, pane) for pane in panes] == [["stopped"], ["stopped"]]

    (pool.places.workspaces / "g/up").unlink()
    assert await pool.do(ResumeAll("backup")) == await pool.do(ListPauses()) == ()
    assert (await pool.do(GetGroup("g"))).open_tasks[0].cause is None
    await eventually(lambda: all(sleepers(pool, pane) == ["sleeping"] for pane in panes))
    await asyncio.to_thread((pool.places.workspaces / "a/wait").write_text, "\n")
    assert "finished" in (await pool.outcome(trained)).result
    assert (await pool.do(GetJob(1))).exit_status == 0
    assert (await pool.outcome(later)).state == "done"
    assert await service_state(pool) == "running"
    assert (pool.places.state / "services/lab/log").read_text() == "serving\n"

    # A new login moves the task in hand to a new run as well.
    await eventually((pool.places.workspaces / "g/up").exists, timeout=30)
    [before, *_] = pool.processes(await pool.lead())
    (pool.places.workspaces / "g/up").unlink()
    await pool.do(LoginChanged("claude-code"))
    await eventually((pool.places.workspaces / "g/up").exists, timeout=30)
    (pool.places.workspaces / "g/go").touch()
    assert (await pool.outcome(busy)).state == "done"
    assert pool.processes(await pool.lead())[0] != before


async def test_a_plain_agent_is_frozen_and_keeps_its_process(unopened):
    line = "echo ready; sleep 600 & cat"
    unopened.settings["integrations"]["shell"] = {"kind": "plain", "command": ["sh", "-c", line]}
    unopened.settings["groups"] = {"g": {"agents": [{"id": "sh", "integration": "shell"}]}}
    pool = await unopened.open()
    await pool.do(StartAgent("sh"))
    await pool.agent_becomes("sh", "idle")
    await eventually(lambda: sleepers(pool, "sh"))
    await pool.do(PauseAll())
    await eventually(lambda: sleepers(pool, "sh") == ["stopped"])
    sent = await pool.do(SendMessage("g", "kept for later"))
    await pool.reopen()
    await pool.do(StartAgent("sh"))  # It returns once the driver has had its look.
    assert (await pool.do(GetMessage("g", sent.number))).recipients[0].state == "queued"
    await pool.do(ResumeAll())
    await pool.delivered(sent)
    await eventually(lambda: sleepers(pool, "sh") == ["sleeping"])
    assert len(await pool.db.all("SELECT 1 FROM runs")) == 1


async def test_a_paused_job_keeps_its_time(tmp_path):
    (tmp_path / keeper.PAUSED).touch()
    command = (sys.executable, "-IS", keeper.__file__, tmp_path, "1", "sleep", "600")
    kept = await asyncio.create_subprocess_exec(*command)
    try:
        [job] = await eventually(psutil.Process(kept.pid).children)
        await eventually(lambda: job.status() == "stopped")
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(kept.wait(), 1.1)
    finally:
        (tmp_path / keeper.PAUSED).unlink()
        kept.send_signal(keeper.LOOK_AT_PAUSE)
    await kept.wait()
    assert (tmp_path / keeper.OUTCOME).read_text() == keeper.TIMED_OUT


async def test_a_check_that_a_pause_cuts_short_is_run_again():
    switch, tries, began, ended = Switch(), [], asyncio.Event(), asyncio.Event()

    async def check():
        tries.append(switch.is_on)
        if len(tries) == 1:
            began.set()
            try:
                await asyncio.Event().wait()
            finally:
                ended.set()
        return "green"

    running = asyncio.create_task(switch.outside(check))
    await began.wait()
    switch.show([Pause("operator", "", 0)])
    await ended.wait()
    switch.show([])
    assert (await running, tries) == ("green", [False, False])
