"""One conversation, held with the stand-in agent and with Claude Code on the scripted model."""

import shutil

import pytest

from tests.standins.claude_pane import API_KEY, ClaudePane
from tests.standins.mcp_server import echo_server
from tests.support.waiting import eventually

ENVELOPE = ["[crewline 7-ab12] Task from ada.\nrun: echo context", "\n[request 7-ab12]\n"]


@pytest.fixture(params=["stand-in", pytest.param("real", marks=pytest.mark.offline)])
def claude(request, standin_agent, model, short_path):
    program = shutil.which("claude") if request.param == "real" else standin_agent
    if program is None:
        pytest.skip("Claude Code is missing. `make test` installs it.")
    claude = ClaudePane(program, short_path, model.url)
    claude.is_real = request.param == "real"
    yield claude
    claude.close()


def last_text(claude):
    content = claude.transcript()[-1]["message"]["content"]
    return content if isinstance(content, str) else content[0].get("text")


async def test_turns_tools_and_failures(claude, model):
    role = claude.folder / "role.md"
    role.write_text("Answer in haiku.")
    with echo_server() as mcp_config:
        started = await claude.start(
            "--mcp-config", mcp_config, "--append-system-prompt-file", role, CREW_TOKEN="t0ken"
        )
        project = str(claude.workdir).replace("/", "-").replace(".", "-").replace("_", "-")
        assert started["transcript_path"].endswith(f"/projects/{project}/{claude.session_id}.jsonl")
        assert started["source"] == "startup"

        pastes = [*ENVELOPE, "héllo\tyou\n[end 7-ab12]"]
        for text in pastes:
            claude.pane.paste(text)
        claude.pane.press("Enter")
        receipt = await claude.hook("UserPromptSubmit")
        assert receipt["prompt"] == "".join(pastes).replace("\t", "    ")
        assert await claude.answer() == "You said: héllo    you"

        request = 'run: echo one\ncall: echo {"text": "two"}'
        claude.pane.send(request)
        used = await claude.hook("PostToolUse")
        assert (used["tool_name"], used["tool_response"]["stdout"]) == ("Bash", "one")
        assert (await claude.hook("PreToolUse"))["tool_name"] == "mcp__crew__echo"
        assert await claude.answer() == f"You said: {request}\n\none\n\ntwo (Bearer t0ken)"

    claude.pane.send("a\nb\nc\nsystem:")
    assert (await claude.hook("UserPromptSubmit"))["prompt"].strip().startswith("<pasted_content")
    assert "Answer in haiku." in await claude.answer()

    claude.pane.send("silent:")
    assert "last_assistant_message" not in await claude.hook("Stop")

    claude.pane.send("fail: authentication_failed Bad key")
    failure = await claude.hook("StopFailure")
    assert failure["error"] == "authentication_failed"
    assert "Bad key" in failure["last_assistant_message"]
    await eventually(lambda: claude.transcript()[-1].get("isApiErrorMessage"))

    if claude.is_real:
        assert model.requests[0].headers["x-api-key"] == API_KEY
        assert "Bash" in model.requests[0].tools


async def test_dialogs_interrupts_and_resuming(claude):
    claude.launch(session="--resume")
    assert await eventually(claude.pane.exit_status) == "1"
    await claude.start()

    claude.pane.send("permit: touch made")
    assert "tool_use_id" not in await claude.hook("PermissionRequest")
    await eventually(lambda: "Do you want to proceed?" in claude.pane.screen())
    await claude.enter_until("PostToolUse")
    await claude.hook("Stop")

    claude.reply_to_requests({"behavior": "deny", "message": "Not today"})
    claude.pane.send("permit: touch other")
    assert "Not today" in await claude.answer()

    claude.pane.send("run: echo begun\nsleep: 60")
    await claude.hook("PostToolUse")
    await eventually(lambda: "begun" in str(claude.transcript()[-1]["message"]["content"][0]))
    hooks_before = claude.hooks()
    claude.pane.press("Escape")
    await eventually(lambda: (last_text(claude) or "").startswith("[Request interrupted by user"))
    assert claude.hooks() == hooks_before

    claude.launch()
    assert await eventually(claude.pane.exit_status) == "1"
    assert (await claude.start(session="--resume"))["source"] == "resume"
    claude.pane.send("again")
    assert await claude.answer() == "You said: again"
