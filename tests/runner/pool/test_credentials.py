"""Who may come near a credential: an outsider's code, and the agents that share a login."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from crewline.runner.commands import ChangeLead
from crewline.runner.decisions.commands import ListDecisions
from crewline.runner.events import LoginRestored
from crewline.runner.integrations import KINDS
from crewline.runner.integrations.base import LaunchSpec
from crewline.runner.logins import Account
from crewline.runner.pool import blueprints, exposure, login_watch
from crewline.runner.settings import IntegrationSettings, RunnerSettings
from crewline.runner.tasks.commands import RetryTask
from tests.runner.workspaces.site import MAIN, OUTSIDE, Site
from tests.support.pool import API_KEY
from tests.support.waiting import eventually

MINE = {"provider": {"type": "oauth", "access": "the-login", "accountId": "ada"}}
LOGIN = "~/.claude/auth.json"


@pytest.fixture
def login(unopened, monkeypatch):
    """The stand-in as the integration `plan`, with a login file as Codex, OpenCode and Pi have."""
    monkeypatch.setattr(type(KINDS["claude-code"]), "login_file", LOGIN.removeprefix("~/"))
    monkeypatch.setattr(login_watch, "LOOK_SECONDS", 0.05)
    monkeypatch.setattr(login_watch, "IDLE_SECONDS", 0.05)
    unopened.settings["integrations"]["plan"] = {"kind": "claude-code", **unopened.integration}
    unopened.settings["defaults"] = {"integration": "plan"}
    login = Account.of(RunnerSettings(**unopened.settings), unopened.places, "plan").login
    login.root.mkdir(parents=True)
    login.store(MINE)
    return login


async def test_an_outsiders_code_is_not_run_beside_a_login(unopened, login, tmp_path):
    site = Site(tmp_path)
    site.commit()
    unopened.host = SimpleNamespace(remote=site._remote)
    unopened.settings["integrations"]["spare"] = {"kind": "claude-code", **unopened.integration}
    unopened.settings["repositories"] = {MAIN.name: {"cache": False}}
    pool = await unopened.open()
    look = f"run: cat {LOGIN}"
    assert "the-login" in await pool.ask(look, checkout=MAIN)

    # Its run is alive, and was started for trusted code.
    task = await pool.outcome(await pool.submit(look, checkout=OUTSIDE))
    assert (task.state, task.cause) == ("failed", "credential")
    assert all(part in task.result for part in ("its login file", "plan.expose_to_outsiders"))
    assert not (await pool.lead()).running
    later = await pool.outcome(await pool.submit(look, checkout=MAIN))
    assert later.cause == "credential"

    await pool.do(ChangeLead("g", "claude-code"))
    again = await pool.outcome(await pool.do(RetryTask(task.id, "operator")))
    assert "No such file" in again.result
    child = json.dumps({"title": "Look", "text": look, "target": "plan"})
    answer = await pool.ask(f"call: create_subtask {child}", checkout=OUTSIDE)
    assert "its login file" in answer
    assert "the-login" not in answer

    await pool.submit("fail: authentication_failed Token expired", checkout=OUTSIDE)
    [offer] = await eventually(lambda: pool.do(ListDecisions()), timeout=30)
    assert offer.options == ("Continue on spare",)


async def test_a_replaced_login_is_put_back_and_its_agents_restart(unopened, login):
    pool = await unopened.open()
    refreshed = {"provider": MINE["provider"] | {"access": "refreshed"}}
    await pool.ask(f"run: echo '{json.dumps(refreshed)}' > {LOGIN}")
    await pool.reopen()  # A run that is adopted is watched too.
    await eventually(lambda: login.accepted() == refreshed)
    assert (await pool.becomes("idle")).running

    anothers = json.dumps({"provider": MINE["provider"] | {"accountId": "eve"}})
    login.file.write_text(anothers)
    assert await pool.event(LoginRestored) == LoginRestored("g", "plan")
    assert login.present() == refreshed
    await pool.becomes("hibernating")

    login.file.write_text(anothers)  # With no run to watch it for.
    assert "refreshed" in await pool.ask(f"run: cat {LOGIN}")
    assert len(pool.seen(LoginRestored)) == 2


def refusal(kind, settings=None, *, routed=True, **spec):
    account = Account(kind, IntegrationSettings(**settings or {}), kind, Path("/p"))
    given = {"command": (kind,), "workdir": Path("/w"), "home": Path("/h"), "env": {}, "hook": ()}
    given |= {"instructions": "", "session": "s", "resume": False, "prompts": "none"}
    spec, routes = LaunchSpec(**given | {"sandboxed": True, "outsiders_code": True} | spec), []
    if routed:
        spec, routes = blueprints.without_credentials(account, spec)
    return exposure.refusal(SimpleNamespace(account=account, spec=spec, routes=routes))


def test_what_counts_as_a_credential_inside():
    key, token = {"ANTHROPIC_API_KEY": API_KEY}, {"COPILOT_GITHUB_TOKEN": API_KEY}
    harmless = {"GIT_AUTHOR_EMAIL": "somebody@example.com", "SECRET_KEY": "test"}
    for kind in ("claude-code", "opencode", "pi"):
        assert refusal(kind, env=key | harmless) is None
        assert "`ANTHROPIC_API_KEY`" in refusal(kind, env=key, routed=False)
    assert refusal("claude-code", env={"CLAUDE_CODE_OAUTH_TOKEN": API_KEY}) is None
    own = {"model_provider": "own", "model_providers": {"own": {"base_url": "https://own.example"}}}
    own["model_providers"]["own"]["env_key"] = "OWN_PROVIDER_API_KEY"
    env = {"OWN_PROVIDER_API_KEY": API_KEY}
    assert refusal("codex", env=env, profile={".codex/config.toml": own}) is None

    assert "its login file" in refusal("codex", login_folder=Path("/p"))
    assert "`MISTRAL_API_KEY`" in refusal("pi", env={"MISTRAL_API_KEY": API_KEY})
    assert "`NPM_TOKEN`" in refusal("claude-code", env=key | {"NPM_TOKEN": "n" * 20})
    fetched = {"env": {"DATABASE": {"command": ["pass"]}}}
    assert "`DATABASE`" in refusal("claude-code", fetched, env={"DATABASE": "d" * 20})
    said = refusal("claude-code", profile={".claude/settings.json": {"env": key}})
    assert "`ANTHROPIC_API_KEY` in the profile's `.claude/settings.json`" in said
    assert API_KEY not in said

    assert "`COPILOT_GITHUB_TOKEN`" in refusal("copilot", env=token)
    assert refusal("copilot", env=token, read_only=True) is None
    assert refusal("copilot", env=token, outsiders_code=False) is None
    assert refusal("copilot", {"expose_to_outsiders": True}, env=token) is None
