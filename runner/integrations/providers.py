"""The model providers that OpenCode and Pi know by themselves."""

import copy
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from crewline.runner import copilot_account
from crewline.runner.integrations.base import LaunchSpec
from crewline.runner.integrations.routes import Router
from crewline.runner.integrations.signals import dig, text_at


@dataclass(frozen=True)
class Provider:
    variables: str
    hosts: str
    """For its models, and for refreshing a login."""
    url: str | None = None
    """Its base URL, if all its models share one."""


_OPENAI_ACCOUNT = "chatgpt.com auth.openai.com"
PROVIDERS = {
    "anthropic": Provider(
        "ANTHROPIC_API_KEY ANTHROPIC_OAUTH_TOKEN",
        "api.anthropic.com platform.claude.com",
        "https://api.anthropic.com/v1",
    ),
    "openai": Provider(
        "OPENAI_API_KEY", f"api.openai.com {_OPENAI_ACCOUNT}", "https://api.openai.com/v1"
    ),
    "openai-codex": Provider("", _OPENAI_ACCOUNT),
    "google": Provider(
        "GEMINI_API_KEY GOOGLE_GENERATIVE_AI_API_KEY",
        "generativelanguage.googleapis.com",
        "https://generativelanguage.googleapis.com/v1beta",
    ),
    "openrouter": Provider("OPENROUTER_API_KEY", "openrouter.ai", "https://openrouter.ai/api/v1"),
    "groq": Provider("GROQ_API_KEY", "api.groq.com", "https://api.groq.com/openai/v1"),
    "xai": Provider("XAI_API_KEY", "api.x.ai auth.x.ai", "https://api.x.ai/v1"),
    "cerebras": Provider("CEREBRAS_API_KEY", "api.cerebras.ai", "https://api.cerebras.ai/v1"),
    "deepseek": Provider("DEEPSEEK_API_KEY", "api.deepseek.com", "https://api.deepseek.com"),
    copilot_account.PROVIDER: Provider("", copilot_account.MODEL_HOSTS),
    "vercel": Provider("AI_GATEWAY_API_KEY", "ai-gateway.vercel.sh"),
    "fireworks": Provider("FIREWORKS_API_KEY", "api.fireworks.ai"),
    "minimax": Provider("MINIMAX_API_KEY", "api.minimax.io"),
    "mistral": Provider("MISTRAL_API_KEY", "api.mistral.ai"),
    "moonshotai": Provider("MOONSHOT_API_KEY", "api.moonshot.ai"),
    "opencode": Provider("OPENCODE_API_KEY", "opencode.ai"),
    "together": Provider("TOGETHER_API_KEY", "api.together.ai api.together.xyz"),
    "huggingface": Provider("HF_TOKEN", "router.huggingface.co"),
    "radius": Provider("RADIUS_API_KEY", "radius.pi.dev"),
}


@dataclass(frozen=True)
class Layout:
    """How a CLI's settings describe providers."""

    file: str
    table: str
    options: tuple[str, ...]
    """The path, in a provider's entry, to where its URL and `apiKey` are."""
    url_key: str
    variable: re.Pattern[str]
    """An `apiKey` that names a variable."""
    computed: re.Pattern[str]
    """A value that the CLI works out by itself."""
    urls: Mapping[str, str | None]
    """Where it differs from `PROVIDERS`."""


def provider_hosts(spec: LaunchSpec) -> Iterator[str]:
    for name, provider in PROVIDERS.items():
        if name in spec.logins or any(map(spec.env.get, provider.variables.split())):
            yield from provider.hosts.split()
    if spec.env.get("AWS_ACCESS_KEY_ID") or spec.env.get("AWS_BEARER_TOKEN_BEDROCK"):
        yield from bedrock_hosts(spec.env)
    if spec.env.get("GOOGLE_APPLICATION_CREDENTIALS"):
        yield from vertex_hosts(spec.env.get("GOOGLE_CLOUD_LOCATION"))


def bedrock_hosts(env: Mapping[str, str]) -> list[str]:
    region = env.get("AWS_REGION") or "us-east-1"
    return [
        f"{service}.{region}.amazonaws.com" for service in ("bedrock-runtime", "bedrock", "sts")
    ]


def vertex_hosts(region: str | None) -> list[str]:
    regional = [f"{region}-aiplatform.googleapis.com"] if region else []
    return ["aiplatform.googleapis.com", "oauth2.googleapis.com", *regional]


def route_providers(spec: LaunchSpec, router: Router, layout: Layout) -> Mapping[str, Any]:
    """The profile, in which each provider that has a key and one URL leads to a route."""
    settings = copy.deepcopy(spec.profile.get(layout.file) or {})
    entries = settings.get(layout.table, {})
    if not isinstance(entries, dict):
        return spec.profile
    for name in dict.fromkeys([*entries, *PROVIDERS]):
        entry, known = entries.get(name, {}), PROVIDERS.get(name, Provider("", ""))
        options = dig(entry, *layout.options) or {}
        url = text_at(options, layout.url_key) or layout.urls.get(name, known.url)
        key = text_at(options, "apiKey")
        # A model may have a URL of its own, and a stored login wins over a key.
        has_others = "://" in repr(dig(entry, "models")) or name in spec.logins
        if not url or has_others or layout.computed.search(url):
            continue
        if named := layout.variable.fullmatch(key):
            inside = router.by_variables(url, named[1])
        elif not key:
            inside = router.by_variables(url, *known.variables.split())
        elif layout.computed.search(key):
            continue
        else:
            inside, [options["apiKey"]] = router.by_values(url, key)
        if inside:
            options = {**options, layout.url_key: inside}
            entries[name] = {**entry, layout.options[0]: options} if layout.options else options
    return {**spec.profile, layout.file: settings | ({layout.table: entries} if entries else {})}
