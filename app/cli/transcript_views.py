"""How transcripts are printed."""

import time
from collections.abc import Iterable, Iterator

from crewline.app.cli.client import Json
from crewline.app.cli.layout import INDENT, ago, fit, paint, paragraph, table

_OUTPUT_LINES = 12
_NAMES = {"user": "Message", "assistant": "Agent"}
_COLOURS = {"user": "blue", "assistant": "green", "error": "red"}


def sessions(answer: list[Json], width: int) -> Iterable[str]:
    if not answer:
        return ["No transcripts yet. An agent's begins with its first message."]
    rows = [
        (
            *(each["agent"], each["group"], each["session"], ago(each["started_at"])),
            "yes" if each["is_current"] else "",
        )
        for each in answer
    ]
    return table(rows, width, ("AGENT", "GROUP", "SESSION", "BEGAN", "IN USE"), spare="GROUP")


def hits(answer: Json, width: int) -> Iterator[str]:
    rows = [
        (str(hit["position"]), _name(hit), hit["lead"][-20:] + hit["match"] + hit["trail"])
        for hit in answer["hits"]
    ]
    yield from table(rows, width, ("POSITION", "IN", "TEXT")) if rows else ["Nothing was found."]
    if answer["earlier"]:
        yield f"To search further back, add --before {answer['earlier']}."


def places(answer: Json, width: int) -> Iterator[str]:
    if not answer["begins"]:
        yield "No transcript holds this task."
    for label, place in (("It begins at", answer["begins"]), ("It was made at", answer["given"])):
        if place:
            where = "{agent} --session {session} --after {position}".format(**place)
            yield f"{label}: crewline transcript {where}"


def opening(entry: Json, width: int, whole: bool) -> Iterator[str]:
    """All that is known of an entry before a tool has answered."""
    when = time.strftime("%H:%M:%S ", time.localtime(entry["at"])) if entry["at"] else ""
    head = f"{when}{_name(entry)}"
    if entry["kind"] == "tool":
        yield paint(fit(f"{head}  {entry['text']}", width), "cyan")
    else:
        yield paint(fit(head, width), _COLOURS.get(entry["kind"], "grey"), bold=True)
    if entry["input"] and (whole or not entry["text"]):
        yield from paragraph(entry["input"], width, INDENT, None if whole else _OUTPUT_LINES)
    if entry["kind"] != "tool":
        yield from paragraph(entry["text"], width, INDENT)
        yield from [paint(f"{INDENT}(--whole shows the rest)", "grey")] if entry["is_cut"] else []


def outcome(entry: Json, width: int, whole: bool) -> Iterator[str]:
    most = None if whole else _OUTPUT_LINES
    for line in paragraph(entry["diff"], width, INDENT, most) if entry["diff"] else ():
        yield paint(line, {"+": "green", "-": "red"}.get(line.removeprefix(INDENT)[:1]))
    if entry["output"]:
        yield from (paint(line, "grey") for line in paragraph(entry["output"], width, INDENT, most))
    if entry["failed"]:
        yield paint(f"{INDENT}It failed.", "red")


def _name(entry: Json) -> str:
    return str(entry["title"] or _NAMES.get(entry["kind"], entry["kind"].capitalize()))
