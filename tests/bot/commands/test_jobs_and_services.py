"""Conversations with the real runner and the stand-in agent."""

import json

import pytest

from crewline.runner.jobs.commands import GetJob, ListJobs
from crewline.runner.places import Places
from crewline.runner.service import end_all_runs, open_runner
from crewline.runner.settings import RunnerSettings
from tests.support.waiting import eventually

TOKEN = "a-notebook-token"


@pytest.fixture
async def live(unstarted_crew, standin_agent, tmp_path, short_path):
    crew = unstarted_crew
    crew.places = places = Places(tmp_path / "home", tmp_path / "home/state", short_path)
    places.state.mkdir(parents=True)
    agent = {"command": [str(standin_agent)], "env": {"ANTHROPIC_API_KEY": "stand-in"}}
    lab = {"command": 'echo "open with $TOKEN"; touch up; sleep 600', "env": {"TOKEN": TOKEN}}
    settings = RunnerSettings(integrations={"claude-code": agent}, services={"lab": lab})
    try:
        async with open_runner(settings, crew.db, places) as crew.runner:
            await crew.start(writes={"burst": 500, "per_minute": 500})
            yield crew
            await crew.stop()
    finally:
        end_all_runs(places)


async def say(issue, text):
    await issue.comment(text)
    return await issue.next_reply()


async def test_a_task_waits_for_its_job_in_view(live, issue, repo):
    command = "echo epoch $((6 * 7)); until [ -e go ]; do sleep 0.05; done"
    await issue.comment(f"/crew train\ncall: start_job {json.dumps({'command': command})}")
    await say(issue, "/crew meanwhile")
    [job] = await live.runner.execute(ListJobs())

    async def has_printed():
        return (await live.runner.execute(GetJob(job.id))).log

    await eventually(has_printed)
    status = await say(issue, "/crew status")
    assert "Waiting for a job" in status
    assert "epoch 42" in status

    repo.private = False
    await live.bot.repositories.refresh()
    status = await say(issue, "/crew status")
    assert "**Job 1**" in status
    assert "epoch 42" not in status

    (live.places.workspaces / job.group / "go").touch()
    assert "Job 1 exited with status 0" in await issue.next_reply()


async def test_a_service_is_driven_from_comments(live, issue, repo):
    log = live.places.state / "services/lab/log"
    await eventually(lambda: log.exists() and log.read_text())
    shown = await say(issue, "/crew service lab logs")
    assert "open with" in shown
    assert TOKEN not in shown
    assert "`/crew service lab stop`" in await say(issue, "/crew service lab stpo")
    assert "There is no service `lba`" in await say(issue, "/crew service lba stop")
    assert "`lab` is stopped" in await say(issue, "/crew service Lab stop")
    assert "`lab` is running" in await say(issue, "/crew service lab restart")

    repo.private = False
    await live.bot.repositories.refresh()
    shown = await say(issue, "/crew service lab logs")
    assert "control repository" in shown
    assert "open with" not in shown
