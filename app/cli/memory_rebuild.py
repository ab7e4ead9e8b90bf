"""`crewline memory rebuild`, which waits for the outcome."""

import sys
import time
from typing import Annotated

import typer

from crewline.app.cli.client import execute
from crewline.app.home import Home
from crewline.app.terminal import inert
from crewline.runner.errors import UserError
from crewline.runner.memory.learning_commands import GetRebuilding, RebuildMemory
from crewline.runner.phrases import count

_LOOK_SECONDS = 0.2


def memory__rebuild(
    task: Annotated[
        int | None, typer.Argument(help="Read again all that this task's account was made from.")
    ] = None,
    every: Annotated[bool, typer.Option("--all", help="Do that for every account.")] = False,
) -> None:
    """Learn now from the work that is waiting, and try again what has failed.

    It exits with 1 if an account could not be made. After Ctrl+C the service goes on with it.
    """
    home = Home.find()
    state = execute(home, RebuildMemory, task=task, all=every)
    total, shown = state["left"], None
    while state["left"]:
        line = f"{state['left']} of {count(total, 'account')} left. {state['waits_for'] or ''}"
        if line != shown:
            print(inert(line.strip()), file=sys.stderr)
        shown = line
        time.sleep(_LOOK_SECONDS)
        state = execute(home, GetRebuilding)
        total = max(total, state["left"] + len(state["failed"]))
    if failed := state["failed"]:
        lines = "".join(f"\n  {each['group']}: {each['problem']}" for each in failed)
        raise UserError(f"{len(failed)} of {count(total, 'account')} failed:{lines}")
    print(f"Went through {count(total, 'account')}." if total else "Nothing is waiting.")
