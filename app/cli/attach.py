"""`crewline attach`."""

import os
import shutil
import sys
from typing import Annotated

import typer

from crewline.app.cli import names
from crewline.app.cli.client import execute
from crewline.app.home import Home
from crewline.app.lock import running
from crewline.runner.commands import GetAgent
from crewline.runner.errors import NotFound, UserError
from crewline.runner.terminals import session_name


def attach(
    agent: Annotated[
        str, typer.Argument(help="An agent's id or name.", autocompletion=names.completer("agent"))
    ],
) -> None:
    """Watch an agent's terminal, or type in it. Ctrl+B, then D, leaves."""
    import subprocess

    home = Home.find()
    if not shutil.which("tmux"):
        raise UserError("tmux is not installed. Run `crewline doctor --fix`.")
    # Agents outlive the service, so an id works without it.
    found = execute(home, GetAgent, agent=agent)["agent"] if running(home) else None
    tmux = ["tmux", "-S", str(home.places.tmux_socket)]
    target = ["-t", f"={session_name(found['id'] if found else agent)}"]
    is_here = not subprocess.run([*tmux, "has-session", *target], capture_output=True).returncode
    if not (is_here or (found and found["running"])):
        if found:
            raise UserError(
                f"`{agent}` is {found['activity']}, so it has no terminal."
                f" `crewline start {found['id']}` starts one."
            )
        raise NotFound(
            f"`{agent}` has no terminal, and Crewline is not running for {home.root}."
            " Without the service, an agent is found by its id only."
        )
    if not sys.stdin.isatty():
        raise UserError("Attaching needs a terminal. `crewline logs <agent>` prints the screen.")
    if found and not is_here:
        import asyncio

        from crewline.app.cli.attach_remotely import attach_remotely

        left = asyncio.run(attach_remotely(home, found["id"]))
        print(f"[{'detached from' if left else 'lost the terminal of'} {found['id']}]")
        return
    # This is a server of its own, so attaching from inside the user's tmux is no mistake. But
    # that one takes the first Ctrl+B, so the usual keys would detach the wrong one.
    nested = os.environ.pop("TMUX", None)
    hint = (
        ["status-right", "Ctrl-b Ctrl-b d leaves it running "] if nested else ["-u", "status-right"]
    )
    from crewline.app.logs import audit_here

    audit_here(home, "attach", agent=agent)
    os.execvp("tmux", [*tmux, "attach-session", *target, ";", "set-option", *hint])
