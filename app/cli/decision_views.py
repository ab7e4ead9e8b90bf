"""How decisions are printed."""

from collections.abc import Iterable

from crewline.app.cli.client import Json
from crewline.app.cli.layout import INDENT
from crewline.app.terminal import inert


def decisions(answer: list[Json], width: int) -> Iterable[str]:
    if not answer:
        yield "Nothing waits for you."
    for each in answer:
        yield from decision(each, width)


def decision(answer: Json, width: int) -> Iterable[str]:
    """Never shortened: a person approves what this shows."""
    what, options = f"{answer['kind']} {answer['tool']}".strip(), answer["options"]
    outcome = answer["state"].capitalize()
    if answer["kind"] == "limit":  # A missing login is of this kind too. The text says which.
        what = "on hold"
    elif answer["kind"] == "network":
        what = f"{answer['tool']} wants to connect to".strip()
        ways = zip(options, ("", " --always", " --everywhere"), strict=True)
        options = [f"{scope}: crewline allow {answer['number']}{flag}" for scope, flag in ways]
        if answer["state"] != "open":
            options, outcome = (
                [],
                f"{outcome} {answer['reply']}" if outcome == "Allowed" else outcome,
            )
    who = " in ".join(filter(None, (answer["agent"], answer["group"])))
    yield inert(f"{answer['number']}. {who}: {what}")
    lines = [*answer["text"].splitlines(), *(f"- {option}" for option in options)]
    yield from (INDENT + inert(line) for line in lines)
    if answer["state"] != "open":
        yield f"{outcome}."
