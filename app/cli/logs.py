"""`crewline logs`."""

import json
import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from crewline.app.cli import names
from crewline.app.cli.client import execute
from crewline.app.home import Home
from crewline.app.observe.records import Record, files_of, in_words, parse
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
    trace: Annotated[
        str | None, typer.Option(help="Only one request's records, by the id that `why` gives.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON value a line.")] = False,
) -> None:
    """Print the service's log, or an agent's screen."""
    home = Home.find()
    batches: Iterator[Sequence[str]]
    if agent is None:
        batches = _log(home.log_file, lines, trace, json.dumps if as_json else in_words)
    elif trace:
        raise typer.BadParameter("--trace is for the service's log, which takes no agent.")
    else:
        shown = json.dumps if as_json else inert
        batches = ([shown(line) for line in batch] for batch in _screen(home, agent, lines))
    with suppress(KeyboardInterrupt):
        for batch in batches:
            if batch:
                print(*batch, sep="\n", flush=True)
            if not follow:
                break
            time.sleep(LOOK_SECONDS)


def _log(
    path: Path, last: int, trace: str | None, shown: Callable[[Record], str]
) -> Iterator[Sequence[str]]:
    def wanted(lines: Iterable[bytes]) -> list[bytes]:
        mark = f'"trace": {json.dumps(trace)}'.encode() if trace else b""
        return [line for line in lines if mark in line]

    def words(lines: Iterable[bytes]) -> list[str]:
        return [shown(parse(line.decode(errors="replace"))) for line in lines]

    if not path.exists():
        raise NotFound(f"There is no log yet. `crewline start` begins {path}.")
    with path.open("rb") as file:
        found = wanted(file)
        for older in reversed(files_of(path)[:-1]):
            if len(found) < last:
                found[:0] = wanted(older.read_bytes().splitlines())
        yield words(deque(found, last))
        while True:
            if os.fstat(file.fileno()).st_size < file.tell():  # It was copied away and emptied.
                rest = files_of(path)[-2:-1]
                missed = [each.read_bytes()[file.tell() :].splitlines() for each in rest]
                file.seek(0)
                yield words(wanted(line for lines in missed for line in lines))
            yield words(wanted(file))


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
