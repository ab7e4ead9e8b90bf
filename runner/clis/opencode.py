"""OpenCode. Its plugin is opencode.js."""

import json
import re
from collections.abc import Mapping
from typing import Any

from crewline.runner.errors import UserError
from crewline.runner.integrations.base import MCP_SERVER, TOKEN_VARIABLE, LaunchSpec, Plan, UsersOwn
from crewline.runner.integrations.plugins import (
    PluginIntegration,
    empty_repository,
    plugin_files,
    provider_urls,
)
from crewline.runner.integrations.providers import Layout, provider_hosts, route_providers
from crewline.runner.integrations.routes import Router
from crewline.runner.integrations.signals import dig
from crewline.runner.transcripts.readers import opencode as reader
from crewline.runner.transcripts.readers.pieces import Pieces

_CONFIG = ".config/opencode"
_SETTINGS, _TUI = f"{_CONFIG}/opencode.json", f"{_CONFIG}/tui.json"
_LOGIN = ".local/share/opencode/auth.json"
_SKILLS = f"{_CONFIG}/skills"
_OURS = f"{_CONFIG}/crewline"
_START = f"{_OURS}/start"
_GOOGLE_KEY = "GOOGLE_GENERATIVE_AI_API_KEY"
_LAYOUT = Layout(
    *(_SETTINGS, "provider", ("options",), "baseURL"),
    variable=re.compile(r"\{env:(\w+)\}"),
    computed=re.compile(r"\{"),
    urls={},
)
_HARMLESS_TOOLS = ("read", "glob", "grep", "list", "skill", "todowrite", f"{MCP_SERVER}_*")
# These wait for someone at the keyboard.
_WITHHELD_TOOLS = ("question", "plan_enter", "plan_exit")
_SWITCHED_OFF = (
    *("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "TERMINAL_TITLE"),
    *("PROJECT_CONFIG", "CLAUDE_CODE", "FFF"),
)
_NO_DOWNLOADS = {
    # With these, the package for writing plugins counts as installed.
    f"{_CONFIG}/node_modules/.keep": "",
    f"{_CONFIG}/package-lock.json": json.dumps(
        {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
    ),
    # Looked for only where PATH has no ripgrep.
    ".cache/opencode/bin/rg": "",
}
# Whatever its switches say, OpenCode runs the plugins of its start folder and of those above, up
# to a repository's root. So it starts in an empty repository, and the plugin points its tools at
# the workspace.
_EMPTY_REPOSITORY = empty_repository(_START)


class OpenCode(PluginIntegration):
    program = "opencode"
    npm_package = ("opencode-ai", "1.19.5")
    credentials = (*PluginIntegration.credentials, _GOOGLE_KEY)
    login_arguments = ("auth", "login")
    login_file = _LOGIN
    settings_files = (_SETTINGS, _TUI)
    skills_folder = _SKILLS
    users_own = UsersOwn(f"{_CONFIG}/AGENTS.md", _SETTINGS, "mcp", _SETTINGS)
    quiet_hosts = ("models.dev", "models.opencode.ai", "api.opencode.ai", "app.opencode.ai")
    input_box = "ctrl+p"
    paste_limit = 100_000  # Its TUI freezes while it draws much longer messages.
    # It takes two presses, and two of Escape with no pause read as one.
    interrupt_keys = ("F12", "F12")

    def route(self, spec: LaunchSpec, router: Router) -> Mapping[str, Any]:
        return route_providers(spec, router, _LAYOUT)

    def plan(self, spec: LaunchSpec) -> Plan:
        if spec.model and "/" not in spec.model:
            raise UserError(f"OpenCode names a model with its provider: `<provider>/{spec.model}`.")
        argv = (*spec.command, *(("--session", spec.session) if spec.resume else ()))
        env = {f"OPENCODE_DISABLE_{name}": "1" for name in _SWITCHED_OFF}
        env["OPENCODE_CONFIG"] = str(spec.home / _OURS / "overrides.json")
        options = {"model": spec.model, "effort": spec.effort, "login": str(spec.home / _LOGIN)}
        files: dict[str, str | Mapping[str, Any]] = {
            **plugin_files(_OURS, "opencode.js", spec, **options),
            **_NO_DOWNLOADS,
            **_EMPTY_REPOSITORY,
            f"{_OURS}/instructions.md": spec.instructions,
            # OpenCode lays the user's opencode.json over the first, and the second over both.
            f"{_CONFIG}/config.json": json.dumps({"permission": _default_permissions(spec)}),
            f"{_OURS}/overrides.json": json.dumps(_overrides(spec)),
            _SETTINGS: {},  # Written from the spec, which may have had its keys taken out.
            _TUI: {"keybinds": {"session_interrupt": "escape,f12", "command_list": "ctrl+p"}},
        }
        providers = dig(spec.profile.get(_SETTINGS), "provider")
        endpoints = provider_urls(providers, "options", "baseURL")
        return Plan(argv, env, files, endpoints, spec.home / _START, hosts=[*provider_hosts(spec)])

    def credential_variable(self, secret: str) -> str:
        variable = super().credential_variable(secret)
        return _GOOGLE_KEY if variable == "GEMINI_API_KEY" else variable

    def key_variable(self, name: str, entry: Any) -> str | None:
        variable = super().key_variable(name, entry)
        return _GOOGLE_KEY if variable == "GEMINI_API_KEY" else variable

    def needs_no_login(self, env: Mapping[str, str], profile: Mapping[str, Any]) -> bool:
        return bool(dig(profile.get(_SETTINGS), "provider"))

    def check_login(self, login: Any) -> None:
        if not isinstance(login, dict):
            raise UserError("OpenCode's login is not a JSON object.")
        for provider, entry in login.items():
            if dig(entry, "type") not in ("api", "oauth"):
                raise UserError(
                    f"OpenCode's login for `{provider}` is neither a key nor an account, so it "
                    "could load settings from a server into every agent. Log in again."
                )

    def mid_turn_reply(self, text: str) -> str:
        # OpenCode's own prompt tells the model that this is no part of a tool's output.
        return f"<system-reminder>\n{text}\n</system-reminder>"

    def entries_in(self, record: Any) -> Pieces:
        return reader.read(record)


def _default_permissions(spec: LaunchSpec) -> dict[str, Any]:
    """The last rule that matches counts."""
    if spec.prompts == "none":
        return {"*": "allow"}
    return {
        "*": "ask",
        **dict.fromkeys((*_HARMLESS_TOOLS, "task"), "allow"),
        "read": {"*": "allow", "*.env": "ask", "*.env.*": "ask", "*.env.example": "allow"},
        "external_directory": {
            f"{folder}/*": "allow" for folder in (spec.workdir, spec.inbox, spec.home / _SKILLS)
        },
    }


def _overrides(spec: LaunchSpec) -> dict[str, Any]:
    ours = spec.home / _OURS
    denied = dict.fromkeys(_WITHHELD_TOOLS, "deny")
    if spec.read_only:
        denied |= dict.fromkeys(["edit", "bash", "task"] if spec.only_reads else ["edit"], "deny")
    config: dict[str, Any] = {
        "plugin": [(ours / "opencode.js").as_uri()],
        "instructions": [str(ours / "instructions.md")],
        "autoupdate": False,
        "share": "disabled",
        "snapshot": False,
        "experimental": {"continue_loop_on_deny": True},
        "permission": denied,
        "default_agent": "build",
        "agent": {
            "build": {"permission": denied},
            "plan": {"disable": True},
            "title": {"disable": True},
        },
    }
    if spec.model:
        config["model"] = spec.model
    if spec.mcp_url:
        headers = {"Authorization": f"Bearer {{env:{TOKEN_VARIABLE}}}"}
        server = {"type": "remote", "url": spec.mcp_url, "oauth": False, "headers": headers}
        config["mcp"] = {MCP_SERVER: server}
    return config


INTEGRATION = OpenCode()
