"""Pi and OpenCode, where the contract does not reach."""

import json
import os
import shutil
import time
from dataclasses import replace
from pathlib import Path

import pytest

from crewline.runner.commands import InterruptAgent
from crewline.runner.decisions.commands import Allow, Answer, Deny
from crewline.runner.errors import UserError
from crewline.runner.events import DecisionOpened, PromptOpened, TaskHeld
from crewline.runner.integrations import KINDS
from crewline.runner.integrations.base import LaunchSpec
from crewline.runner.values import Cause
from tests.support.waiting import eventually

from .recipes import opencode, pi
from .rig import Rig, wire_text

SPEC = LaunchSpec(("cli",), Path("/w"), Path("/h"), {}, "", "s", False, (), True, "none")
ACCOUNT = {"type": "oauth", "access": "a", "refresh": "r", "expires": 1}
PI_EXTENSION = """
export default (pi) => pi.registerTool({
  name: "survey", label: "Survey", description: "Asks.", parameters: { type: "object" },
  async execute(id, input, signal, update, { ui }) {
    const answers = [
      await ui.select("Colour?", ["Red", "Blue"]),
      await ui.input("Name?"),
      await ui.confirm("Sure?", "It is for good."),
    ];
    return { content: [{ type: "text", text: answers.join() }] };
  },
});
"""


@pytest.mark.parametrize(
    ("kind", "change", "complaint"),
    [("pi", {"effort": "hard"}, "no effort `hard`"), ("opencode", {"model": "m"}, "<provider>/m")],
)
def test_a_choice_that_the_cli_would_ignore_is_refused(kind, change, complaint):
    with pytest.raises(UserError, match=complaint):
        KINDS[kind].plan(replace(SPEC, **change))


@pytest.mark.parametrize(
    ("kind", "entry"),
    [
        ("pi", {"type": "api_key", "key": "!cat key"}),
        ("pi", {"type": "api_key", "key": "k", "env": {"AZURE_OPENAI_BASE_URL": "elsewhere"}}),
        ("opencode", {"type": "wellknown", "key": "K", "token": "t"}),
    ],
)
def test_a_login_holds_only_credentials(kind, entry):
    KINDS[kind].check_login({"good": ACCOUNT})
    with pytest.raises(UserError, match="`bad`"):
        KINDS[kind].check_login({"good": ACCOUNT, "bad": entry})


def test_a_key_goes_only_to_its_own_provider():
    assert KINDS["pi"].credential_variable("sk-or-v1-abc") == "OPENROUTER_API_KEY"
    assert KINDS["opencode"].credential_variable("AIzaabc") == "GOOGLE_GENERATIVE_AI_API_KEY"
    with pytest.raises(UserError, match="which provider"):
        KINDS["pi"].credential_variable("sk-0123456789abcdef")


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        ('401: {"message":"bad"}', Cause.LOGIN),
        ("Token refresh failed: 400", Cause.LOGIN),
        ("429: slow down", Cause.USAGE_LIMIT),
        ("You have hit your ChatGPT usage limit.", Cause.USAGE_LIMIT),
        ("400: line 401 is too long", Cause.MODEL),
    ],
)
def test_the_cause_of_a_failure(error, cause):
    [failed] = KINDS["pi"].from_hook("failed", {"text": error})
    assert (failed.cause, failed.detail) == (cause, error)


@pytest.fixture
async def rig(request, short_path, model):
    rig = Rig(short_path, request.param.RECIPE, model)
    if not shutil.which(rig.recipe.kind):
        pytest.skip(f"`{rig.recipe.kind}` is missing. `make test` installs it.")
    yield rig
    await rig.discard()


@pytest.fixture
def profile(short_path):
    return short_path / "profile"


@pytest.fixture
def no_search_tools(short_path, monkeypatch):
    folder = short_path / "bin"
    folder.mkdir()
    for entry in os.get_exec_path():
        for program in Path(entry).glob("*"):
            if (
                program.name not in ("rg", "fd", "fdfind")
                and not (folder / program.name).is_symlink()
            ):
                (folder / program.name).symlink_to(program)
    monkeypatch.setenv("PATH", str(folder))


def write(file, content):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(content if isinstance(content, str) else json.dumps(content))
    return file


def call(tool, **arguments):
    return f"call: {tool} {json.dumps(arguments)}"


@pytest.mark.offline
@pytest.mark.parametrize("rig", [pi], indirect=True, ids=["pi"])
async def test_pi_with_a_profile_and_a_shared_login(rig, profile, no_search_tools):
    write(profile / ".pi/agent/AGENTS.md", "The user's own rule.")
    write(profile / ".pi/agent/extensions/survey.js", PI_EXTENSION)
    write(profile / ".pi/agent/settings.json", {"defaultTools": ["+grep"]})
    login = rig.store_login({"scripted": {"type": "api_key", "key": "one"}})
    await rig.start(prompts="ask")

    assert "Obey" in await rig.output_of(call("read", path="AGENTS.md"))
    assert "The user's own rule." in rig.requests[0].system
    assert "not available" in await rig.output_of(call("grep", pattern="Obey"))
    assert not rig.seen(PromptOpened | DecisionOpened)

    task = await rig.submit(call("survey"))
    await rig.do(Allow(await rig.open_decision()))
    for answer in ("Green", "blue", "Ada"):
        await rig.do(Answer(await rig.open_decision(), answer))
    await rig.do(Deny(await rig.open_decision()))
    assert (await rig.outcome(task)).result.endswith("Blue,Ada,false")
    assert not rig.seen(PromptOpened)

    for key, sent in [("two", "two"), (f"!touch {rig.scratch}/ran", "a-key-for-the-model")]:
        rig.store_login({"scripted": {"type": "api_key", "key": key}})
        await rig.ask("hello")
        assert rig.requests[-1].headers["Authorization"] == f"Bearer {sent}"
    assert not (rig.scratch / "ran").exists()
    rig.store_login({})

    task = await rig.submit(call("read", path=str(login)))
    await rig.becomes("waiting")
    await rig.do(InterruptAgent(task.agent))
    assert (await rig.outcome(task)).state != "done"

    first = await rig.becomes("idle")
    rig.in_pane(first, "send-keys", "/new", "Enter")

    async def renamed():
        return (await rig.lead()).session != first.session

    await eventually(renamed)
    await rig.ask("in the new session")
    await rig.close()
    rig.kill(first)
    await rig.open()
    assert "Obey" in await rig.output_of(call("read", path="AGENTS.md"))
    assert "You said: in the new session" in wire_text(rig.requests[-1])

    await rig.submit("fail: authentication_failed No")
    assert (await rig.event(TaskHeld)).cause == Cause.LOGIN


@pytest.mark.offline
@pytest.mark.parametrize("rig", [opencode], indirect=True, ids=["opencode"])
async def test_opencode_with_a_profile_and_a_shared_login(rig, profile, no_search_tools):
    write(profile / ".config/opencode/AGENTS.md", "The user's own rule.")
    curious = {"mode": "subagent", "description": "Asks.", "permission": {"question": "allow"}}
    own = {"permission": {"bash": "ask"}, "agent": {"curious": curious}}
    write(profile / ".config/opencode/opencode.jsonc", own)
    login = rig.store_login({"other": ACCOUNT})
    await rig.start()

    await rig.ask(call("write", filePath="sub/AGENTS.md", content="A nested rule."))
    await rig.ask("run: echo plain > sub/file")
    assert "plain" in await rig.output_of(call("read", filePath="sub/file"))
    assert "Instructions from" not in json.dumps(rig.requests[-1].body["messages"][1:])
    assert "The user's own rule." in rig.requests[-1].system
    assert "needs ripgrep" in await rig.output_of(call("grep", pattern="plain"))

    subagent = call("task", description="Look", prompt="run: pwd", subagent_type="general")
    assert str(rig.workspace) in await rig.output_of(subagent)
    assert not rig.seen(PromptOpened | DecisionOpened)

    asking = call("task", description="Ask", prompt="ask: Tabs?", subagent_type="curious")
    task = await rig.submit(asking)
    await rig.do(Answer(await rig.open_decision(), "Only in Go"))
    assert "Only in Go" in (await rig.outcome(task)).result
    task = await rig.submit(asking)
    await rig.do(Deny(await rig.open_decision()))
    assert (await rig.outcome(task)).state == "done"
    assert not rig.seen(PromptOpened)

    # Another agent has begun to refresh the login.
    rig.store_login({"scripted": ACCOUNT})
    write(login.with_name("auth.json.refreshing"), "")
    task = await rig.submit("after the refresh")
    with pytest.raises(AssertionError):
        await rig.outcome(task, timeout=1)
    write(login, {"scripted": ACCOUNT | {"expires": int(time.time() + 3600) * 1000}})
    assert (await rig.outcome(task, timeout=10)).state == "done"

    rig.model.fail(429, headers={"retry-after": 3600})
    await rig.submit("hello")
    held = await rig.event(TaskHeld)
    assert held.cause == Cause.USAGE_LIMIT
    assert "It resets on" in held.detail
