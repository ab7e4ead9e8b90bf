"""Pi. Its extension is pi.js."""

import json
import re
from collections.abc import Mapping
from typing import Any

from crewline.runner.errors import UserError
from crewline.runner.integrations.base import MCP_SERVER, TOKEN_VARIABLE, LaunchSpec, Plan, UsersOwn
from crewline.runner.integrations.plugins import PluginIntegration, plugin_files, provider_urls
from crewline.runner.integrations.providers import Layout, provider_hosts, route_providers
from crewline.runner.integrations.routes import Router
from crewline.runner.integrations.signals import dig, text_at
from crewline.runner.transcripts.readers import pi as reader
from crewline.runner.transcripts.readers.pieces import Pieces

_HOME = ".pi/agent"
_SETTINGS, _MODELS, _MCP = (f"{_HOME}/{name}.json" for name in ("settings", "models", "mcp"))
_LOGIN, _SKILLS = f"{_HOME}/auth.json", f"{_HOME}/skills"
_OURS = f"{_HOME}/crewline"
_SESSIONS = f"{_OURS}/sessions"
_OWN_TOOLS = f"mcp__{MCP_SERVER}__"
_LAYOUT = Layout(
    *(_MODELS, "providers", (), "baseUrl"),
    variable=re.compile(r"\$\{?(\w+)\}?"),
    computed=re.compile(r"^!|\$"),
    urls={"anthropic": "https://api.anthropic.com", "openrouter": None},
)
_EFFORTS = ("off", "minimal", "low", "medium", "high", "xhigh", "max")
# What Pi's own login stores beside a key. Other variables can name an endpoint or a program.
_LOGIN_VARIABLES = {
    *("CLOUDFLARE_ACCOUNT_ID", "CLOUDFLARE_GATEWAY_ID", "AWS_PROFILE", "AWS_REGION"),
    *("GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION"),
}


class Pi(PluginIntegration):
    program = "pi"
    npm_package = ("@earendil-works/pi-coding-agent", "1.11.0")
    credentials = (*PluginIntegration.credentials, "ANTHROPIC_OAUTH_TOKEN", "RADIUS_API_KEY")
    # Only the TUI, with /login, lets the user choose a provider.
    login_arguments = ("--no-session", "--no-approve", "--offline")
    login_file = _LOGIN
    settings_files = (_SETTINGS, _MODELS, _MCP)
    instruction_files = (f"{_HOME}/AGENTS.md", f"{_HOME}/APPEND_SYSTEM.md")
    skills_folder = _SKILLS
    users_own = UsersOwn(f"{_HOME}/AGENTS.md", _MCP, "mcpServers", _MCP)
    quiet_hosts = ("pi.dev",)

    def route(self, spec: LaunchSpec, router: Router) -> Mapping[str, Any]:
        return route_providers(spec, router, _LAYOUT)

    def plan(self, spec: LaunchSpec) -> Plan:
        if spec.effort not in (None, *_EFFORTS):
            raise UserError(
                f"Pi has no effort `{spec.effort}`. Choose from: {', '.join(_EFFORTS)}."
            )
        ours, session = spec.home / _OURS, f"{_SESSIONS}/{spec.session}.jsonl"
        argv = (
            *spec.command,
            *("--no-approve", "--no-context-files"),
            *("--extension", str(ours / "pi.js")),
            *("--append-system-prompt", str(ours / "instructions.md")),
            *("--session-dir", str(spec.home / _SESSIONS)),
            *("--session", str(spec.home / session)),
            *(("--model", spec.model) if spec.model else ()),
            *(("--thinking", spec.effort) if spec.effort else ()),
            *_tool_arguments(spec),
        )
        # Offline, Pi neither looks for updates nor downloads `rg` and `fd`.
        env = {"PI_CODING_AGENT_DIR": str(spec.home / _HOME), "PI_OFFLINE": "1"}
        options = {
            "sessions": str(spec.home / _SESSIONS),
            "readable": [str(spec.workdir), str(spec.inbox), str(spec.home / _SKILLS)],
            "login": str(spec.home / _LOGIN),
            "ownTools": _OWN_TOOLS,
            "loginVariables": sorted(_LOGIN_VARIABLES),
        }
        users = filter(None, map(spec.profile.get, self.instruction_files))
        files: dict[str, str | Mapping[str, Any]] = {
            **plugin_files(_OURS, "pi.js", spec, **options),
            f"{_OURS}/instructions.md": "\n\n".join([*users, spec.instructions]),
            # Two interrupts in a row would open a dialog.
            _SETTINGS: {"doubleEscapeAction": "none", "enableAnalytics": False},
            _MCP: {"mcpServers": _mcp_servers(spec)},
        }
        if spec.profile.get(_MODELS):
            files[_MODELS] = {}  # Written from the spec, which may have had its keys taken out.
        # Even untrusted, the folder that Pi starts in can halt it (.pi/hooks) and gets changed
        # (.pi/commands). So it starts elsewhere, and the session's header leads to the workspace.
        if not spec.resume:
            header = {"type": "session", "version": 3, "id": spec.session, "cwd": str(spec.workdir)}
            files[session] = json.dumps(header) + "\n"
        endpoints = provider_urls(dig(spec.profile.get(_MODELS), "providers"), "baseUrl")
        return Plan(argv, env, files, endpoints, start_in=ours, hosts=[*provider_hosts(spec)])

    def needs_no_login(self, env: Mapping[str, str], profile: Mapping[str, Any]) -> bool:
        return bool(dig(profile.get(_MODELS), "providers"))

    def check_login(self, login: Any) -> None:
        if not isinstance(login, dict):
            raise UserError("Pi's login is not a JSON object.")
        for provider, entry in login.items():
            if text_at(entry, "key").startswith("!"):
                raise UserError(
                    f"Pi's login for `{provider}` is a command, which every agent would run. "
                    "Log in again, or give the key through the integration's `env`."
                )
            variables = dig(entry, "env") or {}
            if not isinstance(variables, dict) or variables.keys() - _LOGIN_VARIABLES:
                raise UserError(
                    f"Pi's login for `{provider}` sets variables, which could redirect every "
                    "agent. Log in again, and set them in the integration's `env`."
                )

    def entries_in(self, record: Any) -> Pieces:
        return reader.read(record)


def _tool_arguments(spec: LaunchSpec) -> tuple[str, ...]:
    if not spec.read_only:
        return ()
    if not spec.only_reads:
        return ("--exclude-tools", "edit,write")
    return ("--tools", f"read,grep,find,ls,{_OWN_TOOLS}*")


def _mcp_servers(spec: LaunchSpec) -> dict[str, Any]:
    if not spec.mcp_url:
        return {}
    headers = {"Authorization": f"Bearer ${{{TOKEN_VARIABLE}}}"}
    return {MCP_SERVER: {"url": spec.mcp_url, "headers": headers, "exposure": "direct"}}


INTEGRATION = Pi()
