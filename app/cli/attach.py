"""`crewline attach`."""

import os
from difflib import get_close_matches
from typing import Annotated

import typer

from crewline.app.cli.client import ask
from crewline.app.home import Home
from crewline.app.lock import running
from crewline.runner.errors import NotFound, UserError


def attach(
    agent: Annotated[str, typer.Argument(help="An agent's id, as `crewline status` shows it.")],
) -> None:
    """Watch an agent's terminal, or type in it. Ctrl+B, then D, leaves."""
    import shutil
    import subprocess

    from crewline.runner.terminals import session_name

    home = Home.find()
    if not shutil.which("tmux"):
        raise UserError("tmux is not on PATH. `crewline doctor` says how to install it.")
    tmux = ["tmux", "-S", str(home.places.tmux_socket)]
    target = ["-t", f"={session_name(agent)}"]
    if subprocess.run([*tmux, "has-session", *target], capture_output=True).returncode:
        raise _no_terminal(home, agent)
    # This is a server of its own, so attaching from inside the user's tmux is no mistake.
    os.environ.pop("TMUX", None)
    os.execvp("tmux", [*tmux, "attach-session", *target])


def _no_terminal(home: Home, wanted: str) -> UserError:
    if not running(home):
        return NotFound(f"`{wanted}` has no terminal, and Crewline is not running for {home.root}.")
    groups = ask(home, "GET", "/api/groups")
    activities = {agent["id"]: agent["activity"] for group in groups for agent in group["agents"]}
    if wanted in activities:
        return UserError(
            f"`{wanted}` is {activities[wanted]}, so it has no terminal. Its next task starts one."
        )
    close = get_close_matches(wanted, activities, n=1)
    hint = f"Did you mean `{close[0]}`?" if close else "`crewline status` lists them."
    return NotFound(f"There is no agent `{wanted}`. {hint}")
