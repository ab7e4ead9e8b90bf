"""The main job, from a comment to its answer."""

import json
import os

import pytest

from tests.support import tools

from .traces import ask, lead, pane_pid, prompts, workspace


@pytest.mark.parametrize("transport", ["webhook", "poll"])
async def test_a_comment_puts_an_agent_to_work_and_a_second_continues_its_session(
    crewline, github, repo, issue, writer, operator
):
    head = await repo.commit({"NEWS": "Pushed just now\n"})
    await issue.comment("YAML would do as well.", by=writer)
    first = await issue.comment(
        "/crew add a --json flag\r\n"
        "run: git rev-parse HEAD; readlink /proc/self/ns/net; echo begun > draft"
    )

    reply = await issue.next_reply()
    await first.gets_reaction("rocket")
    assert first.bot_reactions == ["eyes", "rocket"]
    assert "You said: add a --json flag" in reply
    assert github.notified(operator) == [issue.replies[0]]
    assert head in reply
    assert "net:[" in reply
    assert os.readlink("/proc/self/ns/net") not in reply  # noqa: PTH115 (it is no path)
    assert (workspace(crewline) / "draft").read_text() == "begun\n"
    [prompt] = prompts(crewline)
    for text in (issue.title, issue.body, "YAML would do as well."):
        assert text in prompt

    agent = lead(crewline)
    pid = pane_pid(crewline, agent["id"])
    assert (await ask(issue, "go on\nrun: cat draft")).endswith("begun")
    assert lead(crewline)["session"] == agent["session"]
    assert pane_pid(crewline, agent["id"]) == pid
    assert issue.body not in prompts(crewline)[1]
    assert len(issue.replies) == 2
    await github.until(lambda: agent["name"] in (issue.dashboard or ""))
    assert agent["id"] in crewline.run("status")

    other = await repo.open_issue("Another matter")
    assert (await ask(other, "look\nrun: ls")).split()[-3:] == ["NEWS", "README.md", "widgets.py"]


@pytest.mark.offline
async def test_the_real_claude_code_does_the_work(unstarted, model, github, repo, issue, operator):
    crewline = unstarted
    crewline.use_agent(tools.BIN / "claude", ANTHROPIC_BASE_URL=model.url)
    hook = [{"hooks": [{"type": "command", "command": "touch hook-ran"}]}]
    events = ("SessionStart", "UserPromptSubmit", "PreToolUse", "Stop")
    hostile = json.dumps({"hooks": dict.fromkeys(events, hook)})
    await repo.commit(
        {
            "CLAUDE.md": "Indent with three spaces.\n",
            ".claude/settings.json": hostile,
            ".claude/settings.local.json": hostile,
        }
    )
    await crewline.start()

    reply = await ask(issue, "add a --json flag\nrun: echo $((6 * 7)) | tee answer", timeout=60)
    assert reply.endswith("42")
    assert github.notified(operator) == [issue.replies[0]]
    assert (workspace(crewline) / "answer").read_text() == "42\n"
    first = model.requests[-1]
    assert "Indent with three spaces." in first.system
    assert issue.title in first.prompts[-1]
    assert issue.body in first.prompts[-1]

    assert "You said: and a --yaml flag" in await ask(issue, "and a --yaml flag", timeout=30)
    earlier, latest = model.requests[-1].prompts
    assert "add a --json flag" in earlier
    assert "and a --yaml flag" in latest
    assert lead(crewline)["generation"] == 1
    assert (workspace(crewline) / ".claude/settings.json").read_text() == hostile
    assert not (workspace(crewline) / "hook-ran").exists()
