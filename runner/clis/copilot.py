"""GitHub Copilot CLI. Its extension is copilot.js."""

import json
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from crewline.runner import copilot_account
from crewline.runner.errors import UserError
from crewline.runner.integrations.base import MCP_SERVER, TOKEN_VARIABLE, LaunchSpec, Plan, UsersOwn
from crewline.runner.integrations.plugins import PluginIntegration, empty_repository, plugin_files
from crewline.runner.integrations.routes import Router
from crewline.runner.transcripts.readers import copilot as reader
from crewline.runner.transcripts.readers.pieces import Pieces

_HOME = ".copilot"
_SETTINGS, _SERVERS = f"{_HOME}/settings.json", f"{_HOME}/mcp-config.json"
_EXTENSION = f"{_HOME}/extensions/crewline"
# Copilot runs the hooks, servers and extensions of every folder that it is given. So it starts in
# an empty one, and the extension points its tools at the workspace.
_START = f"{_HOME}/start"
_CACHE = "COPILOT_PKG_CACHE_HOME"
_PROVIDER = "COPILOT_PROVIDER_BASE_URL"
_TOKEN = "COPILOT_GITHUB_TOKEN"
_KEYS = ("COPILOT_PROVIDER_API_KEY", "COPILOT_PROVIDER_BEARER_TOKEN")
# Kept from commands. The token for MCP cannot be, as its header would then not be filled in.
_SECRETS = (_TOKEN, *_KEYS, "COPILOT_PROVIDER_HEADERS")
# These wait for someone at the keyboard, start turns that no task owns, or unload our extension.
_WITHHELD_TOOLS = (
    *("ask_user", "exit_plan_mode", "manage_schedule", "extensions_manage", "extensions_reload"),
    *("list_canvas_capabilities", "open_canvas", "invoke_canvas_action"),
)
_MODES = {"none": "allow-all", "review": "assisted", "ask": "manual"}
_QUIET = {
    "banner": "never",
    "showTipsOnStartup": False,
    "updateTerminalTitle": False,
    "memory": False,
    "ide": {"autoConnect": False},
    "defaultMode": "interactive",
}


class Copilot(PluginIntegration):
    program = "copilot"
    npm_package = ("@github/copilot", "1.0.102")
    # `copilot login` would leave a token for all of the user's repositories where agents read it.
    credentials = (_TOKEN,)
    login_advice = (
        "Create a fine-grained token at https://github.com/settings/personal-access-tokens/new\n"
        'with the account permission "Copilot Requests", and no access to private repositories.'
    )
    settings_files = (_SETTINGS, _SERVERS)
    skills_folder = f"{_HOME}/skills"
    users_own = UsersOwn(f"{_HOME}/copilot-instructions.md", _SERVERS, "mcpServers", _SERVERS)
    paste_limit = 19_000
    interrupt_keys = ("C-c",)
    quiet_hosts = (
        *(
            f"telemetry.{plan}.githubcopilot.com"
            for plan in ("individual", "business", "enterprise")
        ),
        *("copilot-telemetry.githubusercontent.com", "*.exp-tas.com"),
    )

    def route(self, spec: LaunchSpec, router: Router) -> Mapping[str, Any]:
        if (url := spec.env.get(_PROVIDER)) and (inside := router.by_variables(url, *_KEYS)):
            router.env[_PROVIDER] = inside
        return spec.profile

    def plan(self, spec: LaunchSpec) -> Plan:
        endpoint = spec.env.get(_PROVIDER)
        if spec.fallback and (endpoint or [each.model for each in spec.fallback] != ["auto"]):
            raise UserError(
                "Copilot falls back only from GitHub's own models, and only to `auto`. "
                "Change `fallback`."
            )
        argv = (
            *spec.command,
            *("--no-auto-update", "--disable-client-telemetry", "--no-remote-export"),
            "--experimental",  # Extensions need it.
            "--disable-builtin-mcps",  # They would let the agent act with the login.
            f"--secret-env-vars={','.join(_SECRETS)}",
            f"--excluded-tools={','.join(_WITHHELD_TOOLS)}",
            *_permissions(spec),
            *("--session-id", spec.session),
            *(("--model", spec.model) if spec.model else ()),
            *(("--reasoning-effort", spec.effort) if spec.effort else ()),
        )
        env = {_CACHE: str(spec.cache), "COPILOT_DISABLE_RESUME_AUTO_CD": "1"}
        if endpoint:
            env["COPILOT_OFFLINE"] = "true"
        endpoints = [endpoint] if endpoint else []
        hosts = [] if endpoint else copilot_account.MODEL_HOSTS.split()
        return Plan(argv, env, _files(spec), endpoints, spec.home / _START, hosts=hosts)

    def warm_up(self, command: tuple[str, ...], cache: Path) -> Plan:
        return Plan((*command, "--no-auto-update", "--version"), {_CACHE: str(cache)})

    def credential_variable(self, secret: str) -> str:
        if secret.startswith("ghp_"):
            raise UserError(f"Copilot takes no classic token. {self.login_advice}")
        return _TOKEN

    def needs_no_login(self, env: Mapping[str, str], profile: Mapping[str, Any]) -> bool:
        return bool(env.get(_PROVIDER))

    def for_paste(self, text: str) -> str:
        # `@path` in a comment would attach that file, unasked. The extension undoes this.
        return text.replace("@", "@\N{WORD JOINER}")

    def entries_in(self, record: Any) -> Pieces:
        return reader.read(record)


def _permissions(spec: LaunchSpec) -> list[str]:
    flags = [f"--allow-tool={MCP_SERVER}"]
    if spec.only_reads:
        flags += ["--deny-tool=write", "--deny-tool=shell"]
    return flags


def _files(spec: LaunchSpec) -> dict[str, str | Mapping[str, Any]]:
    start = str(spec.home / _START)
    enter = f"cd {shlex.quote(str(spec.workdir))}\n"
    options = {
        "start": start,
        "enter": enter,
        "inbox": str(spec.inbox),
        "mode": _MODES[spec.prompts],
    }
    approval = {"kind": "extension-permission-access", "extensionName": "user:crewline"}
    files: dict[str, str | Mapping[str, Any]] = {
        **plugin_files(_EXTENSION, "copilot.js", spec, **options),
        **plugin_files(_EXTENSION, "copilot_paths.js", spec, **options),
        f"{_EXTENSION}/extension.mjs": 'import "./copilot.js";\n',
        **empty_repository(_START),
        f"{_START}/AGENTS.md": spec.instructions,
        # The answers to the dialogs at the start.
        f"{_HOME}/config.json": json.dumps({"trustedFolders": [start], "appTipShown": True}),
        f"{_HOME}/permissions-config.json": json.dumps(
            {"locations": {start: {"tool_approvals": [approval]}}}
        ),
        _SETTINGS: {**_QUIET, "continueOnAutoMode": bool(spec.fallback)},
    }
    if spec.mcp_url:
        headers = {"Authorization": f"Bearer ${{{TOKEN_VARIABLE}}}"}
        server = {"type": "http", "url": spec.mcp_url, "headers": headers, "tools": ["*"]}
        files[_SERVERS] = {"mcpServers": {MCP_SERVER: server}}
    return files


INTEGRATION = Copilot()
