"""`crewline runner join`. The hub's verbs are operations."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from crewline.app.cli.typed_input import hidden_paste, read_text
from crewline.app.home import Home
from crewline.app.terminal import inert
from crewline.runner.errors import UserError


def runner__join(
    file: Annotated[
        Path | None, typer.Option("--file", "-f", help="Read the invitation from this file.")
    ] = None,
    no_start: Annotated[
        bool, typer.Option("--no-start", help="Store the credential, and start nothing.")
    ] = False,
    pasted: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="< INVITATION")] = None,
) -> None:
    """Make this machine a runner of a hub, and start it.

    It asks for the invitation that `crewline runner invite` printed there, or reads standard input.
    """
    import asyncio

    from crewline.app.cluster.joining import join
    from crewline.app.logs import audit_here
    from crewline.runner.cluster.credentials import read_invitation

    if pasted:
        raise UserError(
            "Other users can read a command's arguments, so the invitation is not taken as one. "
            "Run `crewline runner join` alone and paste it. If this machine is shared, first "
            "revoke the runner and invite it again."
        )
    home = Home.find()
    credential = read_invitation(_invitation(file))
    asyncio.run(join(home, credential))
    audit_here(home, "runner join", runner=credential.name, url=credential.url)
    print(inert(f"Joined the hub at {credential.url} as `{credential.name}`."), flush=True)
    if no_start:
        print("It takes work once you start it, or restart it: `crewline start --detach`.")
    else:
        _start(home)
    _say_what_lacks(home)


def _invitation(file: Path | None) -> str:
    if file or not sys.stdin.isatty():
        return read_text(None, file)
    prompt = "Paste the invitation and press Enter. It is not shown: "
    return hidden_paste(prompt, skips_blank_lines=True)


def _start(home: Home) -> None:
    from crewline.app.cli.detach import start_detached
    from crewline.app.cli.stop import end_service

    end_service(home)
    try:
        start_detached(home)
    except UserError as error:
        raise UserError(f"{error}\nMend that, and run `crewline start --detach`.") from None
    print("Crewline is running. `crewline service install` starts it after a reboot too.")


def _say_what_lacks(home: Home) -> None:
    from crewline.app.config import load_config
    from crewline.app.doctor import machine
    from crewline.app.doctor.programs import check_programs

    config = load_config(home)
    findings = [*check_programs(config), machine.sandbox(config), *machine.logins(home, config)]
    if lacking := [finding for finding in findings if not finding.ok]:
        print("\nBefore agents can work here:")
        for finding in lacking:
            print(inert(f"  {finding.name}: {finding.detail}\n    Fix: {finding.fix}"))
