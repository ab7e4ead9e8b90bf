"""Pauses and the answer of `crewline why`, as the command line shows them."""

import time
from collections.abc import Iterator

from crewline.app.cli.client import Json
from crewline.app.cli.layout import INDENT, ago, paint, paragraph
from crewline.app.terminal import inert
from crewline.runner.commands import PERSON
from crewline.runner.values import HUB

_STAMP = "%b %d %H:%M:%S"
_ENDED_BY = {PERSON: "`crewline resume` ends that.", HUB: "`crewline resume` on the hub ends that."}


def pauses(answer: list[Json], width: int) -> Iterator[str]:
    if not answer:
        yield "Nothing is paused."
    for each in answer:
        reason = f": {each['reason'].rstrip('.')}" if each["reason"] else ""
        end = _ENDED_BY.get(each["holder"], "That ends once its cause is gone.")
        what = f"Work on {each['runner']}" if each["runner"] else "All work"
        text = f"{what} was paused {ago(each['since'])}{reason}. {end}"
        yield from (paint(line, "yellow") for line in paragraph(text, width))


def resumed(answer: list[Json], width: int) -> Iterator[str]:
    if all(each["runner"] for each in answer):
        yield "Work goes on."
    if answer:
        yield from pauses(answer, width)


def story(answer: Json, width: int) -> Iterator[str]:
    yield from (paint(line, bold=True) for line in paragraph(answer["verdict"], width))
    if answer["steps"]:
        yield ""
    for step in answer["steps"]:
        stamp = INDENT + (time.strftime(_STAMP, time.localtime(step["at"])) if step["at"] else "")
        stamp = stamp.ljust(len(INDENT) + 17)
        for line in paragraph(step["text"], max(width - len(stamp), 30)):
            yield stamp + line
            stamp = " " * len(stamp)
        if step["url"]:
            yield stamp + inert(step["url"])
    if answer["steps"] and answer["trace"]:
        yield from ("", f"For the log's records: crewline logs --trace {answer['trace']}")
