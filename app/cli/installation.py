"""`crewline service install` and `uninstall`."""

from typing import Annotated

import typer

from crewline.app.home import Home
from crewline.app.terminal import inert
from crewline.runner.files import replace_file


def service__install(
    show: Annotated[
        bool, typer.Option("--print", help="Print the unit, and change nothing.")
    ] = False,
) -> None:
    """Have systemd or launchd start Crewline itself, now and after a reboot.

    Run it again after moving Crewline, or after changing PATH or a variable that it needs.
    """
    from crewline.app.cli.detach import wait_for_manager
    from crewline.app.cli.stop import end_service
    from crewline.app.config import load_config
    from crewline.app.uptime import environment
    from crewline.app.uptime.managers import manager_for
    from crewline.runner.sandbox import indexes
    from crewline.runner.sandbox.environment import VARIABLES_READ

    home = Home.find()
    manager = manager_for(home)
    if show:
        print(manager.text(), end="")
        return
    manager.require()
    config = load_config(home.create())
    passed = [name for each in config.integrations.values() for name in each.pass_env]
    passed += [name for each in config.services.values() for name in each.pass_env]
    environment.save(home, [*VARIABLES_READ, *indexes.VARIABLES, *passed])
    manager.file.parent.mkdir(parents=True, exist_ok=True)
    replace_file(manager.file, manager.text(), 0o644)
    print(inert(f"Wrote {manager.file}."), flush=True)
    end_service(home)
    url = wait_for_manager(home, manager.load)
    print(f"Crewline is running at {url}, under {manager.name}. `crewline link` signs you in.")
    print(manager.outlook())


def service__uninstall() -> None:
    """Stop Crewline itself, and take it out of systemd or launchd. Agents keep running."""
    from crewline.app.uptime.managers import manager_for

    home = Home.find()
    manager = manager_for(home)
    if not manager.file.exists():
        print(inert(f"Crewline is not installed in {manager.name} for {home.root}."))
        return
    manager.unload()
    manager.file.unlink()
    home.environment_file.unlink(missing_ok=True)
    manager.forget()
    print(inert(f"Removed {manager.file}."))
    print("Any agents keep running: `crewline stop --agents` ends them.")
