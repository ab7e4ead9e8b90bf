"""Checks of this machine: programs, the sandbox, logins and who can read the secrets."""

import re
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from crewline.app.config import Config
from crewline.app.doctor.findings import Finding, failed, passed
from crewline.app.home import Home
from crewline.runner.errors import UserError

VERSION_FLAGS = {"git": "--version", "tmux": "-V"}
OLDEST_GIT = (2, 38)
"""It has `merge-tree --write-tree`, which finds a pull request's conflicts."""
INSTALLERS = {
    "apt": "sudo apt install",
    "dnf": "sudo dnf install",
    "pacman": "sudo pacman -S",
    "zypper": "sudo zypper install",
    "apk": "sudo apk add",
    "brew": "brew install",
}
NPM_PACKAGES = {
    "claude": "@anthropic-ai/claude-code",
    "codex": "@openai/codex",
    "copilot": "@github/copilot",
    "opencode": "opencode-ai",
    "pi": "@earendil-works/pi-coding-agent",
}


def programs() -> Iterator[Finding]:
    installer = next((line for name, line in INSTALLERS.items() if shutil.which(name)), "Install")
    for name, flag in VERSION_FLAGS.items():
        path = shutil.which(name)
        if path is None:
            yield failed(name, "Not on PATH.", f"{installer} {name}")
        elif (version := _version(path, flag)) is None:
            yield failed(name, f"`{path} {flag}` fails.", f"{installer} {name}")
        elif name == "git" and () < tuple(map(int, re.findall(r"\d+", version))) < OLDEST_GIT:
            fix = (
                f"Install git {'.'.join(map(str, OLDEST_GIT))} or newer, and put it first on PATH."
            )
            yield failed(name, f"{version}, at {path}, is too old to find conflicts.", fix)
        else:
            yield passed(name, f"{version}, at {path}")


def ttyd() -> Finding:
    fix = "Install ttyd 1.7.4 or later, from your package manager or from conda-forge."
    path = shutil.which("ttyd")
    if path is None:
        return failed("ttyd", "Not on PATH, so the portal cannot show terminals.", fix)
    version = _version(path, "--version") or "unknown version"
    if [int(number) for number in re.findall(r"\d+", version)] < [1, 7, 4]:
        return failed("ttyd", f"{version}, at {path}, cannot serve the portal's terminals.", fix)
    return passed("ttyd", f"{version}, at {path}")


def _version(path: str, flag: str) -> str | None:
    try:
        run = subprocess.run([path, flag], capture_output=True, timeout=10, check=True)
    except (OSError, subprocess.SubprocessError):
        return None
    found = re.search(r"\d\S*", run.stdout.decode(errors="replace"))
    return found[0] if found else "unknown version"


def sandbox(config: Config) -> Finding:
    from crewline.runner.sandbox import sandbox_problem

    if config.sandbox == "none":
        return passed("Sandbox", "Off, by `sandbox: none`. Agents run with your own rights.")
    if problem := sandbox_problem():
        return failed("Sandbox", problem.cause, problem.fix)
    return passed("Sandbox", "bubblewrap starts.")


def logins(home: Home, config: Config) -> Iterator[Finding]:
    from crewline.runner.assignments import users_of
    from crewline.runner.logins import Account
    from crewline.runner.profiles import read_settings

    for name in config.in_use():
        shared = Account.of(config, home.places, name)
        if (program := shared.program()) is None:
            wanted = shared.command[0]
            fix = f"Install it, or set `integrations.{name}.command` in {home.config_file}."
            if package := NPM_PACKAGES.get(wanted):
                fix = f"npm install -g {package}"
            yield failed(name, f"`{wanted}` was not found.", fix)
            continue
        for agent in users_of(config, name) if shared.per_agent else [None]:
            title, option = (f"{name} for {agent}", f" --agent {agent}") if agent else (name, "")
            try:
                account = Account.of(config, home.places, name, agent)
                read_settings(account.profile, account.kind)
                account.shared_login()
                logged_in = account.logged_in()
            except UserError as error:
                yield failed(title, str(error), "Correct that, and run `crewline doctor` again.")
                continue
            if logged_in:
                yield passed(title, f"Has what it needs, and runs {program}")
            else:
                yield failed(title, "Not logged in.", f"crewline auth {name}{option}")


def file_modes(home: Home, config: Config) -> Finding:
    secret = {home.state, home.keys, home.database, home.runtime, *home.keys.glob("*")}
    if config.github:
        secret.add(config.github.private_key_path(home.keys))
        secret.add(config.github.webhook_secret_path(home.keys))
    if exposed := sorted(str(path) for path in secret if _allows(path, 0o077)):
        detail = f"Other users have access to {', '.join(exposed)}."
        return failed("File modes", detail, shlex.join(["chmod", "go-rwx", *exposed]))
    # Not the group: many systems give each user one of their own, and let it write.
    if writable := [str(path) for path in (home.root, home.config_file) if _allows(path, 0o002)]:
        detail = f"Any user can change {', '.join(writable)}, and so run programs as you."
        return failed("File modes", detail, shlex.join(["chmod", "o-w", *writable]))
    return passed("File modes", "Keys and state are private.")


def _allows(path: Path, bits: int) -> bool:
    return path.exists() and bool(path.stat().st_mode & bits)
