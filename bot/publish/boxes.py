"""Boxes that stand for commands. They end a body, and each hides its command in its line."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

# Always written, so that the last one in a body is never one that a job's log holds.
_START = "<!-- crewline:boxes -->"
_BOX = re.compile(r"^- \[([ xX])\] .* <!-- (/crew .*) -->\r?$", re.MULTILINE)


@dataclass(frozen=True)
class Box:
    label: str
    command: str
    """As it would follow `/crew` in a comment."""

    @property
    def line(self) -> str:
        return f"/crew {self.command}"


def section(boxes: Iterable[Box]) -> str:
    lines = "\n".join(f"- [ ] {box.label} <!-- {box.line} -->" for box in boxes)
    return f"{_START}\n\n{lines}".rstrip()


def commands(body: str, *, ticked: bool = False) -> list[str]:
    """Those of the empty boxes or the ticked ones, in order. Trust only the bot's own text."""
    _, start, rest = body.rpartition(_START)
    return [command for mark, command in _BOX.findall(rest) if start and (mark != " ") == ticked]
