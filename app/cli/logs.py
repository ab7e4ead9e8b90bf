"""`crewline logs`."""

import json
import os
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from crewline.app.cli import names
from crewline.app.cli.client import execute
from crewline.app.home import Home
from crewline.app.terminal import inert
from crewline.runner.commands import ReadScreen
from crewline.runner.errors import NotFound

LOOK_SECONDS = 0.25


def logs(
    agent: Annotated[
        str | None,
        typer.Argument(help="An agent's id or name.", autocompletion=names.completer("agent")),
    ] = None,
    follow: Annotated[
        bool, typer.Option("--follow", "-f", help="Go on printing, until Ctrl+C.")
    ] = False,
    lines: Annotated[
        int, typer.Option("--lines", "-n", min=0, max=5000, help="How many of the last lines.")
    ] = 200,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON string a line.")] = False,
) -> None:
    """Print the service's log, or an agent's screen."""
    home = Home.find()
    batches = _log(home.log_file, lines) if agent is None else _screen(home, agent, lines)
    with suppress(KeyboardInterrupt):
        for batch in batches:
            if batch:
                print(*map(json.dumps if as_json else inert, batch), sep="\n", flush=True)
            if not follow:
                break
            time.sleep(LOOK_SECONDS)


def _log(path: Path, last: int | None) -> Iterator[Sequence[str]]:
    if not path.exists():
        raise NotFound(f"There is no log yet. `crewline start` begins {path}.")
    while True:
        with path.open(encoding="utf-8", errors="replace", newline="\n") as file:
            moved = False
            while not moved:
                with suppress(FileNotFoundError):
                    moved = not os.path.samestat(path.stat(), os.fstat(file.fileno()))
                yield [line.removesuffix("\n") for line in deque(file, last)]
                last = None


def _screen(home: Home, agent: str, last: int) -> Iterator[Sequence[str]]:
    def look() -> list[str]:
        return str(execute(home, ReadScreen, agent=agent, history=max(last, 1000))).splitlines()

    seen = look()
    yield deque(seen, last)
    while True:
        before, seen = seen, look()
        yield added(before, seen)


def added(before: Sequence[str], after: Sequence[str]) -> list[str]:
    """The lines that are new. A TUI rewrites its screen, so they may be anywhere on it."""
    from difflib import SequenceMatcher

    changes = SequenceMatcher(None, before, after).get_opcodes() if before != after else []
    return [line for how, *_, start, end in changes if how != "equal" for line in after[start:end]]
