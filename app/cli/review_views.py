"""How a review is printed."""

import json
from collections.abc import Iterator

from crewline.app.cli.client import Json
from crewline.app.cli.layout import INDENT, paint, paragraph
from crewline.app.terminal import inert
from crewline.runner.phrases import count

_COLOURS = {"critical": "red", "major": "red", "minor": "yellow"}
_NAMED = 30


def review_detail(found: Json, width: int) -> Iterator[str]:
    if found["state"] != "done":
        yield inert(state_of(found))
        return
    for finding in found["findings"]:
        if not finding["is_folded"]:
            yield from _finding(finding, width)
    folded = [each for each in found["findings"] if each["is_folded"]]
    sections = {
        "Folded away": [
            f"{_place(each)}: {each['claim']} ({each['proof'] or each['severity']})"
            for each in folded
        ],
        "Could go": [f"{each['path']}: {each['text']}" for each in found["removable"]],
        "Not reviewed": [f"{each['path']}: {each['text']}" for each in found["not_reviewed"]],
    }
    for heading, rows in sections.items():
        if rows:
            yield paint(heading, bold=True)
            more = [f"and {len(rows) - _NAMED:,} more"] if len(rows) > _NAMED else []
            yield from paragraph("\n".join([*rows[:_NAMED], *more]), width, INDENT)
            yield ""
    yield tally_of(found)
    yield from paragraph(found["summary"], width, INDENT) if found["summary"] else ()


def tally_of(found: Json) -> str:
    folded = sum(each["is_folded"] for each in found["findings"])
    shown = len(found["findings"]) - folded
    tally = count(shown, "finding") if shown else "No findings"
    others = {"folded away": folded, "refuted": found["refuted"]}
    tally += "".join(f", {number} {what}" for what, number in others.items() if number)
    warning = "" if found["is_complete"] else "The review is incomplete. "
    return f"{warning}{tally}. Read {found['covered']} of {count(found['files'], 'file')}."


def state_of(found: Json) -> str:
    ending = {"running": f"is {found['stage']}", "failed": "failed"}.get(found["state"])
    return (
        f"Review {found['id']} {ending or 'was ' + found['state']} {found['problem'] or ''}".strip()
    )


def _finding(finding: Json, width: int) -> Iterator[str]:
    severity = paint(finding["severity"], _COLOURS.get(finding["severity"]))
    yield f"{paint(inert(_place(finding)), bold=True)}  {severity}"
    yield from paragraph(f"{finding['claim']}\n{finding['scenario']}", width, INDENT)
    upheld = finding["upheld_by"] and f"{finding['upheld_by']} tried to refute it, and could not."
    proof = finding["proof"] and f"{finding['proof'].capitalize()}."
    suggestion = finding["suggestion"] and "Suggestion:"
    for label, code in (
        (proof, finding["output"]),
        (upheld, ""),
        (suggestion, finding["suggestion"]),
    ):
        if label:
            yield inert(INDENT + label)
            yield from (INDENT * 2 + inert(line) for line in code.splitlines())
    yield ""


def _place(finding: Json) -> str:
    path = finding["path"] if finding["path"].isprintable() else json.dumps(finding["path"])
    lines = "-".join(str(line) for line in (finding["line"], finding["end_line"]) if line)
    old = " (deleted lines)" if lines and finding["side"] == "old" else ""
    return f"{path}:{lines}{old}" if lines else str(path)
