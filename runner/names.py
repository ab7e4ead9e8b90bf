"""The error for a name that is not known."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from heapq import nlargest
from itertools import pairwise

from crewline.runner.errors import NotFound

_MOST_LISTED = 8
_MOST_COMPARED = 50


def unknown(kind: str, name: str, known: Iterable[str]) -> NotFound:
    name, choices = name[:130], list(dict.fromkeys(known))
    by_spelling = {choice.lower(): choice for choice in choices}
    if close := get_close_matches(name.lower(), _likely(name.lower(), by_spelling), n=1):
        hint = f" Did you mean `{by_spelling[close[0]]}`?"
    elif 0 < len(choices) <= _MOST_LISTED:
        hint = f" Choose from: {', '.join(choices)}."
    else:
        hint = ""
    return NotFound(f"There is no {kind} `{name}`.{hint}")


def _likely(name: str, choices: Collection[str]) -> Collection[str]:
    """Comparing in full is slow, and a home has a group for every thread that it has known."""
    pairs = set(pairwise(name))
    return nlargest(
        _MOST_COMPARED,
        choices,
        key=lambda choice: (
            len(pairs.intersection(pairwise(choice))),
            -abs(len(choice) - len(name)),
        ),
    )


def labels_named(labels: Collection[str]) -> str:
    names = ", ".join(f"`{label}`" for label in sorted(labels))
    return f"the label{'s' * (len(labels) != 1)} {names}"


def branch_of(group: str) -> str:
    return f"crew/{group}"
