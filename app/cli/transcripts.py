"""The verbs on transcripts that ask more than once: following one, and exporting one."""

import json
import sys
import time
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Annotated, NoReturn

import typer

from crewline.app.cli import names, transcript_views
from crewline.app.cli.client import Json, Unreachable, execute
from crewline.app.cli.layout import columns, show
from crewline.app.cli.verbs import AsJson
from crewline.app.home import Home
from crewline.app.terminal import inert
from crewline.runner.errors import UserError
from crewline.runner.transcripts.commands import ExportTranscript, ListTranscripts, ReadTranscript

_Agent = Annotated[
    str,
    typer.Argument(help="A removed one goes by its id.", autocompletion=names.completer("agent")),
]
_Session = Annotated[str | None, typer.Option(help="By default, its latest.")]
_LOOK_SECONDS = 0.3


def transcript(
    agent: _Agent,
    session: _Session = None,
    before: Annotated[int | None, typer.Option(help="End before this position.")] = None,
    after: Annotated[int | None, typer.Option(help="Begin here. 0 is the start.")] = None,
    limit: Annotated[int, typer.Option(help="About this many entries, and at most 200.")] = 50,
    whole: Annotated[bool, typer.Option("--whole", help="Do not shorten anything.")] = False,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Go on as it grows.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show an agent's conversation: by default, its end."""
    if follow and as_json:
        raise UserError("--follow prints text. With --json, ask again with --after <resume>.")
    home, printer = Home.find(), _Printer(whole)
    asked = {"agent": agent, "limit": limit, "whole": whole}
    page = execute(home, ReadTranscript, session=session, before=before, after=after, **asked)
    if as_json:
        print(json.dumps(page, indent=2))
        return
    if page["earlier"]:
        print(f"For what came earlier, add --before {page['earlier']}.")
    show(printer.news(page))
    if follow:
        _follow(home, page, printer, whole=whole, across_sessions=session is None)
    if page["later"]:
        print(f"For what came later, add --after {page['later']}.")


def transcripts__export(agent: _Agent, session: _Session = None) -> None:
    """Print an agent's whole conversation as Markdown."""
    home, after = Home.find(), 0
    while after is not None:
        part = execute(home, ExportTranscript, agent=agent, session=session, after=after)
        print(inert(part["markdown"]) if sys.stdout.isatty() else part["markdown"], end="")
        session, after = part["transcript"]["session"], part["later"]


def _follow(
    home: Home, page: Json, printer: "_Printer", *, whole: bool, across_sessions: bool
) -> NoReturn:
    after = None
    while True:
        sys.stdout.flush()
        agent, session = page["transcript"]["agent"], page["transcript"]["session"]
        if page["later"]:
            # A call that never gets an outcome must not hold it up.
            after, seen = page["later"] if page["resume"] == after else page["resume"], None
        else:
            after, seen = page["resume"], page["version"]
            time.sleep(_LOOK_SECONDS)
        try:
            read = partial(execute, home, ReadTranscript, agent=agent, limit=200, whole=whole)
            page = read(session=session, after=after, seen=seen)
            if across_sessions and page["version"] == seen and not page["transcript"]["is_current"]:
                [latest, *_] = execute(home, ListTranscripts, agent=agent)
                if latest["session"] != session:
                    page, printer = read(session=latest["session"], after=0), _Printer(whole)
                    print("\nA new session began.")
        except Unreachable:
            time.sleep(_LOOK_SECONDS)
        else:
            show(printer.news(page))


class _Printer:
    """Prints each entry and each outcome once, though pages overlap."""

    def __init__(self, whole: bool) -> None:
        self._whole = whole
        self._printed: dict[tuple[int, int], Json] = {}
        self._last: tuple[int, int] | None = None

    def news(self, page: Json) -> Iterator[str]:
        shared, width = Counter[int](), columns()
        for entry in page["entries"]:
            shared[position := entry["position"]] += 1
            key = position, shared[position]
            old = self._printed.get(key, {"text": None, "output": None})
            is_answered = old["output"] is None and entry["output"] is not None
            if old["text"] != entry["text"] or (is_answered and key != self._last):
                yield ""
                yield from transcript_views.opening(entry, width, self._whole)
                self._last = key
            if is_answered:
                yield from transcript_views.outcome(entry, width, self._whole)
            self._printed[key] = entry
        self._printed = {key: e for key, e in self._printed.items() if key[0] >= page["resume"]}
