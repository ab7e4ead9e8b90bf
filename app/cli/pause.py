"""`crewline resume`, which ends either kind of pause."""

from typing import Annotated

import typer

from crewline.app.cli import names
from crewline.app.cli.client import execute
from crewline.app.cli.verbs import AsJson, perform
from crewline.app.home import Home
from crewline.runner.commands import ResumeGroup
from crewline.runner.errors import UserError
from crewline.runner.pausing.commands import ListPauses, ResumeAll


def resume(
    group: Annotated[
        str | None,
        typer.Argument(
            help="Only this group, whose agents were held for answering each other.",
            autocompletion=names.completer("group"),
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Let all work go on after `crewline pause`, or one group's after a loop of messages."""
    if group is None:
        return perform(ResumeAll, as_json)
    if not all(each["runner"] for each in execute(Home.find(), ListPauses)):
        raise UserError("All work is paused. First run `crewline resume`, with no group.")
    return perform(ResumeGroup, as_json, group=group)
