"""docs/performance.md from a whole run. Only its section of shortfalls is written by hand."""

import re

from tests.support.tools import ROOT

from .table import markdown

FILE = ROOT / "docs/performance.md"

_OPENING = (
    "# Performance\n\nEvery figure comes from one run of `make bench`, with the real service, tmux,"
    " git, SQLite and bubblewrap, and stand-ins for GitHub and the agent. The floor is what the"
    " parts beneath Crewline took in the same run. `.venv/bin/python -m tests.bench <group>…` runs"
    " some of the groups below, and `make bench WRITE=1` renews this page, all but"
    " [Where it falls short](#where-it-falls-short)."
)
_BY_HAND = re.compile(r"^## Where it falls short\n.*?(?=^## |\Z)", re.DOTALL | re.MULTILINE)


def written_by_hand(page):
    if not (found := _BY_HAND.search(page)):
        raise ValueError(f"{FILE.name} has no section `## Where it falls short`.")
    return found[0].strip()


def renewed(page, hardware, rows, groups):
    table = markdown(rows, aligned=False)
    parts = [_OPENING, hardware, table, written_by_hand(page), methods(groups)]
    return "\n\n".join(parts) + "\n"


def methods(groups):
    sections = [f"### `{name}`\n\n{_unwrapped(group.__doc__)}" for name, group in groups.items()]
    return "\n\n".join(["## Methods", *sections])


def _unwrapped(text):
    """One line for each paragraph, and for each item of a list."""
    return re.sub(r"(?<!\n)\n(?!\n|- ) *", " ", text.strip())
