"""Asks this machine's package managers where they download from. None of it uses the network."""

import asyncio
import os
import re
import shlex
import shutil
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from crewline.runner.errors import UserError
from crewline.runner.hosts import Address
from crewline.runner.sandbox import Launch, run_to_end
from crewline.runner.sandbox.dialling import LOOPBACK
from crewline.runner.sandbox.environment import base_environment
from crewline.runner.sandbox.indexes import cargo_home

ANSWER_SECONDS = 10

_URL = r"(https?://[^\s'\",|\]]+)"
_PIP_DEFAULTS = (
    "from pip._internal.models.index import PyPI as p;"
    "print(p.simple_url, 'https://' + p.file_storage_domain)"
)
_QUIET = {
    "npm_config_update_notifier": "false",
    "COREPACK_ENABLE_NETWORK": "0",
    "GOTOOLCHAIN": "local",
    "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
    "RUSTUP_AUTO_INSTALL": "0",
    "RUSTC_BOOTSTRAP": "1",  # `cargo config get` is not stable yet.
}


@dataclass(frozen=True)
class Question:
    manager: str
    command: str
    lines: str = ""
    """A pattern for the lines of the answer that count."""
    found: str = _URL


QUESTIONS = (
    Question("pip", f"python3 -c {shlex.quote(_PIP_DEFAULTS)}"),
    Question("pip", "python3 -m pip config list", "index-url"),
    Question("npm", "npm config get registry"),
    Question("pnpm", "pnpm config get registry"),
    Question("yarn", "yarn config get registry", "^http"),
    Question("go", "go env GOPROXY"),
    Question("go", "go env GOSUMDB", found=r"^([\w-]+\.[\w.-]+)"),
    Question("gem", "gem sources --list"),
    Question("conda", "conda config --show channel_alias default_channels"),
    Question("composer", "composer config --global --list", r"^\[repositories\..*url\]"),
    Question("dotnet", "dotnet nuget list source --format short"),
    Question(
        "cargo",
        "cargo -Zunstable-options config get",
        r"^(source\..*\.registry|registries\..*\.index) =",
    ),
)
_CARGO_DOWNLOADS = Question("cargo", "", found=rf'"dl"\s*:\s*"{_URL}')


@dataclass(frozen=True)
class PackageHost:
    host: str
    managers: tuple[str, ...]


async def package_hosts() -> list[PackageHost]:
    """With the user's settings and without, since a sandbox sees only some of those."""
    with tempfile.TemporaryDirectory() as empty:
        own = {name: value for name, value in os.environ.items() if name.isidentifier()}
        settings = (own, base_environment() | {"HOME": empty})
        asked = [(each, env | _QUIET) for each in QUESTIONS for env in settings]
        answers = await asyncio.gather(*(_ask(*each) for each in asked))
    users: dict[str, dict[str, None]] = {}
    for (question, _), answer in zip(asked, answers, strict=True):
        for host in hosts_in(question, answer):
            users.setdefault(host, {})[question.manager] = None
    for host in cargo_has_used():
        users.setdefault(host, {})["cargo"] = None
    return [PackageHost(host, tuple(managers)) for host, managers in users.items()]


def cargo_has_used() -> list[str]:
    """No command names its default index or where crates come from, but its cache names both."""
    hosts = []
    for file in sorted(cargo_home().glob("registry/index/*-*/config.json")):
        with suppress(OSError, ValueError):
            index = Address.of("https://" + file.parent.name.rpartition("-")[0])
            hosts += [] if index.host in LOOPBACK else [index.rule]
            hosts += hosts_in(_CARGO_DOWNLOADS, file.read_text())
    return hosts


def hosts_in(question: Question, answer: str) -> list[str]:
    """Only hosts, as a URL may hold a password."""
    hosts = []
    for line in answer.splitlines():
        for url in re.findall(question.found, line) if re.search(question.lines, line) else ():
            with suppress(ValueError):
                address = Address.of(url if "://" in url else f"https://{url}")
                hosts += [] if address.host in LOOPBACK else [address.rule]
    return hosts


async def _ask(question: Question, env: Mapping[str, str]) -> str:
    name, *arguments = shlex.split(question.command)
    if program := shutil.which(name):
        with suppress(OSError, UserError):
            ran = await run_to_end(Launch((program, *arguments), env), timeout=ANSWER_SECONDS)
            # pip prints the line break between two URLs as an escape.
            return "" if ran.returncode else ran.stdout.decode(errors="replace").replace("\\n", " ")
    return ""
