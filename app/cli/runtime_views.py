"""The traffic with GitHub, dead letters and spending, as the command line shows them."""

import time
from collections.abc import Iterable, Iterator, Sequence

from crewline.app.cli.client import Json
from crewline.app.cli.layout import INDENT, ago, amount, paragraph, span, table, words


def inbox(answer: list[Json], width: int) -> Iterable[str]:
    rows = [
        (
            *_opening(each),
            words(each["kind"]),
            each["actor"] or "",
            each["outcome"],
            each["excerpt"],
        )
        for each in answer
    ]
    heads = ("ID", "WHEN", "THREAD", "KIND", "BY", "OUTCOME", "TEXT")
    return _explained(answer, rows, heads, width, "Nothing from GitHub to show.")


def outbox(answer: list[Json], width: int) -> Iterable[str]:
    rows = [
        (*_opening(each), words(each["form"]), each["state"], each["excerpt"]) for each in answer
    ]
    heads = ("ID", "WHEN", "THREAD", "FORM", "STATE", "TEXT")
    return _explained(answer, rows, heads, width, "No writes to GitHub to show.")


def dead_letters(answer: list[Json], width: int) -> Iterable[str]:
    rows = [
        (each["group"], str(each["number"]), ago(each["at"]), each["agent"], each["excerpt"])
        for each in answer
    ]
    heads = ("GROUP", "NUMBER", "WHEN", "FOR", "TEXT")
    return _explained(answer, rows, heads, width, "No dead letters.")


def budget(answer: list[Json], width: int) -> Iterable[str]:
    def until(moment: float | None) -> str:
        return span(moment - time.time()) if moment else ""

    rows = [
        (
            each["name"],
            f"{each['used']:,} of {each['limit']:,}",
            until(each["resets_at"]),
            until(each["held_until"]),
        )
        for each in answer
    ]
    heads = ("LIMIT", "USED", "RESETS IN", "PAUSED FOR")
    return table(rows, width, heads) if rows else ["GitHub is not connected."]


def spending(answer: list[Json], width: int) -> Iterable[str]:
    rows = [
        (day["day"], each["role"] or "no role", amount(each["tokens"]), f"${each['dollars']:,.2f}")
        for day in answer
        for each in day["roles"]
    ]
    return table(rows, width, ("DAY", "ROLE", "TOKENS", "COST")) if rows else ["Nothing was spent."]


def _opening(entry: Json) -> tuple[str, str, str]:
    return str(entry["id"]), ago(entry["at"]), entry["thread"]


def _explained(
    answer: list[Json], rows: Sequence[Sequence[str]], heads: Sequence[str], width: int, empty: str
) -> Iterator[str]:
    head, *lines = table(rows, width, heads) if rows else [empty]
    yield head
    for each, line in zip(answer, lines, strict=True):
        yield line
        if each["reason"]:
            yield from paragraph(each["reason"], width, INDENT * 2)
