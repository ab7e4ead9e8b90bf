"""Codex."""

import copy
import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from crewline.runner import copilot_account
from crewline.runner.errors import UserError
from crewline.runner.integrations.base import (
    DECISION_SECONDS,
    MCP_SERVER,
    TOKEN_VARIABLE,
    TOOLS_LISTED,
    Integration,
    LaunchSpec,
    Plan,
    UsersOwn,
    added_context,
)
from crewline.runner.integrations.providers import PROVIDERS
from crewline.runner.integrations.routes import Router
from crewline.runner.integrations.signals import (
    Acted,
    Answered,
    Failed,
    Prompted,
    Ready,
    SessionNamed,
    Signal,
    Spent,
    count_at,
    dig,
    quota_in,
    text_at,
)
from crewline.runner.transcripts.readers import codex as reader
from crewline.runner.transcripts.readers.pieces import Pieces
from crewline.runner.values import Cause, Usage

_CONFIG = ".codex/config.toml"
_INSTRUCTIONS = ".codex/AGENTS.override.md"
_KEY, _API = "OPENAI_API_KEY", "https://api.openai.com/v1"
_HOSTS = PROVIDERS["openai"].hosts.split()
_READING = "crewline-reading"
_EVENTS = ("SessionStart", "UserPromptSubmit", "PostToolUse", "Stop", "Interrupt")
# These wait for someone at the keyboard, or start threads that no task owns.
_WITHHELD_TOOLS = "request_user_input.*|mcp__codex_tui__.*"
_REFUSE = "echo This tool is not available here. >&2; exit 2"
# As `on-request`, but it declines an MCP server's forms, which no hook can fill in.
_ON_REQUEST = "approval_policy={granular={sandbox_approval=true,rules=true,mcp_elicitations=false}}"
_CAUSES = {"unauthorized": Cause.LOGIN, "usage_limit_exceeded": Cause.USAGE_LIMIT}
_STATUSES = {401: Cause.LOGIN, 429: Cause.USAGE_LIMIT}
_QUIET = {
    "check_for_update_on_startup": False,
    "analytics": {"enabled": False},
    "feedback": {"enabled": False},
    "notice": {"hide_full_access_warning": True, "hide_rate_limit_model_nudge": True},
    "tui": {"animations": False, "auto_recap": False, "show_tooltips": False},
    # The list would include the checkout's skills, even in an untrusted folder.
    "skills": {"include_instructions": False},
    "tools": {"experimental_request_user_input": {"enabled": False}},
    "features": {
        "hooks": True,
        "memories": False,
        "daemon_auto_start": False,
        # These download things, or ask to.
        "apps": False,
        "plugins": False,
        "tool_suggest": False,
        "skill_mcp_dependency_install": False,
        # A goal starts turns that no task owns.
        "goals": False,
        # A snapshot puts the environment, with its secrets, in a file.
        "shell_snapshot": False,
    },
}


class Codex(Integration):
    program = "codex"
    npm_package = ("@openai/codex", "0.177.4")
    credentials = (_KEY,)
    login_arguments = ("login", "--device-auth")
    login_file = ".codex/auth.json"
    settings_files = (_CONFIG,)
    instruction_files = (_INSTRUCTIONS, ".codex/AGENTS.md")
    skills_folder = ".codex/skills"
    users_own = UsersOwn(".codex/AGENTS.md", _CONFIG, "mcp_servers", _CONFIG)
    start_notices = (
        # Only an untrusted folder has its config and hooks ignored, and no setting hides this.
        (r"^\u203a 1\. Open (restricted|existing task)$", "Enter"),
        (r"^\u203a 1\. Try new model\n +2\. Use existing model$", "2"),
    )
    quiet_hosts = (
        *("ab.chatgpt.com", "releases.openai.com", "statsigapi.net", "*.oaistatic.com"),
        *_HOSTS,
    )
    # For announcements, which no setting stops.
    start_hosts = (copilot_account.PUBLIC_FILES_HOST,)
    draws_dialogs = False
    paste_limit = 128 * 1024  # Much more would not fit the model's context.
    waits_at_prompt = True
    mid_turn_event = "PostToolUse"

    def route(self, spec: LaunchSpec, router: Router) -> Mapping[str, Any]:
        config = copy.deepcopy(spec.profile.get(_CONFIG) or {})
        if own := _own_provider(config):
            url = text_at(own, "base_url")
            if url and (inside := router.by_variables(url, text_at(own, "env_key"))):
                own["base_url"] = inside
        elif inside := router.by_variables(text_at(config, "openai_base_url") or _API, _KEY):
            config["openai_base_url"] = inside
        return {**spec.profile, _CONFIG: config}

    def plan(self, spec: LaunchSpec) -> Plan:
        if spec.fallback:
            raise UserError("Codex has no fallback models. Remove `fallback`.")
        argv = (
            *spec.command,
            *(("resume", spec.session) if spec.resume else ()),
            "--no-daemon",
            # The only hooks that load are ours and the profile's.
            "--dangerously-bypass-hook-trust",
            *("--cd", str(spec.workdir)),
            *_permissions(spec),
            *(("--model", spec.model) if spec.model else ()),
        )
        config = dig(spec.profile, _CONFIG)
        endpoint = text_at(_own_provider(config), "base_url") or text_at(config, "openai_base_url")
        return Plan(
            argv,
            {"CODEX_HOME": str(spec.home / ".codex")},
            # Unlike `developer_instructions`, this file is read again on a resume.
            {_CONFIG: _config(spec), _INSTRUCTIONS: _instructions(spec)},
            endpoints=[endpoint] if endpoint else [],
            hosts=_HOSTS if spec.logins or not endpoint else (),
        )

    def needs_no_login(self, env: Mapping[str, str], profile: Mapping[str, Any]) -> bool:
        config = dig(profile, _CONFIG)
        chosen = text_at(config, "model_provider") not in ("", "openai")
        return chosen and not dig(_own_provider(config), "requires_openai_auth")

    def from_hook(self, event: str, data: Any) -> Iterator[Signal]:
        turn = text_at(data, "turn_id") or None
        if event == TOOLS_LISTED:
            yield Ready()  # No hook fires before the first prompt.
        elif event == "PostToolUse":
            yield Acted(alone=False)
        elif dig(data, "agent_id"):
            return  # A subagent's turns are not ours.
        elif event == "SessionStart":
            yield SessionNamed(text_at(data, "session_id"), text_at(data, "transcript_path"))
        elif event == "UserPromptSubmit":
            yield Prompted(text_at(data, "prompt"), turn)
        elif event == "Stop":
            yield Answered(text_at(data, "last_assistant_message"))
        elif event == "Interrupt":
            yield Failed(Cause.INTERRUPTED, turn=turn)

    def from_transcript(self, record: Any) -> Iterator[Signal]:
        yield from quota_in(dig(record, "payload", "rate_limits"), "used_percent")
        match dig(record, "payload"):
            case {"type": "task_complete", "error": dict(error)} as end:
                yield Failed(_cause(error), text_at(error, "message"), text_at(end, "turn_id"))
            case {"type": "token_count", "info": dict(info)}:
                last = dig(info, "last_token_usage")
                cached = count_at(last, "cached_input_tokens")
                fresh = max(count_at(last, "input_tokens") - cached, 0)
                # The record is repeated when only the rate limits change.
                call = str(count_at(info, "total_token_usage", "total_tokens"))
                yield Spent(Usage(fresh, count_at(last, "output_tokens"), cached), call)

    def mid_turn_reply(self, text: str) -> str:
        return added_context(self.mid_turn_event, text)

    def entries_in(self, record: Any) -> Pieces:
        return reader.read(record)


def _permissions(spec: LaunchSpec) -> tuple[str, ...]:
    if spec.read_only and spec.outsiders_code:
        # It reads files only by commands, so it keeps them, in a sandbox of its own.
        return ("--config", f'default_permissions="{_READING}"', "--ask-for-approval", "never")
    if spec.sandboxed and spec.prompts == "none":
        sandbox = "danger-full-access"
    else:
        sandbox = "read-only" if spec.read_only else "workspace-write"
    # A reviewer could let a command out of the only sandbox that holds the workspace read-only.
    unguarded = spec.prompts == "review" and spec.read_only and not spec.sandboxed
    if spec.prompts == "none" or unguarded:
        return ("--sandbox", sandbox, "--ask-for-approval", "never")
    return ("--sandbox", sandbox, "--config", _ON_REQUEST)


def _config(spec: LaunchSpec) -> dict[str, Any]:
    # Under review the hook still fires, but no dialog follows.
    events = (*_EVENTS, "PermissionRequest") if spec.prompts == "ask" else _EVENTS
    config: dict[str, Any] = {
        **_QUIET,
        "approvals_reviewer": "auto_review" if spec.prompts == "review" else "user",
        "projects": {str(spec.workdir): {"trust_level": "untrusted"}},
        "cli_auth_credentials_store": "file",
        "allow_login_shell": False,  # It would reset PATH.
        "shell_environment_policy": {"exclude": [TOKEN_VARIABLE, _KEY]},
        "hooks": {
            "PreToolUse": [{"matcher": _WITHHELD_TOOLS, **_running(_REFUSE)}],
            **{event: [_running(shlex.join([*spec.hook, event]))] for event in events},
        },
        **_provider_for_key(spec),
    }
    if spec.read_only and spec.outsiders_code:
        hidden = {str(spec.login_folder): "deny"} if spec.login_folder else {}
        config["default_permissions"] = _READING
        config["permissions"] = {_READING: {"filesystem": {":root": "read", **hidden}}}
    if spec.effort:
        config["model_reasoning_effort"] = spec.effort
    if spec.mcp_url:
        server = {"url": spec.mcp_url, "bearer_token_env_var": TOKEN_VARIABLE}
        config["mcp_servers"] = {MCP_SERVER: {**server, "default_tools_approval_mode": "approve"}}
    return config


def _instructions(spec: LaunchSpec) -> str:
    users = next(filter(None, map(spec.profile.get, Codex.instruction_files)), "")
    skills = f"Your skills, if you have any, are {spec.home / Codex.skills_folder}/*/SKILL.md."
    return "\n\n".join(filter(None, (users, spec.instructions, skills)))


def _running(command: str) -> dict[str, Any]:
    # By default, Codex cuts a long message out of what a hook hands over.
    hook = {"type": "command", "command": command, "additionalContextLimit": 0}
    waits = {"timeout": DECISION_SECONDS} if command.endswith(" PermissionRequest") else {}
    return {"hooks": [hook | waits]}


def _provider_for_key(spec: LaunchSpec) -> dict[str, Any]:
    """The built-in provider takes no key from the environment, and would ask for a login."""
    config = dig(spec.profile, _CONFIG)
    if not spec.env.get(_KEY) or _own_provider(config):
        return {}
    url = text_at(config, "openai_base_url") or _API
    provider = {"name": "OpenAI", "base_url": url, "env_key": _KEY}
    return {"model_provider": "openai-key", "model_providers": {"openai-key": provider}}


def _own_provider(config: Any) -> Any:
    return dig(config, "model_providers", text_at(config, "model_provider"))


def _cause(error: Mapping[str, Any]) -> Cause:
    match error.get("codex_error_info"):
        case str(name):
            return _CAUSES.get(name, Cause.MODEL)
        case dict(kinds) if kinds:
            status = count_at(next(iter(kinds.values())), "http_status_code")
            return _STATUSES.get(status, Cause.MODEL)
    return Cause.MODEL


INTEGRATION = Codex()
