"""Precision and recall, by where findings point. What they say is for a person to judge."""

from dataclasses import dataclass

from crewline.bot.review.findings import Finding, Severity

from .corpus import Fault

MOST_LINES = 10
"""A longer range would hit a fault in these small files by chance."""


@dataclass(frozen=True)
class Score:
    found: tuple[tuple[Fault, Finding], ...] = ()
    missed: tuple[Fault, ...] = ()
    noise: tuple[Finding, ...] = ()

    def __add__(self, other):
        return Score(self.found + other.found, self.missed + other.missed, self.noise + other.noise)

    @property
    def precision(self):
        return _share(len(self.found), len(self.noise))

    @property
    def recall(self):
        return _share(len(self.found), len(self.missed))


def score(faults, findings):
    """A fault takes one finding, so a second on it is noise. Nits count for nothing."""
    counted = [each for each in findings if each.severity is not Severity.NIT]
    taken = {}

    def match(fault, tried):
        for index, finding in enumerate(counted):
            if index not in tried and _points_at(finding, fault):
                tried.add(index)
                if index not in taken or match(taken[index], tried):
                    taken[index] = fault
                    return True
        return False

    missed = tuple(fault for fault in faults if not match(fault, set()))
    found = tuple((fault, counted[index]) for index, fault in taken.items())
    return Score(found, missed, tuple(each for i, each in enumerate(counted) if i not in taken))


def _points_at(finding, fault):
    places = {(finding.path, finding.side, line) for line in finding.lines}
    return len(places) <= MOST_LINES and places & fault.places


def _share(right, wrong):
    """None if there is nothing to divide by."""
    return right / (right + wrong) if right + wrong else None
