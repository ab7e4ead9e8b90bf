"""The scope gate: every changed path gets one decision, and a child gets only accepted paths."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated

from pydantic import BeforeValidator, ConfigDict, Field, with_config

from crewline.bot.review.findings import Path
from crewline.bot.review.paths import ROOT, Names, folders_of
from crewline.runner.errors import UserError
from crewline.runner.shipping.paths import shown

MAX_DECISIONS = 10_000

_PATHS_NAMED = 20


class Verdict(StrEnum):
    """review: it will be read. elsewhere: it belongs in another change. clarify: the author must
    explain it first. skip: it is generated or vendored."""

    REVIEW = "review"
    ELSEWHERE = "elsewhere"
    CLARIFY = "clarify"
    SKIP = "skip"


@with_config(ConfigDict(extra="forbid", use_attribute_docstrings=True))
@dataclass(frozen=True)
class Decision:
    """What becomes of a file, or of the files in a folder."""

    path: Path
    """A changed file, a folder such as `src/`, or `./` for all. The most specific one holds."""
    verdict: Verdict
    reason: Annotated[str, Field(max_length=300), BeforeValidator(lambda text: text or "")] = ""
    """Needed for every verdict but `review`."""


Decisions = Annotated[tuple[Decision, ...], Field(max_length=MAX_DECISIONS)]
"""For a tool's argument."""


def decide(paths: Sequence[str], decisions: Iterable[Decision]) -> dict[str, Decision]:
    """The decision that holds for each path. Raises one error that names all that is wrong."""
    tree = _Tree(paths)
    named = [(tree.find(decision.path), decision) for decision in decisions]
    by_name = {name: decision for name, decision in named if name}
    times = Counter(name for name, _ in named if name)
    held = {path: next(filter(None, map(by_name.get, tree.above[path])), None) for path in paths}
    _refuse(
        "Nothing was recorded. Send all the decisions again.",
        {
            "Not among the paths to decide on": [each.path for name, each in named if not name],
            "Decided more than once": [name for name, count in times.items() if count > 1],
            "Without a reason": [
                each.path
                for _, each in named
                if each.verdict != Verdict.REVIEW and not each.reason.strip()
            ],
            "Without a decision": tree.shortened([path for path in paths if not held[path]]),
        },
    )
    return {path: decision for path, decision in held.items() if decision}


def within(parent: Sequence[str], asked: Collection[str]) -> tuple[str, ...]:
    """The files that `asked` stands for. A folder gives only those of `parent` that are in it."""
    if not asked:
        raise UserError("Name at least one file or folder.")
    tree = _Tree(parent)
    names = {written: tree.find(written) for written in asked}
    _refuse(
        "Name only files that you accepted for review, or their folders.",
        {"Outside your scope": [written for written, name in names.items() if not name]},
    )
    chosen = set(names.values())
    return tuple(path for path in parent if not chosen.isdisjoint(tree.above[path]))


class _Tree:
    def __init__(self, paths: Sequence[str]) -> None:
        self.above = {path: (path, *folders_of(path)) for path in paths}
        self._names = Names({ROOT}.union(*self.above.values()))

    def find(self, written: str) -> str | None:
        folder = written.strip().removesuffix("/**").removesuffix("/") or "."
        return self._names.find(written) or self._names.find(f"{folder}/")

    def shortened(self, paths: list[str]) -> list[str]:
        """Too many to name are given as the widest folders that hold no other path."""
        if len(paths) <= _PATHS_NAMED:
            return paths
        mixed = {ROOT}.union(*(self.above[path] for path in self.above.keys() - set(paths)))
        widest = ([name for name in self.above[path] if name not in mixed][-1] for path in paths)
        return list(dict.fromkeys(widest))


def _refuse(advice: str, faults: Mapping[str, list[str]]) -> None:
    if sentences := [f"{fault}: {listed(paths)}." for fault, paths in faults.items() if paths]:
        raise UserError(" ".join([*sentences, advice]))


def listed(paths: Sequence[str]) -> str:
    more = len(paths) - _PATHS_NAMED
    return ", ".join(map(shown, paths[:_PATHS_NAMED])) + (f" and {more:,} more" if more > 0 else "")
