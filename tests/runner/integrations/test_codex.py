"""What the contract cannot reach, with records as Codex writes them."""

from pathlib import Path

import pytest

from crewline.runner.clis.codex import Codex
from crewline.runner.integrations.base import LaunchSpec
from crewline.runner.integrations.signals import Failed, Spent
from crewline.runner.values import Cause, Usage

CONFIG = ".codex/config.toml"


def plan(**changes):
    spec = {"command": ("codex",), "workdir": Path("/w"), "home": Path("/h"), "env": {}}
    spec |= {"instructions": "", "session": "s", "resume": False, "hook": ("hook",)}
    return Codex().plan(LaunchSpec(**spec | {"sandboxed": True, "prompts": "none"} | changes))


def signals(**payload):
    return list(Codex().from_transcript({"type": "event_msg", "payload": payload}))


@pytest.mark.parametrize(
    ("info", "cause"),
    [
        ({"http_connection_failed": {"http_status_code": 401}}, Cause.LOGIN),
        ({"response_too_many_failed_attempts": {"http_status_code": 429}}, Cause.USAGE_LIMIT),
        ("usage_limit_exceeded", Cause.USAGE_LIMIT),
        ("other", Cause.MODEL),
        ({}, Cause.MODEL),
        ([], Cause.MODEL),
    ],
)
def test_a_failed_turn_names_its_cause(info, cause):
    error = {"message": "No.", "codex_error_info": info}
    assert signals(type="task_complete", turn_id="t", error=error) == [Failed(cause, "No.", "t")]


def test_cached_tokens_are_not_counted_as_input():
    last = {"input_tokens": 100, "cached_input_tokens": 80, "output_tokens": 5}
    info = {"last_token_usage": last, "total_token_usage": {"total_tokens": 300}}
    assert signals(type="token_count", info=info) == [Spent(Usage(20, 5, 80), "300")]
    assert signals(type="token_count", info=None) == []


def test_a_subagent_begins_no_turn():
    assert not list(Codex().from_hook("UserPromptSubmit", {"prompt": "x", "agent_id": "a"}))


def test_a_users_own_provider_is_reachable_and_needs_no_login():
    provider = {"base_url": "http://127.0.0.1:8000/v1"}
    profile = {CONFIG: {"model_provider": "mine", "model_providers": {"mine": provider}}}
    made = plan(profile=profile, env={"OPENAI_API_KEY": "key"})
    assert made.endpoints == [provider["base_url"]]
    assert "model_provider" not in made.files[CONFIG]
    assert Codex().needs_no_login({}, profile)
    assert not Codex().needs_no_login({}, {})


@pytest.mark.parametrize(("read_only", "asks"), [(False, True), (True, False)])
def test_a_reviewer_cannot_lift_read_only(read_only, asks):
    argv = plan(sandboxed=False, prompts="review", read_only=read_only).argv
    assert ("sandbox_approval=true" in " ".join(argv)) == asks
    assert ("--ask-for-approval never" in " ".join(argv)) != asks


def test_the_users_own_instructions_are_kept():
    made = plan(instructions="Ours.", profile={".codex/AGENTS.md": "Theirs."})
    assert made.files[".codex/AGENTS.override.md"].startswith("Theirs.\n\nOurs.")
