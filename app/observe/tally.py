"""Counts what is logged, so that metrics need no hooks of their own, and no library until read."""

import logging
from bisect import bisect_left
from collections import Counter, defaultdict
from dataclasses import dataclass, field

BOUNDS = (0.05, 0.25, 1, 5, 15, 60, 300, 900, 3600, 14400)


@dataclass
class Durations:
    counts: list[int] = field(default_factory=lambda: [0] * (len(BOUNDS) + 1))
    total: float = 0


class Tally(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.levels = Counter[str]()
        self.steps = Counter[tuple[str, str]]()
        """By step and outcome."""
        self.durations = defaultdict[str, Durations](Durations)

    def emit(self, record: logging.LogRecord) -> None:
        fields = getattr(record, "fields", {})
        if "step" not in fields:
            self.levels[record.levelname.lower()] += 1
            return
        self.steps[fields["step"], str(fields.get("outcome", ""))] += 1
        if "seconds" in fields:
            durations, seconds = self.durations[fields["step"]], max(fields["seconds"], 0)
            durations.counts[bisect_left(BOUNDS, seconds)] += 1
            durations.total += seconds


TALLY = Tally()
