"""`kill -9` at each step: the comment is answered once, by an agent that was launched once."""

import pytest

from tests.support.waiting import eventually

from .traces import ask, has_file, prompts, task_states, workspace

WAIT_FOR_GO = "until [ -e .git/go ]; do sleep 0.02; done"
SLOW_REQUEST = f"/crew work\nrun: touch .git/working; {WAIT_FOR_GO}"


def count_launches(crewline, agent, *, before_start=":"):
    settings = crewline.config["integrations"]["claude-code"]
    script = f'echo launched >> .git/launches; {before_start}; exec "$0" "$@"'
    settings |= {"command": ["/bin/sh", "-c", script, str(agent)], "read": [str(agent.parent)]}


@pytest.fixture
async def crewline(unstarted, standin_agent):
    count_launches(unstarted, standin_agent)
    await unstarted.start()
    return unstarted


def go(crewline):
    (workspace(crewline) / ".git/go").touch()


async def answered_once(crewline, comment):
    issue = comment.issue
    assert "You said: work" in await issue.next_reply()
    await comment.gets_reaction("rocket")
    # A thread's tasks and replies keep their order, so any repeat would come before this.
    assert "You said: what next" in await ask(issue, "what next")
    assert comment.bot_reactions == ["eyes", "rocket"]
    assert task_states(crewline) == ["done", "done"]
    assert len(prompts(crewline)) == len(issue.replies) == 2
    assert len(issue.dashboards) <= 1
    assert (workspace(crewline) / ".git/launches").read_text() == "launched\n"


async def test_after_the_webhook_is_stored(crewline, github, issue):
    github.webhooks.hold()
    comment = await issue.comment("/crew work")
    [delivery] = github.webhooks.held
    status, _ = crewline.request("POST", "/webhook", delivery.body, delivery.headers)
    crewline.kill()
    assert status == 202
    assert crewline.query("SELECT id FROM inbox WHERE happening LIKE '%/crew work%'")
    github.webhooks.release()
    await github.webhooks.settled()
    await crewline.restart()
    await answered_once(crewline, comment)


async def test_during_the_clone(crewline, github, issue):
    fetch = github.faults.hang("POST", "/git-upload-pack$", stored=False)
    comment = await issue.comment("/crew work")
    await github.until(lambda: fetch.hits)
    await crewline.restart()
    # The first service's git has lived on until now, and fails while the second is at work.
    github.faults.clear()
    await answered_once(crewline, comment)


async def test_just_after_the_launch(unstarted, standin_agent, issue):
    crewline = unstarted
    count_launches(crewline, standin_agent, before_start=WAIT_FOR_GO)
    await crewline.start()
    comment = await issue.comment("/crew work")
    await eventually(lambda: has_file(crewline, ".git/launches"))
    crewline.kill()
    go(crewline)
    await eventually(lambda: "SessionStart" in spooled(crewline))
    await crewline.restart()
    await answered_once(crewline, comment)


async def test_in_the_middle_of_the_turn(crewline, issue):
    comment = await issue.comment(SLOW_REQUEST)
    await eventually(lambda: has_file(crewline, ".git/working"))
    await crewline.restart()
    go(crewline)
    await answered_once(crewline, comment)


async def test_while_the_agent_finishes_its_turn(crewline, issue):
    comment = await issue.comment(SLOW_REQUEST)
    await eventually(lambda: has_file(crewline, ".git/working"))
    crewline.kill()
    go(crewline)
    await eventually(lambda: "last_assistant_message" in spooled(crewline))
    assert not issue.replies
    await crewline.restart()
    await answered_once(crewline, comment)


@pytest.mark.parametrize("landed", [True, False], ids=["landed", "lost"])
async def test_while_the_reply_is_posted(crewline, github, issue, landed):
    comment = await issue.comment(SLOW_REQUEST)
    await github.until(lambda: issue.dashboard)  # or its POST would be the one to hang
    await eventually(lambda: has_file(crewline, ".git/working"))
    post = github.faults.hang("POST", "/comments$", stored=landed)
    go(crewline)
    await github.until(lambda: post.hits and len(issue.replies) == landed)
    assert "You said: work" in github.app_requests("POST", "/comments$")[-1].json["body"]
    await crewline.restart()
    await answered_once(crewline, comment)


def spooled(crewline):
    """All that the agent's hooks have written."""
    return "".join(file.read_text() for file in crewline.home.places.agents.glob("*/run/spool/*"))
