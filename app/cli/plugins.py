"""Plugins, as the command line shows them."""

from collections.abc import Iterator, Sequence

from crewline.app.cli.client import Json
from crewline.app.cli.layout import INDENT, Cell, ago, paragraph, table

_COLOURS = {"starting": "cyan", "running": "green", "faulty": "yellow", "off": "grey"}


def lines(shown: Sequence[Json], width: int) -> Iterator[str]:
    rows = [(each["name"], _state(each), each["about"]) for each in shown]
    head, *rest = table(rows, width, ("PLUGIN", "STATE", "ABOUT"))
    yield head
    for each, line in zip(shown, rest, strict=True):
        yield line
        for fault in each["faults"]:
            times = f"{fault['times']} times, last " if fault["times"] > 1 else ""
            text = f"{fault['part']} ({times}{ago(fault['at'])}): {fault['cause']}"
            yield from paragraph(text, width, INDENT * 2)


def _state(plugin: Json) -> Cell:
    state = "faulty" if plugin["state"] == "running" and plugin["faults"] else plugin["state"]
    return Cell(state, _COLOURS.get(state, "red"))
