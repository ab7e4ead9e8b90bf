"""`kill -9` at each step: the comment is answered once, by an agent that was launched once.

Each step has a thread of its own, so that one kill can meet several of them.
"""

import json
from contextlib import contextmanager

import pytest

from tests.support.waiting import eventually

from .traces import PROMPT_LOG, ask

WAIT_FOR_GO = "until [ -e .git/go ]; do sleep 0.02; done"
SLOW_REQUEST = f"/crew work\nrun: touch .git/working; {WAIT_FOR_GO}"


@pytest.fixture
def hold_launches(tmp_path):
    """While this file exists, an agent that is launched waits for its `go`."""
    (tmp_path / "signals").mkdir()
    return tmp_path / "signals/hold"


@pytest.fixture
async def crewline(unstarted, standin_agent, hold_launches):
    # The launch is counted after the look at the file, which a test may then remove.
    count = "echo launched >> .git/launches"
    script = f"if [ -e {hold_launches} ]; then {count}; {WAIT_FOR_GO}; else {count}; fi"
    script += '; exec "$0" "$@"'
    unstarted.config["integrations"]["claude-code"] |= {
        "command": ["/bin/sh", "-c", script, str(standin_agent)],
        "read": [str(standin_agent.parent), str(hold_launches.parent)],
    }
    unstarted.config["github"]["writes"] = {"burst": 80}
    await unstarted.start()
    return unstarted


class Thread:
    """An issue with one request, named after the step at which the kill meets it."""

    def __init__(self, crewline, step):
        self.crewline, self.step = crewline, step

    async def request(self, text):
        self.issue = await self.crewline.github.repo.open_issue(self.step)
        self.comment = await self.issue.comment(text)
        return self

    def of_tasks(self, column):
        tasks = "tasks JOIN groups ON groups.id = group_id WHERE instr(groups.title, ?)"
        rows = self.crewline.query(
            f"SELECT tasks.{column} FROM {tasks} ORDER BY tasks.id", self.step
        )
        return [value for (value,) in rows]

    def file(self, name):
        return self.crewline.home.places.workspaces / self.of_tasks("group_id")[0] / name

    async def makes(self, name):
        with self.named():
            await eventually(lambda: self.of_tasks("id") and self.file(name).exists())

    def go(self):
        self.file(".git/go").touch()

    async def spools(self, text):
        """Until the agent's hooks have written it."""
        spool = self.crewline.home.places.agents / self.of_tasks("agent")[0] / "run/spool"
        with self.named():
            await eventually(lambda: any(text in file.read_text() for file in spool.glob("*")))

    async def is_answered_once(self):
        issue, comment = self.issue, self.comment
        with self.named():
            assert "You said: work" in await issue.next_reply()
            await comment.gets_reaction("rocket")
            # A thread's tasks and replies keep their order, so any repeat would come before this.
            assert "You said: what next" in await ask(issue, "what next")
            assert comment.bot_reactions == ["eyes", "rocket"]
            assert self.of_tasks("state") == ["done", "done"]
            prompts = [*map(json.loads, self.file(PROMPT_LOG).read_text().splitlines())]
            assert len(prompts) == len(issue.replies) == 2
            assert len(issue.dashboards) <= 1
            assert self.file(".git/launches").read_text() == "launched\n"

    @contextmanager
    def named(self):
        try:
            yield
        except AssertionError as error:
            error.add_note(f"Killed {self.step}.")
            raise


async def test_before_the_reply(crewline, github, hold_launches):
    await during_the_clone_and_after_the_webhook(crewline, github)
    await around_the_turn(crewline, hold_launches)
    assert crewline.query("SELECT count(*), count(DISTINCT group_id) FROM tasks") == [(10, 5)]


async def test_while_the_reply_is_posted(crewline, github):
    await during_the_post(crewline, github, "after the reply has landed", landed=True)
    await during_the_post(crewline, github, "while the reply is lost", landed=False)
    assert crewline.query("SELECT count(*), count(DISTINCT group_id) FROM tasks") == [(4, 2)]


async def during_the_clone_and_after_the_webhook(crewline, github):
    fetch = github.faults.hang("POST", "/git-upload-pack$", stored=False)
    cloning = await Thread(crewline, "during the clone").request("/crew work")
    await github.until(lambda: fetch.hits)
    await github.webhooks.settled()

    github.webhooks.hold()
    stored = await Thread(crewline, "after the webhook is stored").request("/crew work, stored")
    *_, delivery = github.webhooks.held
    status, _ = crewline.request("POST", "/webhook", delivery.body, delivery.headers)
    crewline.kill()
    assert status == 202
    assert crewline.query("SELECT id FROM inbox WHERE happening LIKE '%/crew work, stored%'")
    github.webhooks.release()
    await github.webhooks.settled()
    await crewline.restart()
    # The first service's git has lived on until now, and fails while the second is at work.
    github.faults.clear()
    for thread in (cloning, stored):
        await thread.is_answered_once()


async def around_the_turn(crewline, hold_launches):
    working = await Thread(crewline, "in the middle of the turn").request(SLOW_REQUEST)
    finishing = await Thread(crewline, "while the agent finishes its turn").request(SLOW_REQUEST)
    for thread in (working, finishing):
        await thread.makes(".git/working")
    hold_launches.touch()
    launched = await Thread(crewline, "just after the launch").request("/crew work")
    await launched.makes(".git/launches")
    crewline.kill()
    hold_launches.unlink()

    launched.go()
    finishing.go()
    await launched.spools("SessionStart")
    await finishing.spools("last_assistant_message")
    assert not finishing.issue.replies
    await crewline.restart()
    working.go()
    for thread in (launched, working, finishing):
        await thread.is_answered_once()


async def during_the_post(crewline, github, step, *, landed):
    thread = await Thread(crewline, step).request(SLOW_REQUEST)
    issue, path = thread.issue, f"/{thread.issue.number}/comments$"
    await github.until(lambda: issue.dashboard)  # or its POST would be the one to hang
    await thread.makes(".git/working")
    post = github.faults.hang("POST", path, stored=landed)
    thread.go()
    await github.until(lambda: post.hits and len(issue.replies) == landed, what=step)
    assert "You said: work" in github.app_requests("POST", path)[-1].json["body"], step
    await crewline.restart()
    await thread.is_answered_once()
