"""`crewline init`."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crewline.app.home import FOLDER, Home
from crewline.app.terminal import inert
from crewline.runner.errors import UserError

if TYPE_CHECKING:
    from crewline.runner.logins import Account


def init(
    import_all: Annotated[
        bool,
        typer.Option("--import", help="Import your CLIs' instructions, skills and MCP servers."),
    ] = False,
) -> None:
    """Give this folder a home of its own, in .crewline/, and find your agent CLIs."""
    home = Home(Path.cwd() / FOLDER)
    was_registered, had_config = home.registered, home.config_file.exists()
    home.create().register()
    if was_registered:
        print(f"{home.root} is already a home.")
    elif had_config:
        print(f"Registered {home.root}. Read its config.yaml first: it can name programs to run.")
    else:
        print(f"Created {home.root}. You can commit its config.yaml; git ignores state/.")
    _find_clis(home, is_new=not had_config, import_all=import_all)
    if Home.find() == home:
        print("Commands in this folder and below use it. Next: `crewline start`.")
    else:
        print(f"CREWLINE_HOME is set to {os.environ['CREWLINE_HOME']}. Unset it to use this home.")


def _find_clis(home: Home, *, is_new: bool, import_all: bool) -> None:
    from crewline.app.config import load_config
    from crewline.app.config_edit import edit_config
    from crewline.runner.integrations import KINDS
    from crewline.runner.logins import Account

    config = load_config(home)
    names = [name for name, kind in KINDS.items() if kind.program]
    accounts = [Account.of(config, home.places, name) for name in names]
    installed = [account for account in accounts if account.program()]
    if not installed:
        print(f"\nNo agent CLI is on PATH. Crewline runs {', '.join(names)}.")
        print(f"`crewline doctor --fix` offers to install {config.defaults.integration}.")
    for account in installed:
        login = "" if account.logged_in() else f" Log it in: crewline auth {account.integration}"
        print(f"\nFound {account.integration} at {account.program()}.{login}")
        _offer_imports(account, import_all=import_all)
    print()
    usable = [account.integration for account in installed]
    if is_new and usable and config.defaults.integration not in usable:
        edit_config(
            home, lambda data: data.setdefault("defaults", {}).update(integration=usable[0])
        )
        print(f"The default integration is {usable[0]}.")


def _offer_imports(account: "Account", *, import_all: bool) -> None:
    from crewline.runner.profile_import import FINDERS

    kind = account.kind
    if kind.users_own is None or account.per_agent:
        return
    for find in FINDERS:
        try:
            offer = find(kind, kind.users_own, Path.home(), account.profile)
        except UserError as error:
            print(inert(f"  Skipped: {error}"))
            continue
        if offer is None:
            continue
        what = inert(offer.what)
        if not (import_all or sys.stdin.isatty()):
            print(f"  `crewline init --import` would copy {what}.")
        elif import_all or typer.confirm(f"  Give its agents {what}?"):
            offer.accept()
            print(f"  Copied {what}.")
