"""A job and a service across `kill -9`, seen from the thread and the keyboard."""

import json
import re

from tests.support.waiting import eventually

from .traces import has_file, task_states, workspace

WORK = "echo epoch 1; touch up; until [ -e go ]; do sleep 0.05; done; echo loss 0.1"


def start(command):
    return f"call: start_job {json.dumps({'command': command})}"


async def test_a_job_and_a_service_outlast_a_kill(unstarted, issue):
    crewline = unstarted
    crewline.config["services"] = {"lab": {"command": "echo serving; sleep 600"}}
    await crewline.start()
    until_up = "run: until [ -e up ]; do sleep 0.05; done"
    comment = await issue.comment(f"/crew train\n{start(WORK)}\n{start('sleep 600')}\n{until_up}")
    await eventually(lambda: has_file(crewline, "up"), timeout=30)
    await eventually(lambda: crewline.query("SELECT 1 FROM tasks WHERE waiting"), timeout=30)
    await eventually(lambda: "Waiting for a job" in (issue.dashboard or ""), timeout=30)
    status = crewline.run("status")
    assert re.search(r"lab +running", status)
    assert re.search(r"task 1 +waiting.*job 1 +running.*\n +epoch 1\n", status, re.DOTALL)

    await crewline.restart()
    assert "the operator stopped it" in crewline.run("job", "stop", "2")
    crewline.kill()
    (workspace(crewline) / "go").touch()
    await crewline.restart()
    assert "Job 1 exited with status 0" in await issue.next_reply()
    await comment.gets_reaction("rocket")
    assert task_states(crewline) == ["done"]
    assert crewline.run("job", "show", "1").endswith("epoch 1\nloss 0.1\n")
    assert crewline.run("service", "logs", "lab") == "serving\n"
