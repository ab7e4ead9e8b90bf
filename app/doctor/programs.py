"""The programs that a configuration needs: checking them, and installing what is lacking."""

import shutil
from collections.abc import Iterator

from crewline.app.config import Config
from crewline.app.doctor.findings import Finding, failed, passed
from crewline.app.home import Home
from crewline.runner.logins import Account
from crewline.runner.programs import FIX
from crewline.runner.programs.pins import Pin, cli_pin, needed


def _needed(config: Config) -> list[Pin]:
    return needed(sandbox=config.sandbox != "none", cluster=bool(config.cluster.url))


def check_programs(config: Config) -> Iterator[Finding]:
    for pin in _needed(config):
        found = pin.look_for()
        if found.will_do:
            yield passed(pin.name, found.detail)
        else:
            yield failed(pin.name, found.detail, FIX)


def unfit_programs(config: Config) -> list[Pin]:
    return [pin for pin in _needed(config) if not pin.look_for().will_do]


def absent_clis(home: Home, config: Config) -> list[Pin]:
    """Only those that are run by their usual names."""
    commands = {Account.of(config, home.places, name).command[0] for name in config.in_use()}
    absent = [command for command in sorted(commands) if not shutil.which(command)]
    return list(filter(None, map(cli_pin, absent)))
