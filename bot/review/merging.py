"""Says each thing once, and keeps the small things out of the way."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable
from collections.abc import Set as AbstractSet
from dataclasses import replace
from typing import NamedTuple

from crewline.bot.review.findings import Finding, Severity

_ALIKE_ON_LINES = 0.35
_ALIKE_ON_FILE = 0.5

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]+")
_ENDING = re.compile(r"(?<=...)(?:ing|ed|es|e|s)$")
_FILLER = re.compile(
    r"an?|and|any|are|as|at|be|because|but|by|can|does|for|from|has|here|if|in|instead|into|is"
    r"|its?|lines?|may|not?|of|on|or|so|than|that|the|then|there|this|to|was|when|which|will|with"
)


class Folded(NamedTuple):
    shown: tuple[Finding, ...]
    folded: tuple[Finding, ...]


def merge(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """One of each, the worst first. Give it findings that `Anchors.settled` has seen.

    The same words about other lines are another finding, and so are other words about these.
    """
    merged: list[Finding] = []
    by_file: dict[tuple[str, str], list[tuple[int, frozenset[str]]]] = defaultdict(list)
    for finding in sorted(findings, key=_worst_first):
        words, others = words_of(finding), by_file[finding.path, finding.side]
        for index, other_words in others:
            if likeness(words, other_words) >= _likeness_needed(finding, merged[index]):
                merged[index] = _joined(merged[index], finding)
                break
        else:
            others.append((len(merged), words))
            merged.append(finding)
    return tuple(merged)


def fold(
    findings: Iterable[Finding], threshold: Severity, cap: int, proven: Container[Finding] = ()
) -> Folded:
    """Show at most `cap` that reach `threshold`: the worst, and among equals the proven."""
    shown: list[Finding] = []
    folded: list[Finding] = []
    for finding in sorted(findings, key=lambda each: (-each.severity.rank, each not in proven)):
        is_shown = finding.severity.rank >= threshold.rank and len(shown) < cap
        (shown if is_shown else folded).append(finding)
    return Folded(tuple(shown), tuple(folded))


def words_of(finding: Finding) -> frozenset[str]:
    """The stems of its claim. A scenario is left out, as those of one function are all alike."""
    words = (word.lower() for word in _WORD.findall(finding.claim))
    stems = frozenset(_ENDING.sub("", word) for word in words if not _FILLER.fullmatch(word))
    return stems or frozenset([finding.claim])


def likeness(one: AbstractSet[str], other: AbstractSet[str]) -> float:
    """From 0 to 1."""
    return 2 * len(one & other) / (len(one) + len(other) or 1)


def _likeness_needed(one: Finding, other: Finding) -> float:
    if one.line is None and other.line is None:
        return _ALIKE_ON_FILE
    ours, theirs = one.lines, other.lines
    overlap = max(ours.start, theirs.start) < min(ours.stop, theirs.stop)
    return _ALIKE_ON_LINES if overlap else float("inf")


def _joined(kept: Finding, other: Finding) -> Finding:
    fitting = other.suggestion if other.lines == kept.lines else None
    reproducer = kept.reproducer or other.reproducer
    return replace(kept, suggestion=kept.suggestion or fitting, reproducer=reproducer)


def _worst_first(finding: Finding) -> tuple[int, bool, bool, str, int]:
    lacks = (finding.reproducer is None, finding.suggestion is None)
    return (-finding.severity.rank, *lacks, finding.path, finding.line or 0)
