"""Claude Code."""

import re
import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from crewline.runner.errors import UserError
from crewline.runner.integrations.base import (
    DECISION_SECONDS,
    MCP_SERVER,
    TOKEN_VARIABLE,
    Integration,
    LaunchSpec,
    Plan,
    UsersOwn,
    added_context,
)
from crewline.runner.integrations.providers import bedrock_hosts, vertex_hosts
from crewline.runner.integrations.routes import Router
from crewline.runner.integrations.signals import (
    Acted,
    Answered,
    Billed,
    Failed,
    Prompted,
    Ready,
    SessionNamed,
    Signal,
    Spent,
    amount_at,
    count_at,
    dig,
    quota_in,
    text_at,
)
from crewline.runner.transcripts.readers import claude_code as reader
from crewline.runner.transcripts.readers.pieces import Pieces
from crewline.runner.values import Cause, Usage

_WAITING_EVENTS = ("PermissionRequest", "Elicitation")
_EVENTS = (
    "SessionStart",
    "UserPromptSubmit",
    *_WAITING_EVENTS,
    "PostToolUse",
    "PostToolUseFailure",
    "Stop",
    "StopFailure",
)
_SETTINGS, _STATE, _MCP = ".claude/settings.json", ".claude/.claude.json", ".claude/mcp.json"
_URL, _API = "ANTHROPIC_BASE_URL", "api.anthropic.com"
_CLOUDS = ("BEDROCK", "VERTEX", "FOUNDRY")
_MODES = {"none": "bypassPermissions", "review": "auto", "ask": "manual"}
_CAUSES = {
    "authentication_failed": Cause.LOGIN,
    "rate_limit": Cause.USAGE_LIMIT,
    "billing_error": Cause.USAGE_LIMIT,
}
# These wait for someone at the keyboard, start turns that no task owns, or leave the workspace.
_WITHHELD_TOOLS = "EnterPlanMode,ScheduleWakeup,CronCreate,EnterWorktree"
_WRITING_TOOLS = ",Edit,Write,NotebookEdit"
_RUNNING_TOOLS = ",Bash,Monitor"
_TOKENS = ("input", "output", "cache_read_input", "cache_creation_input")
_QUIET = {
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
    "CLAUDE_CODE_DISABLE_TERMINAL_TITLE": "1",
    # Otherwise `@path` in a comment would attach that file.
    "CLAUDE_CODE_DISABLE_FILE_MENTIONS": "1",
    "CLAUDE_CODE_RESUME_THRESHOLD_MINUTES": "100000000",
    "DISABLE_AUTOUPDATER": "1",
}
# Claude Code takes a pasted line that ends like this for an image, and attaches that file instead.
_IMAGE_SUFFIX = re.compile(r"\.(png|jpe?g|gif|webp)", re.IGNORECASE)


class ClaudeCode(Integration):
    program = "claude"
    npm_package = ("@anthropic-ai/claude-code", "2.1.358")
    credentials = ("CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
    login_arguments = ("setup-token",)
    settings_files = (_SETTINGS, _STATE, _MCP)
    skills_folder = ".claude/skills"
    users_own = UsersOwn(".claude/CLAUDE.md", ".claude.json", "mcpServers", _MCP)
    quiet_hosts = (
        *("*.datadoghq.com", "browser-intake-us5-datadoghq.com", "downloads.claude.ai"),
        _API,
    )
    clear_key = "C-c"
    status_folder = ".claude/sessions"
    waits_at_prompt = True
    mid_turn_event = "PostToolUse"
    awaits_tools = True
    paste_limit = 128 * 1024  # Much more would not fit the model's context.
    input_box = "\N{HEAVY RIGHT-POINTING ANGLE QUOTATION MARK ORNAMENT}"

    def credential_variable(self, secret: str) -> str:
        return "CLAUDE_CODE_OAUTH_TOKEN" if secret.startswith("sk-ant-oat") else "ANTHROPIC_API_KEY"

    def route(self, spec: LaunchSpec, router: Router) -> Mapping[str, Any]:
        own = _profile_env(spec)
        if own.keys() & {_URL, *self.credentials}:
            return spec.profile  # Its settings win over its environment.
        given = {**spec.env, **own}
        if _clouds(given) or given.get("CLAUDE_CODE_CLIENT_CERT"):
            return spec.profile  # Only the CLI can sign these requests.
        if url := router.by_variables(spec.env.get(_URL) or f"https://{_API}", *self.credentials):
            router.env[_URL] = url
        return spec.profile

    def plan(self, spec: LaunchSpec) -> Plan:
        config = spec.home / ".claude"
        by_policy = spec.read_only and not spec.sandboxed
        if any(choice.effort not in (None, spec.effort) for choice in spec.fallback):
            raise UserError("Claude Code keeps one effort for all its models. Drop the fallback's.")
        fallback = ",".join(choice.model for choice in spec.fallback)
        withheld = _WITHHELD_TOOLS + (_WRITING_TOOLS if spec.read_only else "")
        withheld += _RUNNING_TOOLS if spec.read_only and spec.outsiders_code else ""
        argv = [
            *spec.command,
            # The checkout's hooks, MCP servers and skills stay out.
            *("--setting-sources", "user", "--strict-mcp-config"),
            *("--mcp-config", str(spec.home / _MCP)),
            *("--disallowedTools", withheld),
            *("--append-system-prompt-file", str(config / "instructions.md")),
            *("--system-prompt-snapshot", "off"),
            *("--permission-mode", "dontAsk" if by_policy else _MODES[spec.prompts]),
            *("--resume" if spec.resume else "--session-id", spec.session),
            *(("--model", spec.model) if spec.model else ()),
            *(("--effort", spec.effort) if spec.effort else ()),
            *(("--fallback-model", fallback) if fallback else ()),
        ]
        env = {**_QUIET, "CLAUDE_CONFIG_DIR": str(config)}
        if spec.sandboxed:
            env["IS_SANDBOX"] = "1"  # Without it, root may not bypass permissions.
        files: dict[str, Any] = {
            ".claude/instructions.md": spec.instructions,
            _SETTINGS: _settings(spec),
            _STATE: _answers_to_dialogs(spec),
            _MCP: {"mcpServers": {MCP_SERVER: _mcp_server(spec.mcp_url)} if spec.mcp_url else {}},
        }
        given = {**spec.env, **_profile_env(spec)}
        urls = (given.get(name) for name in (_URL, *(f"ANTHROPIC_{c}_BASE_URL" for c in _CLOUDS)))
        return Plan(tuple(argv), env, files, list(filter(None, urls)), hosts=list(_hosts(given)))

    def from_hook(self, event: str, data: Any) -> Iterator[Signal]:
        said = text_at(data, "last_assistant_message")
        match event:
            case "SessionStart":
                yield SessionNamed(text_at(data, "session_id"), text_at(data, "transcript_path"))
                yield Ready()
            case "UserPromptSubmit":
                yield Prompted(text_at(data, "prompt"), text_at(data, "prompt_id") or None)
            case "PostToolUse" | "PostToolUseFailure":
                yield Acted(alone=False)
            case "Stop":
                yield Answered(said, jobs_running=bool(dig(data, "background_tasks")))
            case "StatusLine":
                yield Billed(amount_at(data, "cost", "total_cost_usd") or 0)
                yield from quota_in(dig(data, "rate_limits"), "used_percentage")
            case "StopFailure":
                yield Failed(_CAUSES.get(text_at(data, "error"), Cause.MODEL), said)

    def from_transcript(self, record: Any) -> Iterator[Signal]:
        match record:
            case {"type": "user", "message": {"content": [{"text": str(text)}]}} if text.startswith(
                "[Request interrupted by user"
            ):
                yield Failed(Cause.INTERRUPTED, turn=text_at(record, "promptId"))
            case {"type": "assistant", "isApiErrorMessage": True}:
                if reset := amount_at(record, "quotaLimits", "resetsAt", below=10**10):
                    yield from quota_in({"": {"used": 100, "resets_at": reset}}, "used")
            case {"type": "assistant", "message": {"usage": dict(usage)}}:
                # Each block of one reply is a record of its own, with the same figures.
                counts = (count_at(usage, f"{name}_tokens") for name in _TOKENS)
                is_last = text_at(record, "message", "stop_reason") == "end_turn"
                yield Spent(Usage(*counts), text_at(record, "message", "id"), is_last)

    def mid_turn_reply(self, text: str) -> str:
        return added_context(self.mid_turn_event, text)

    def needs_no_login(self, env: Mapping[str, str], profile: Mapping[str, Any]) -> bool:
        return bool(_clouds(env) or dig(profile, _SETTINGS, "apiKeyHelper"))

    def from_status(self, record: Any) -> tuple[float, Signal] | None:
        # No hook tells of an approval at the keyboard, or of Escape before the model's first word.
        match record:
            case {"status": "busy", "statusUpdatedAt": int(ms)} if 0 < ms < 10**14:
                return ms / 1000, Acted()
            case {"status": "idle", "statusUpdatedAt": int(ms)} if 0 < ms < 10**14:
                return ms / 1000, Failed(Cause.INTERRUPTED, refills_box=True)
        return None

    def for_paste(self, text: str) -> str:
        # It drops zero-width spaces, after it has looked for images.
        return _IMAGE_SUFFIX.sub("\\g<0>\N{ZERO WIDTH SPACE}", text)

    def entries_in(self, record: Any) -> Pieces:
        return reader.read(record)


def _profile_env(spec: LaunchSpec) -> dict[str, str]:
    env = dig(spec.profile, _SETTINGS, "env")
    return {name: str(value) for name, value in env.items()} if isinstance(env, dict) else {}


def _clouds(env: Mapping[str, str]) -> list[str]:
    return [cloud for cloud in _CLOUDS if env.get(f"CLAUDE_CODE_USE_{cloud}")]


def _uses_anthropic(env: Mapping[str, str]) -> bool:
    """A route's URL names the host in its path."""
    return not _clouds(env) and _API in (env.get(_URL) or _API).split("/")


def _hosts(env: Mapping[str, str]) -> Iterator[str]:
    clouds = _clouds(env)
    if _uses_anthropic(env):
        yield _API
    if "BEDROCK" in clouds:
        yield from bedrock_hosts(env)
    if "VERTEX" in clouds:
        yield from vertex_hosts(env.get("CLOUD_ML_REGION"))
    if "FOUNDRY" in clouds and (resource := env.get("ANTHROPIC_FOUNDRY_RESOURCE")):
        yield f"{resource.lower()}.services.ai.azure.com"


def _settings(spec: LaunchSpec) -> dict[str, Any]:
    is_cut_off = spec.sandboxed and not _uses_anthropic({**spec.env, **_profile_env(spec)})
    return {
        "hooks": {event: [{"hooks": [_hook(spec, event)]}] for event in _EVENTS},
        # Nothing else is told the cost, or how near the usage limit is.
        "statusLine": _hook(spec, "StatusLine"),
        "skipDangerousModePermissionPrompt": True,
        "disableAllHooks": False,
        # Whatever serves the model, it would ask Anthropic's API before it fetches a page.
        **({"skipWebFetchPreflight": True} if is_cut_off else {}),
        "permissions": {"allow": [f"mcp__{MCP_SERVER}"]},
        # That sandbox would let commands run unasked, and write in the workspace.
        "sandbox": {"enabled": not spec.sandboxed, "autoAllowBashIfSandboxed": False},
    }


def _hook(spec: LaunchSpec, event: str) -> dict[str, Any]:
    waits = {"timeout": DECISION_SECONDS} if event in _WAITING_EVENTS else {}
    return {"type": "command", "command": shlex.join([*spec.hook, event]), **waits}


def _mcp_server(url: str) -> dict[str, Any]:
    headers = {"Authorization": f"Bearer ${{{TOKEN_VARIABLE}}}"}
    return {"type": "http", "url": url, "headers": headers, "alwaysLoad": True}


def _answers_to_dialogs(spec: LaunchSpec) -> dict[str, Any]:
    key = spec.env.get("ANTHROPIC_API_KEY", "")
    return {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [key[-20:]]},
        "projects": {str(spec.workdir): {"hasTrustDialogAccepted": True}},
    }


INTEGRATION = ClaudeCode()
