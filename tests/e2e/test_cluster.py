"""A hub with the bot, and a second service that has joined it."""

import json
import sys
import time
from http.client import HTTPConnection

import pytest

from crewline.bot import pruning
from crewline.runner.cluster.broker_process import stop_broker
from crewline.runner.storage import Database
from tests.support.cluster import free_url
from tests.support.deployment import Deployment
from tests.support.waiting import eventually

from .traces import ask


@pytest.fixture
def second(tmp_path, github, standin_agent, unstarted):
    (folder := tmp_path / "second").mkdir()
    with Deployment(folder, github, transport="none") as machine:
        del machine.config["github"]
        machine.config["cluster"] = {"labels": ["gpu"]}
        machine.use_agent(standin_agent)
        machine.home.log_file.touch()
        yield machine
        print(machine.log)
    unstarted.close()
    stop_broker(unstarted.home.broker_folder)
    assert "Traceback" not in machine.log


async def test_comments_wait_in_order_for_a_runner_that_is_away(
    unstarted, second, github, repo, issue
):
    hub = unstarted
    hub.config["cluster"] = {"url": free_url()}
    hub.config["memory"] = {"learn": False}
    hub.config["repositories"] = {repo.full_name: {"runs_on": ["gpu"]}}
    issue.repo.private = False
    await hub.start()
    headers = {"Authorization": f"Bearer {hub.home.token()}", "Content-Type": "application/json"}

    def api(method, path, body=None):
        return hub.request(method, f"/api{path}", body and json.dumps(body), headers)

    def is_present():
        return api("GET", "/runners")[1][1]["present"] and api("GET", "/runners")[1][1]["capacity"]

    await issue.comment("/crew too early")
    assert "No machine with the label `gpu`" in await issue.next_reply()
    _, invitation = api("POST", "/runners", {"runner": "lab"})
    second.home.runner_credential_file.write_text(invitation["credential"])
    await second.start()
    await eventually(is_present, timeout=60)
    seen = await ask(issue, "look\nrun: ls $PWD/README.md; echo $HOME", timeout=60)
    assert "\nREADME.md\n…/home" in seen  # The runner's paths are taken out, as the hub's are.
    [group] = hub.groups()
    assert group["runner"] == "lab"
    connection = HTTPConnection("127.0.0.1", hub.port)
    connection.request("GET", "/metrics", headers=headers)
    assert "\ncrewline_runs 1.0\n" in connection.getresponse().read().decode()
    connection.close()

    second.process.terminate()
    await eventually(lambda: not is_present(), timeout=60)
    await issue.comment("/crew one")
    assert "waits for the runner, which" in await issue.next_reply()
    await issue.comment("/crew two")
    status, refusal = api("POST", f"/groups/{group['id']}/stop")
    assert (status, refusal["error"]) == (503, "The runner `lab` is not connected.")
    elsewhere = await github.control.open_issue("On the hub")
    assert "You said: meanwhile" in await ask(elsewhere, "meanwhile", timeout=60)

    await hub.restart()
    await second.restart()
    assert "You said: one" in await issue.next_reply(timeout=60)
    assert "You said: two" in await issue.next_reply(timeout=60)
    assert len(issue.replies) == 5

    # What the bot keeps for a task stays, though the task is in another machine's table.
    hub.kill()
    task = group["last_task"]["id"]
    async with Database.open(hub.home.database) as db:
        async with db.write() as tx:
            await tx.run_many("REPLACE INTO claimed_tasks VALUES (?, 0)", [(task,), (task + 99,)])
        await pruning.forget(db, time.time(), sys.maxsize)
    assert hub.query("SELECT task FROM claimed_tasks WHERE task IN (?, ? + 99)", task, task) == [
        (task,)
    ]
