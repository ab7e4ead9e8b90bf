"""`crewline audit`."""

import json
from collections import deque
from collections.abc import Iterator
from datetime import datetime
from typing import Annotated

import typer

from crewline.app.cli.layout import INDENT, paint, show
from crewline.app.home import Home
from crewline.app.observe.records import Record, files_of, local_time, parse
from crewline.app.terminal import inert, one_line
from crewline.runner.errors import UserError

_SURFACES = ("github", "cli", "rest", "portal", "mcp", "terminal", "service")
_COLOURS = {"refused": "red", "failed": "red", "denied": "yellow", "allowed": "green"}


def audit(
    who: Annotated[str | None, typer.Option(help="Only this login's, or `operator`.")] = None,
    surface: Annotated[
        str | None, typer.Option(help="Only from github, cli, rest, portal, mcp or terminal.")
    ] = None,
    since: Annotated[
        str | None, typer.Option(help="Only from this local date or time, as 2027-01-31T09:00.")
    ] = None,
    lines: Annotated[
        int, typer.Option("--lines", "-n", min=1, help="How many of the last records.")
    ] = 50,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")] = False,
) -> None:
    """Show who commanded and approved what, oldest first."""
    if surface and surface.lower() not in _SURFACES:
        raise UserError(f"--surface takes one of {', '.join(_SURFACES)}.")
    try:
        start = datetime.fromisoformat(since).astimezone() if since else None
    except (ValueError, OverflowError):
        raise UserError("--since takes a date or a time, such as 2027-01-31T09:00.") from None

    def is_wanted(record: Record) -> bool:
        return (
            (who is None or record["who"].lower() == who.removeprefix("@").lower())
            and (surface is None or record["surface"] == surface.lower())
            and (start is None or datetime.fromisoformat(record["time"]) >= start)
        )

    found: deque[Record] = deque()
    for record in filter(is_wanted, _newest_first(Home.find())):
        found.appendleft(record)
        if len(found) == lines:
            break
    if as_json:
        show(map(json.dumps, found))
    else:
        none = "No record matches." if who or surface or since else "Nothing is on record."
        show([line for record in found for line in _lines(record)] or [none])


def _newest_first(home: Home) -> Iterator[Record]:
    for file in reversed(files_of(home.audit_file)):
        for line in reversed(file.read_bytes().splitlines()):
            if "who" in (record := parse(line.decode(errors="replace"))):
                yield record


def _lines(record: Record) -> Iterator[str]:
    outcome = record["outcome"]
    where = " ".join(filter(None, (record["surface"], record.get("address"))))
    what = one_line(f"{record['who']} ({where}): {record['action']}", 200)
    ending = "" if outcome == "done" else f", {paint(inert(outcome), _COLOURS.get(outcome))}"
    yield f"{local_time(record)}  {what}{ending}"
    if about := record["about"]:
        yield INDENT + one_line(" · ".join(f"{k}: {v}" for k, v in about.items()), 1500)
