"""Subtasks, as the command line shows them."""

import base64
import sys
from collections.abc import Iterator, Sequence

from crewline.app.cli.client import Json
from crewline.app.cli.layout import INDENT, Cell, paragraph, span, table
from crewline.app.terminal import inert
from crewline.runner.errors import UserError

_COLOURS = {"running": "green", "waiting": "yellow", "failed": "red", "cancelled": "grey"}


def listed(tasks: Sequence[Json], width: int, now: float, indent: str = "") -> Iterator[str]:
    yield from table([_row(task, now) for task in tasks], width, indent=indent)


def whole(subtask: Json, width: int, now: float) -> Iterator[str]:
    task = subtask["task"]
    yield from listed([task], width, now)
    facts = [
        f"Agent: {task['agent']}, in the group {task['group']}",
        *([f"Commits: {subtask['commits']}"] if subtask["commits"] else []),
        *(f"File: {each['name']} ({each['size']:,} bytes)" for each in subtask["evidence"]),
        *([subtask["problem"]] if subtask["problem"] else []),
    ]
    for fact in facts:
        yield from paragraph(fact, width, INDENT)
    if task["result"]:
        yield inert(f"\n{task['result']}")


def file(evidence: Json) -> list[str]:
    """A pipe gets the very bytes, and a terminal only text that cannot steer it."""
    content, is_text = evidence["content"], evidence["encoding"] == "utf-8"
    if not sys.stdout.isatty():
        sys.stdout.buffer.write(content.encode() if is_text else base64.b64decode(content))
        return []
    if not is_text:
        raise UserError(f"{evidence['name']} is not text. Save it with `> {evidence['name']}`.")
    return [inert(content)]


def _row(task: Json, now: float) -> Sequence[str | Cell]:
    state = "waiting" if task["waiting"] else task["state"]
    took = span((task["ended_at"] or now) - task["started_at"]) if task["started_at"] else ""
    name = f"subtask {task['id']} of {task['parent']}"
    return name, Cell(state, _COLOURS.get(state)), took, task["summary"]
