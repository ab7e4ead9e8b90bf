"""Checks of everything that Crewline depends on. None of them needs the service to be running."""

import asyncio
from collections.abc import Iterator

from crewline.app.config import Config, load_config
from crewline.app.doctor import machine
from crewline.app.doctor.cluster import check_cluster
from crewline.app.doctor.findings import Finding, failed, passed
from crewline.app.doctor.github import check_github
from crewline.app.doctor.limits import check_limits
from crewline.app.doctor.plugins import check_plugins
from crewline.app.doctor.programs import check_programs
from crewline.app.home import Home
from crewline.runner.errors import UserError

__all__ = ["Finding", "check_programs_and_sandbox", "run_checks"]


async def run_checks(home: Home) -> list[Finding]:
    """A check that rests on one that failed is left out."""
    try:
        config = load_config(home)
    except UserError as error:
        return [failed("Config", str(error), "Correct that, and run `crewline doctor` again.")]
    checks = [asyncio.to_thread(list, _check_machine(home, config)), check_cluster(home, config)]
    if not home.runner_credential_file.exists():  # Else the hub has the App.
        checks.append(check_github(home, config))
    return [finding for findings in await asyncio.gather(*checks) for finding in findings]


def check_programs_and_sandbox(home: Home) -> list[Finding]:
    config = load_config(home)
    return [*check_programs(config), machine.sandbox(config)]


def _check_machine(home: Home, config: Config) -> Iterator[Finding]:
    if home.exists:
        yield passed("Config", str(home.config_file))
    else:
        yield failed("Home", f"{home.root} has not been set up.", "crewline start")
    yield from check_programs(config)
    yield machine.sandbox(config)
    if home.exists:
        yield from machine.logins(home, config)
        yield machine.file_modes(home, config)
        yield from check_limits(home, config)
        yield from check_plugins(home, config)
