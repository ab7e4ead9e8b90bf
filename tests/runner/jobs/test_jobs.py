import json

import pytest

from crewline.runner.commands import CancelTask, ChangeLead, GetGroup, StopAgent
from crewline.runner.errors import NotFound
from crewline.runner.events import TaskEnded, TaskWaits
from crewline.runner.jobs import keeper, logs
from crewline.runner.jobs.commands import GetJob, ListJobs, StopJob
from crewline.runner.messages.commands import ListMessages, SendMessage
from crewline.runner.pool import roster
from crewline.runner.service import end_all_runs
from tests.support.pool import API_KEY
from tests.support.waiting import eventually

UNTIL_GO = "until [ -e go ]; do sleep 0.05; done"


def start(command, **more):
    return f"call: start_job {json.dumps({'command': command, **more})}"


def go(pool):
    (pool.places.workspaces / "g" / "go").touch()


async def job_when(pool, number, condition):
    async def met():
        job = await pool.do(GetJob(number))
        return condition(job) and job

    return await eventually(met, timeout=30)


async def test_a_job_outlives_the_run_and_the_service_and_wakes_its_agent_once(unopened):
    unopened.settings["limits"] = {"idle_minutes": 0.002}
    pool = await unopened.open()
    task = await pool.submit("train\n" + start(f"echo epoch 1; {UNTIL_GO}; echo loss 0.1; exit 3"))
    await pool.event(TaskWaits)
    await pool.becomes("hibernating")
    await job_when(pool, 1, lambda job: job.log)
    group = await pool.do(GetGroup("g"))
    assert [(each.state, each.waiting) for each in group.open_tasks] == [("running", True)]
    assert [job.log for job in group.jobs] == ["epoch 1"]

    await pool.close()
    go(pool)
    await eventually((pool.places.state / "jobs/1/outcome").exists)
    await pool.open()
    result = (await pool.outcome(task)).result
    assert "Job 1 exited with status 3" in result
    assert "> loss 0.1" in result
    assert "> train" in result

    await pool.reopen()
    assert "Job 1" not in await pool.ask("anything else?")
    assert len(pool.seen(TaskEnded)) == len(await pool.do(ListMessages("g"))) == 2
    assert len(await pool.do(ListJobs())) == 1


async def test_a_job_has_the_workspace_and_no_credential(pool):
    look = 'cat mine; env; ls -A ~ ~/../home; echo "[[ is $([[ 1 ]] && echo bash)"'
    await pool.ask("run: echo from-the-agent > mine\n" + start(look))
    log = (await pool.do(GetJob(1, lines=200))).log
    assert "from-the-agent" in log
    assert "is bash" in log
    assert "home': No such file" in log
    assert API_KEY not in log
    assert "CREWLINE_" not in log


async def test_other_work_goes_on_and_ending_a_task_or_an_agent_ends_its_jobs(pool):
    slow = start("trap 'echo saved; exit' INT; echo up; while :; do sleep 0.05; done")
    first = await pool.submit(slow)
    second = await pool.submit(f"{slow}\n{slow}")
    assert "You said: hello" in await pool.ask("hello")
    assert [job.task for job in await pool.do(ListJobs())] == [second.id, first.id]
    await job_when(pool, 1, lambda job: job.log)

    await pool.do(CancelTask("g", first.id))
    job = await job_when(pool, 1, lambda job: job.ended_at)
    assert (job.state, job.reason) == ("stopped", "its task was cancelled")
    assert job.log.endswith("saved")
    assert (await pool.do(GetJob(2))).state == "running"
    with pytest.raises(NotFound, match="You have no job 2"):
        await pool.do(StopJob(2, agent="another"))

    await pool.do(StopAgent(second.agent))
    assert (await job_when(pool, 2, lambda job: job.ended_at)).state == "stopped"
    assert "+jobs" not in pool.tmux("list-sessions")
    assert len(await pool.do(ListMessages("g"))) == 3


async def test_the_agent_hears_how_a_job_was_cut_short(pool):
    assert "reached its time limit" in await pool.ask(start("sleep 600", minutes=0.001))

    task = await pool.submit(start("echo up; sleep 600"))
    await pool.ask("wait behind it")
    await job_when(pool, 2, lambda job: job.log)
    assert (await pool.do(StopJob(2))).state == "stopped"
    assert "the operator stopped it" in (await pool.outcome(task)).result

    steps = (start("touch go; sleep 600"), f"run: {UNTIL_GO}", 'call: stop_job {"job": 3}')
    own = await pool.ask("\n".join(steps))
    assert "its agent stopped it" in own
    assert "was cut short" not in own

    task = await pool.submit(start("echo up; sleep 600"))
    await pool.ask("wait behind it")
    await job_when(pool, 4, lambda job: job.log)
    await pool.close()
    end_all_runs(pool.places)
    await pool.open()
    assert "tmux went down" in (await pool.outcome(task)).result


async def test_a_waiting_task_has_no_deadline_and_passes_to_a_new_lead(pool):
    task = await pool.submit(start("echo up; sleep 600"))
    await pool.event(TaskWaits)
    await job_when(pool, 1, lambda job: job.log)
    [[spent]] = await pool.db.all("SELECT spent FROM tasks")
    [run] = (await roster.live_runs(pool.db)).values()
    assert spent > 0
    assert run.paste is None  # The deadline goes with it.
    await pool.do(ChangeLead("g", "claude-code/small"))
    assert "its agent was stopped" in (await pool.outcome(task)).result


async def test_a_job_with_no_task_reports_in_a_message(pool):
    await pool.ask("hello")
    await pool.do(SendMessage("g", start("echo built")))

    async def told():
        return [each for each in await pool.do(ListMessages("g")) if "> built" in each.text]

    [message] = await eventually(told, timeout=30)
    await pool.delivered(message)


async def test_bad_jobs_are_refused(pool):
    result = await pool.ask("\n".join([start(" "), start("true", minutes=9999), start("a\0")]))
    for cause in ("is empty", "at most 1440", "NUL"):
        assert cause in result
    assert await pool.do(ListJobs()) == ()


async def test_a_job_is_no_way_around_approval(unopened):
    unopened.settings["sandbox"] = "none"
    pool = await unopened.open()
    assert "would bypass the approval" in await pool.ask(start("true"))


async def test_the_log_is_capped_and_keeps_its_end(pool):
    await pool.ask(start("yes 0123456789 | head -c 13000000; printf '\\n10%%\\r\\033[1m99%%\\n'"))
    folder = pool.places.state / "jobs/1"
    assert sum(log.stat().st_size for log in folder.glob("log*")) <= 2 * keeper.LOG_FILE_BYTES
    assert logs.tail(folder, 1) == "99%"
