"""`crewline review`: progress goes to standard error, and the findings to standard output."""

import json
import time
from pathlib import Path
from typing import Annotated

import typer

from crewline.app.cli.client import Json, Unreachable, execute
from crewline.app.cli.following import RETRY_SECONDS
from crewline.app.cli.layout import columns, show, show_progress
from crewline.app.cli.review_views import review_detail, state_of, tally_of
from crewline.app.cli.run import INTERRUPTED
from crewline.app.home import Home
from crewline.app.lock import running, supervisor_of
from crewline.bot.review.commands import CancelReview, GetReview, ReviewBranch

INCOMPLETE = 3

_FIELDS = (
    *("path", "line", "end_line", "side", "severity"),
    *("claim", "scenario", "suggestion", "reproducer"),
)
_STAGES = {
    "reviewing": "Reviewing.",
    "proving": "Checking the findings.",
    "refuting": "A second integration is trying to refute the findings.",
}


def review(
    base: Annotated[
        str | None,
        typer.Argument(help="A branch or a commit. By default, the repository's default branch."),
    ] = None,
    focus: Annotated[str, typer.Option(help="What to look at above all.")] = "",
    target: Annotated[str | None, typer.Option(help="`integration[/model[:effort]]`.")] = None,
    folder: Annotated[Path, typer.Option(help="The repository.")] = Path(),
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the findings that are not folded away, as JSON.")
    ] = False,
) -> None:
    """Review what is committed on the current branch, with no GitHub."""
    home, where = Home.find(), str(folder.expanduser().absolute())
    _start_if_local(home)
    found = execute(home, ReviewBranch, folder=where, base=base, focus=focus, target=target)
    try:
        show_progress(f"Review {found['id']}: what is committed on {found['title']}.")
        found = _follow(home, found)
    except KeyboardInterrupt:
        execute(home, CancelReview, review=found["id"])
        show_progress("Cancelled.")
        raise typer.Exit(INTERRUPTED) from None
    if found["state"] != "done":
        show_progress(state_of(found))
        raise typer.Exit(1)
    if as_json:
        shown = (each for each in found["findings"] if not each["is_folded"])
        print(json.dumps([{name: each[name] for name in _FIELDS} for each in shown], indent=2))
        show_progress(tally_of(found))
    else:
        show(review_detail(found, columns()))
    if not found["is_complete"]:
        raise typer.Exit(INCOMPLETE)


def _start_if_local(home: Home) -> None:
    """With an App, a start would also act on every comment made since the operator stopped it."""
    if running(home) or supervisor_of(home):
        return
    from crewline.app.cli.detach import start_detached
    from crewline.app.config import load_config

    if load_config(home.create()).github is None:
        start_detached(home)
        show_progress("Started Crewline in the background. `crewline stop` stops it.")


def _follow(home: Home, found: Json) -> Json:
    shown, is_behind = "", True
    while found["state"] == "running":
        try:
            # What happened before the wait began would not end it.
            now = execute(home, GetReview, review=found["id"], wait=not is_behind)
            found, is_behind = now, now != found
            line = (
                f"On hold {found['problem']}" if found["problem"] else _STAGES.get(found["stage"])
            )
        except Unreachable:
            line = "Crewline has stopped. Waiting for it to start again."
            time.sleep(RETRY_SECONDS)
        if line and line != shown and found["state"] == "running":
            show_progress(shown := line)
    return found
