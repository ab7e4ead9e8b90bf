"""A runner is lost in the middle of `/crew pr`, and its operator has only a phone."""

import json
from http.client import HTTPConnection

from tests.support.cluster import free_url
from tests.support.waiting import eventually

from .test_cluster import second  # noqa: F401
from .test_pulls import commit, git, pulls
from .traces import ask


async def test_a_comment_moves_the_work_and_the_pull_request_is_shipped(
    unstarted,
    second,  # noqa: F811
    github,
    repo,
    issue,
    tmp_path,
):
    hub, alarms = unstarted, tmp_path / "alarms"
    hub.config["cluster"] = {"url": free_url(), "lost_minutes": 0.02}
    hub.config["memory"] = {"learn": False}
    hub.config["uptime"] = {"alarm_command": f"cat >> {alarms}"}
    hub.config["github"] |= {"writes": {"burst": 80}}
    await hub.start()
    headers = {"Authorization": f"Bearer {hub.home.token()}", "Content-Type": "application/json"}

    def api(method, path, body=None):
        return hub.request(method, f"/api{path}", body and json.dumps(body), headers)[1]

    invitation = api("POST", "/runners", {"runner": "lab"})
    second.home.runner_credential_file.write_text(invitation["credential"])
    await second.start()
    await eventually(lambda: api("GET", "/runners")[1]["condition"] == "ready", timeout=60)
    await eventually(lambda: api("GET", "/runners")[1]["capacity"], timeout=60)
    api("POST", "/runners/hub/drain", {})
    await ask(issue, f"first\n{commit('first.txt')}", timeout=60)
    api("POST", "/runners/hub/resume", {})
    hang = "run: touch .git/here; while [ -e .git/hang ]; do sleep 0.1; done"
    [workspace] = (
        each for each in second.home.places.workspaces.iterdir() if (each / ".git").exists()
    )
    (workspace / ".git/hang").touch()
    comment = await issue.comment(f"/crew pr add a file\n{hang}\n{commit('second.txt')}")
    await eventually((workspace / ".git/here").exists, timeout=60)
    await eventually(
        lambda: not any((second.home.state / "checkpoints-owed").iterdir()), timeout=60
    )
    await eventually(lambda: hub.groups()[0]["open_tasks"][0]["started_at"], timeout=60)
    second.kill()

    [overview] = await eventually(lambda: list(github.control.issues.values()))
    told = await overview.next_reply(timeout=60)
    assert told.startswith("@")
    assert "The runner `lab` is lost, with 1 group" in told
    await eventually(lambda: alarms.exists() and "runner evacuate lab" in alarms.read_text())
    await eventually(lambda: any("machine is lost" in c.body for c in issue.comments), timeout=60)
    assert "on lab (lost)" in hub.run("status")
    connection = HTTPConnection("127.0.0.1", hub.port)
    connection.request("GET", "/metrics", headers=headers)
    assert 'crewline_runners{state="lost"} 1.0' in connection.getresponse().read().decode()
    connection.close()
    await overview.comment("/crew runner lab evacuate")

    assert "Started again: 1 task" in await issue.next_reply(timeout=60)
    await issue.next_reply(timeout=60)
    await comment.gets_reaction("rocket")
    [pull] = pulls(repo)
    assert {"first.txt", "second.txt"} <= set(
        git(repo, "ls-tree", "--name-only", pull.pull.head).split()
    )
    assert len(issue.replies) == 3
    assert hub.groups()[0]["runner"] == "hub"
    assert api("POST", "/runners/lab/evacuate", {})["groups"] == 0
