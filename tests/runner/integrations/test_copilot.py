"""What is particular to Copilot: its start folder, its login and its memory of permissions."""

import json
import shutil
from pathlib import Path

import pytest

from crewline.runner.clis.copilot import Copilot
from crewline.runner.errors import UserError
from crewline.runner.events import DecisionOpened
from crewline.runner.integrations.base import LaunchSpec, ModelChoice
from crewline.runner.logins import Account
from crewline.runner.settings import IntegrationSettings

from .recipes.copilot import RECIPE
from .rig import Rig, wire_text

TOKEN = "github_pat_" + "scripted" * 4


@pytest.fixture
async def rig(short_path, model):
    if not shutil.which("copilot"):
        pytest.skip("`copilot` is missing. `make test` installs it.")
    rig = Rig(short_path, RECIPE, model)
    yield rig
    await rig.discard()


def account(profile):
    return Account("copilot", IntegrationSettings(), "copilot", profile)


def plan(**changes):
    spec = {"command": ("copilot",), "workdir": Path("/w"), "home": Path("/h"), "env": {}}
    spec |= {"instructions": "", "session": "s", "resume": False, "hook": ("hook",)}
    return Copilot().plan(LaunchSpec(**spec | {"sandboxed": True, "prompts": "none"} | changes))


@pytest.mark.offline
async def test_a_session_keeps_to_the_workspace_and_its_policy(rig, short_path):
    account(short_path / "profile").store(TOKEN)
    (short_path / "profile/.copilot").mkdir()
    (short_path / "profile/.copilot/copilot-instructions.md").write_text("My own rule.")
    await rig.start()

    names = await rig.output_of("run: env | cut -d= -f1")
    assert "COPILOT_PKG_CACHE_HOME" in names
    assert "COPILOT_GITHUB_TOKEN" not in names
    assert "COPILOT_PROVIDER_API_KEY" not in names
    assert "My own rule." in rig.requests[-1].system
    assert not {"ask_user", "extensions_manage"} & set(rig.requests[-1].tools)
    assert "Read-only file system" in await rig.output_of("run: touch $COPILOT_PKG_CACHE_HOME/new")

    await rig.ask(f"call: create {json.dumps({'path': 'note.txt', 'file_text': 'Noted'})}")
    assert (rig.workspace / "note.txt").read_text() == "Noted"
    assert str(rig.workspace / "note.txt") in await rig.output_of('call: grep {"pattern": "Noted"}')
    assert await rig.output_of('call: view {"path": "note.txt"}') == "Noted"
    await rig.ask(f"see @{rig.workspace}/note.txt")
    assert "<tagged_files>" not in rig.requests[-1].prompts[-1]

    before = await rig.becomes("idle")
    await rig.close()
    rig.kill(before)
    rig.settings["roles"]["tested"]["policy"] = {"prompts": "ask"}
    # Copilot asks nothing about the temporary folder, in which this whole test would lie.
    (rig.scratch / "tmp").mkdir()
    rig.settings["integrations"]["copilot"]["env"]["TMPDIR"] = str(rig.scratch / "tmp")
    await rig.open()
    assert "Noted" in await rig.output_of("run: cat note.txt")
    assert (await rig.lead()).session == before.session
    assert not rig.seen(DecisionOpened)

    (rig.scratch / "outside").write_text("Not in the workspace")
    (rig.workspace / ".github/link").symlink_to(rig.scratch / "outside")
    await rig.submit("run: cd .github; cat link")
    assert (await rig.event(DecisionOpened)).decision.text == "cd .github; cat link"
    assert not any("Not in the workspace" in wire_text(request) for request in rig.requests)
    rig.assert_checkout_had_no_say()


def test_a_classic_token_is_refused(tmp_path):
    with pytest.raises(UserError, match="Copilot Requests"):
        account(tmp_path).store("ghp_" + "scripted" * 4)
    assert not account(tmp_path).logged_in()


def test_the_only_fallback_is_auto():
    auto = (ModelChoice("auto"),)
    assert plan(fallback=auto).files[".copilot/settings.json"]["continueOnAutoMode"]
    assert not plan().files[".copilot/settings.json"]["continueOnAutoMode"]
    with pytest.raises(UserError, match="only to `auto`"):
        plan(fallback=(ModelChoice("gpt-5.5"),))
    with pytest.raises(UserError, match="own models"):
        plan(fallback=auto, env={"COPILOT_PROVIDER_BASE_URL": "http://127.0.0.1:1/v1"})
