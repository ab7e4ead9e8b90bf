"""Which version of a program is installed, and whether the one at hand will do."""

import re
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from crewline.runner.integrations import KINDS
from crewline.runner.programs import FIX


@dataclass(frozen=True)
class Found:
    will_do: bool
    detail: str


@dataclass(frozen=True)
class Pin:
    name: str
    source: str
    version: str
    commands: Sequence[str] = ()
    least: Sequence[int] = ()
    ask: str = "--version"
    only: str = sys.platform
    or_apt: bool = False

    def lacking(self, search_path: str | None = None) -> list[str]:
        return [each for each in self.commands if not shutil.which(each, path=search_path)]

    def look_for(self, search_path: str | None = None) -> Found:
        if lacking := self.lacking(search_path):
            return Found(False, f"`{lacking[0]}` is not installed.")
        path = str(shutil.which(self.commands[0], path=search_path))
        try:
            run = subprocess.run([path, self.ask], capture_output=True, timeout=30, check=True)
        except (OSError, subprocess.SubprocessError):
            return Found(False, f"`{path} {self.ask}` fails.")
        # A build from a repository's tip may give no number.
        if not (version := re.search(r"\d+\.\d\S*", run.stdout.decode(errors="replace"))):
            return Found(True, f"An unknown version, at {path}")
        if [int(number) for number in re.findall(r"\d+", version[0])] < list(self.least):
            least = ".".join(map(str, self.least))
            return Found(False, f"{version[0]}, at {path}, is older than {least}.")
        return Found(True, f"{version[0]}, at {path}")


def read_pins(file: Path) -> dict[str, Pin]:
    """Those for this operating system, by their packages' names."""
    tables = tomllib.loads(file.read_text(encoding="utf-8"))
    pins = [
        Pin(name, source, **row)
        for source in ("conda", "npm")
        for name, row in tables.get(source, {}).items()
    ]
    return {pin.name: pin for pin in pins if pin.only == sys.platform}


PINS = read_pins(Path(__file__).with_name("pins.toml"))


def needed(*, sandbox: bool, cluster: bool) -> list[Pin]:
    """What a service runs, besides its agents' CLIs."""
    names = ["git", "tmux", "ttyd"]
    names += ["bubblewrap", "socat"] if sandbox else []
    names += ["nats-server"] if cluster else []
    return [PINS[name] for name in names if name in PINS]


def missing_notice(*, sandbox: bool) -> str | None:
    """Starts no process, so it does not know of a program that is too old."""
    names = ", ".join(pin.name for pin in needed(sandbox=sandbox, cluster=False) if pin.lacking())
    return f"This machine lacks {names}. Run `{FIX}`, which needs no root." if names else None


def cli_pins() -> dict[str, Pin]:
    """By their packages' names. It loads every CLI's module."""
    pins = [
        Pin(package[0], "npm", package[1], [kind.program])
        for kind in KINDS.values()
        if (package := kind.npm_package)
    ]
    return {pin.name: pin for pin in pins}


def cli_pin(command: str) -> Pin | None:
    return next((pin for pin in cli_pins().values() if command in pin.commands), None)
