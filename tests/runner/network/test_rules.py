"""Names, rules and routes. No test here opens a connection."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from crewline.app.setup.package_hosts import QUESTIONS, hosts_in
from crewline.runner.hosts import Address, host_rule
from crewline.runner.integrations import KINDS
from crewline.runner.integrations.base import LaunchSpec
from crewline.runner.integrations.routes import Router
from crewline.runner.sandbox.addresses import is_public

NOT_PUBLIC = """
    127.0.0.1 0.0.0.0 10.0.0.1 172.16.0.1 192.168.1.1 169.254.169.254 100.100.100.200 224.0.0.1
    168.63.129.16 192.0.0.192 255.255.255.255 ::1 :: fe80::1%eth0 fd00:ec2::254 fec0::1 ff0e::1
    ::ffff:127.0.0.1 ::127.0.0.1 64:ff9b::10.0.0.1 2002:7f00:1:: 2001::1
"""
KEY = "sk-ant-oat01-a-real-secret"
PI, OPENCODE = ".pi/agent/models.json", ".config/opencode/opencode.json"
OWN = "https://llm.example/v1"


def test_which_addresses_are_public():
    assert not any(map(is_public, NOT_PUBLIC.split()))
    assert all(map(is_public, ["1.1.1.1", "2606:4700::1", "64:ff9b::1.1.1.1"]))


def test_a_host_is_read_as_people_write_it():
    rules = {
        " Docs.Example.com. ": "docs.example.com",
        "https://ada:secret@example.com/simple/": "example.com",
        "*.example.com:8443": "*.example.com:8443",
        "bücher.example": "xn--bcher-kva.example",
        "[fd00:0::1]:81": "[fd00::1]:81",
    }
    assert {typed: host_rule(typed) for typed in rules} == rules
    for bad in ("", "*", "a.*.b", "a b", "`x`", "a..b", "0x7f.1", "2130706433", "a:0", "a" * 64):
        with pytest.raises(ValueError, match="write a host like"):
            host_rule(bad)


@pytest.mark.parametrize(
    ("rule", "passed", "refused"),
    [
        ("a.test", "http://a.test https://A.test.", "http://a.test:22 http://b.a.test"),
        ("a.test:443", "https://a.test", "http://a.test"),
        ("*.a.test", "https://b.c.a.test", "http://a.test http://ba.test http://b.a.test:22"),
    ],
)
def test_what_a_rule_covers(rule, passed, refused):
    assert all(Address.of(url).matches([rule]) for url in passed.split())
    assert not any(Address.of(url).matches([rule]) for url in refused.split())


def test_package_managers_answers_give_hosts_and_no_passwords():
    answers = {
        "python3 -m pip config list": "global.index-url='https://a:b@one.test/x'\nproxy='http://p'",
        "npm config get registry": "http://localhost:4873/",
        "go env GOPROXY": "https://two.test,https://three.test:8443|direct",
        "go env GOSUMDB": "four.test+033de0ae",
    }
    found = [host for each in QUESTIONS for host in hosts_in(each, answers.get(each.command, ""))]
    assert found == ["one.test", "two.test", "three.test:8443", "four.test"]


def routed(kind, env, profile, **more):
    spec = LaunchSpec(
        ("cli",), Path("/w"), Path("/h"), env, "", "s", False, ("hook",), True, "none"
    )
    spec, router = replace(spec, profile=profile, **more), Router(env, {})
    profile = KINDS[kind].route(spec, router)
    spec = replace(spec, env=router.finished_env(), profile=profile)
    return spec, KINDS[kind].plan(spec), router.routes


@pytest.mark.parametrize(
    ("kind", "env", "profile", "url"),
    [
        ("claude-code", {"CLAUDE_CODE_OAUTH_TOKEN": KEY, "COPY": KEY}, {}, "api.anthropic.com"),
        ("codex", {"OPENAI_API_KEY": KEY}, {}, "api.openai.com/v1"),
        ("opencode", {"ANTHROPIC_API_KEY": KEY}, {}, "api.anthropic.com/v1"),
        ("pi", {"ANTHROPIC_API_KEY": KEY}, {}, "api.anthropic.com"),
        ("pi", {"K": KEY}, {PI: {"providers": {"p": {"baseUrl": OWN, "apiKey": "$K"}}}}, OWN),
        (
            "opencode",
            {"K": KEY},
            {OPENCODE: {"provider": {"p": {"options": {"baseURL": OWN, "apiKey": "{env:K}"}}}}},
            OWN,
        ),
        (
            "codex",
            {"K": KEY},
            {
                ".codex/config.toml": {
                    "model_provider": "p",
                    "model_providers": {"p": {"base_url": OWN, "env_key": "K"}},
                }
            },
            OWN,
        ),
    ],
)
def test_a_key_becomes_a_route(kind, env, profile, url):
    spec, plan, [route] = routed(kind, env, profile)
    inside = json.dumps([spec.env, spec.profile, plan.env, plan.files])
    [(stand_in, real)] = route.credentials.items()
    assert (route.url, real) == (url if "://" in url else f"https://{url}", KEY)
    assert stand_in.startswith("sk-ant-oat01-")
    assert KEY not in inside
    assert [*plan.endpoints] == [f"http://127.0.0.1:{route.port}/{route.url.partition('//')[2]}"]


@pytest.mark.parametrize(
    ("kind", "env", "profile", "passes"),
    [
        ("claude-code", {"ANTHROPIC_API_KEY": KEY}, {}, True),
        ("claude-code", {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": OWN}, {}, False),
        ("claude-code", {"CLAUDE_CODE_USE_BEDROCK": "1"}, {}, False),
        ("codex", {}, {}, True),
        ("codex", {"OPENAI_API_KEY": KEY}, {".codex/config.toml": {"openai_base_url": OWN}}, False),
    ],
)
def test_the_clis_maker_passes_only_if_it_serves_the_model(kind, env, profile, passes):
    _, plan, _ = routed(kind, env, profile)
    assert bool({"api.anthropic.com", "api.openai.com"} & {*plan.hosts}) == passes


def test_only_the_providers_in_use_pass():
    _, plan, routes = routed("pi", {"MISTRAL_API_KEY": KEY}, {}, logins=("openai-codex",))
    assert (routes, plan.hosts) == ([], ["chatgpt.com", "auth.openai.com", "api.mistral.ai"])
