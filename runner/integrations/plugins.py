"""What Copilot, OpenCode and Pi share: a plugin of ours in place of hooks."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from importlib import resources
from typing import Any

from crewline.runner import clis
from crewline.runner.errors import UserError
from crewline.runner.integrations.base import Integration, LaunchSpec
from crewline.runner.integrations.hook import FORM
from crewline.runner.integrations.providers import PROVIDERS
from crewline.runner.integrations.signals import (
    Acted,
    Answered,
    Asked,
    Failed,
    Prompted,
    Ready,
    SessionNamed,
    Signal,
    Spent,
    amount_at,
    count_at,
    dig,
    text_at,
)
from crewline.runner.values import Cause, Usage

_MID_TURN = "tools_done"
_KEY_PREFIXES = {
    "sk-ant-": "ANTHROPIC_API_KEY",
    "sk-or-": "OPENROUTER_API_KEY",
    "sk-proj-": "OPENAI_API_KEY",
    "sk-svcacct-": "OPENAI_API_KEY",
    "AIza": "GEMINI_API_KEY",
    "gsk_": "GROQ_API_KEY",
    "xai-": "XAI_API_KEY",
}
_PLAIN_KEY = re.compile(r"[\w.-]+")  # Pi also takes a variable or a command for one.
_LOGIN = re.compile(r"401\b|.*(authentication.error|(token|oauth) refresh failed)", re.I | re.S)
_LIMIT = re.compile(r"(402|429)\b|.*((usage|rate).?limit|quota|credit balance)", re.I | re.S)


class PluginIntegration(Integration):
    """The plugin follows the CLI's events and spools signals, under the names of `from_hook`."""

    credentials = (
        *dict.fromkeys(_KEY_PREFIXES.values()),
        *("AI_GATEWAY_API_KEY", "CEREBRAS_API_KEY", "DEEPSEEK_API_KEY", "FIREWORKS_API_KEY"),
        *("MINIMAX_API_KEY", "MISTRAL_API_KEY", "MOONSHOT_API_KEY", "OPENCODE_API_KEY"),
        *("TOGETHER_API_KEY", "HF_TOKEN", "AWS_ACCESS_KEY_ID", "AWS_BEARER_TOKEN_BEDROCK"),
        "GOOGLE_APPLICATION_CREDENTIALS",
    )
    mid_turn_event = _MID_TURN

    def credential_variable(self, secret: str) -> str:
        # A guess would send the key to another company.
        for prefix, variable in _KEY_PREFIXES.items():
            if secret.startswith(prefix):
                return variable
        raise UserError(
            f"It is unclear which provider that key is for. Use the login of `{self.program}`, "
            "or name the provider's variable in the integration's `env` or `pass_env`."
        )

    def key_variable(self, name: str, entry: Any) -> str | None:
        match entry:
            case {"type": "api" | "api_key", "key": str(key), **more} if not more:
                provider = PROVIDERS.get(name)
                if provider and provider.url and _PLAIN_KEY.fullmatch(key):
                    return provider.variables.split()[0]
        return None

    def from_hook(self, event: str, data: Any) -> Iterator[Signal]:
        text = text_at(data, "text")
        match event:
            case "ready":
                yield Ready()
            case "session":
                yield SessionNamed(text_at(data, "id"), text_at(data, "transcript") or None)
            case "prompted":
                yield Prompted(text)
            case "acted":
                yield Acted()
            case "asked":
                yield Asked(text)
            case "answered":
                yield Answered(text, jobs_running=dig(data, "jobs") is True)
            case "interrupted":
                yield Failed(Cause.INTERRUPTED)
            case "logged_out":
                yield Failed(Cause.LOGIN, text)
            case "limited":
                yield Failed(Cause.USAGE_LIMIT, text)
            case "failed":
                yield Failed(_cause_of(text), text)
            case "spent":
                kinds = ("input", "output", "cacheRead", "cacheWrite")
                usage = Usage(*(count_at(data, kind) for kind in kinds))
                yield Spent(replace(usage, cost=amount_at(data, "cost", "total")))


def plugin_files(folder: str, script: str, spec: LaunchSpec, **options: Any) -> dict[str, str]:
    """The plugin `script` with what it imports, for a folder below the agent's home."""
    options |= {
        "workspace": str(spec.workdir),
        "asks": spec.prompts != "none",
        "midTurnHook": [*spec.hook, _MID_TURN],
        "formHook": [*spec.hook, FORM],
    }
    return {
        f"{folder}/{script}": _source(script),
        f"{folder}/plugins.js": _source("plugins.js"),
        f"{folder}/options.js": f"export default {json.dumps(options)};\n",
        f"{folder}/package.json": json.dumps({"type": "module"}),
    }


def empty_repository(folder: str) -> dict[str, str]:
    """A CLI that starts in it looks no further up for a project's settings."""
    return {
        f"{folder}/.git/HEAD": "ref: refs/heads/main\n",
        f"{folder}/.git/objects/.keep": "",
        f"{folder}/.git/refs/.keep": "",
    }


def provider_urls(providers: Any, *path: str) -> list[str]:
    """The URL at `path` in each of the profile's providers."""
    entries = providers.values() if isinstance(providers, Mapping) else ()
    urls = (dig(entry, *path) for entry in entries)
    return [url for url in urls if isinstance(url, str) and url.startswith("http")]


def _cause_of(error: str) -> Cause:
    if _LOGIN.match(error):
        return Cause.LOGIN
    return Cause.USAGE_LIMIT if _LIMIT.match(error) else Cause.MODEL


@cache
def _source(name: str) -> str:
    return resources.files(clis).joinpath(name).read_text(encoding="utf-8")
