"""What Claude Code does that its hooks do not tell."""

import base64
import json

import pytest

from crewline.runner.decisions.commands import Answer, ListDecisions
from crewline.runner.integrations import hook
from tests.support.waiting import eventually

from .recipes.claude_code import RECIPE
from .rig import Rig

PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)


def test_a_plan_is_allowed_with_its_input(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(hook, "_ask", lambda *_: (True, ""))
    call = {"tool_name": "ExitPlanMode", "tool_input": {"plan": "Paint it."}}
    hook._decide(json.dumps(call).encode(), str(tmp_path / "spool"), "")
    decision = json.loads(capsys.readouterr().out)["hookSpecificOutput"]["decision"]
    assert decision == {"behavior": "allow", "updatedInput": call["tool_input"]}


@pytest.mark.offline
async def test_a_person_at_the_keyboard_and_a_path_to_an_image(short_path, model):
    rig = Rig(short_path, RECIPE, model)
    try:
        await rig.start(prompts="ask")
        task = await rig.submit("permit: touch begun; until [ -e go ]; do sleep 0.1; done")
        lead = await rig.becomes("waiting")
        begun = rig.workspace / "begun"
        await eventually(
            lambda: begun.exists() or rig.in_pane(lead, "send-keys", "Enter"), interval=1
        )
        await rig.becomes("working")
        (rig.workspace / "go").touch()
        await rig.outcome(task)

        task = await rig.submit("ask: Which hue?")
        [question] = await eventually(lambda: rig.do(ListDecisions()), timeout=30)
        assert (question.text, question.options) == ("Which hue?", ("Yes", "No"))
        await rig.do(Answer(question.number, "Teal"))
        assert "Teal" in (await rig.outcome(task)).result

        task = await rig.submit("sleep: 100")
        await rig.first_request_with("sleep: 100")
        rig.in_pane(lead, "send-keys", "Escape")
        assert (await rig.outcome(task)).cause == "interrupted"

        (rig.workspace / "a.png").write_bytes(PIXEL)
        request = f"look at\n{rig.workspace}/a.png\nplease"
        assert await rig.ask(request) == f"You said: {request}"
        assert (await rig.lead()).generation == 1
    finally:
        await rig.discard()
