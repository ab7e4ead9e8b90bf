"""Checks of this machine: the sandbox, logins and who can read the secrets."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from crewline.app.config import Config
from crewline.app.doctor.findings import Finding, failed, passed
from crewline.app.home import Home
from crewline.runner.errors import UserError
from crewline.runner.programs import FIX
from crewline.runner.programs.pins import cli_pin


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
            if cli_pin(wanted):
                fix = FIX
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
            if (refused := account.login.refused).exists():
                problem = f"Its login was damaged or replaced, and put back. It held: {refused}"
                yield failed(title, problem, f"crewline auth {name}{option}")
            elif logged_in:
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
