"""Decides when the next write to GitHub may leave. It has no clock and does no I/O."""

import math
from bisect import bisect_right, insort
from collections.abc import Iterable
from enum import IntEnum

# GitHub counts a write when it arrives, a little after it is counted here.
_SLACK = 2.0
# Beyond a burst, GitHub asks for a second between writes.
_GAP = 1.0
MEMORY = 3600 + _SLACK
"""How long a write counts."""


class Priority(IntEnum):
    RESULT = 0
    REACTION = 1
    PROGRESS = 2


# How much of the burst, the minute and the hour each kind may fill. The rest is kept for results.
_SHARES = {
    Priority.RESULT: (1.0, 1.0, 1.0),
    Priority.REACTION: (1.0, 1.0, 0.8),
    Priority.PROGRESS: (0.75, 0.75, 0.5),
}
# Past this much of the hour, progress also keeps to its share of the last ten minutes. Otherwise
# busy threads would spend all of it at once, and leave too little for the results that follow.
_UNHURRIED_SHARE = 0.2
_LATELY = 600


class Pacer:
    """A leaky bucket and two sliding windows, all derived from the times of past writes."""

    def __init__(
        self, per_minute: int, per_hour: int, burst: int, history: Iterable[float] = ()
    ) -> None:
        self._burst = burst
        self._windows = ((per_minute, 60 + _SLACK), (per_hour, MEMORY))
        self._history: list[float] = []
        self._drained_at = -math.inf
        for at in sorted(history):
            self.record(at)

    def delay(self, priority: Priority, now: float) -> float:
        """Seconds until a write of this priority may leave; 0 if it may now."""
        history = self._history
        if history and history[-1] > now:  # The clock was set back.
            history[:] = [min(at, now) for at in history]
            self._drained_at = now + self._burst * _GAP
        of_burst, *shares = _SHARES[priority]
        free_at = max(now, self._drained_at - max(0, int(self._burst * of_burst) - 1) * _GAP)
        for (limit, seconds), share in zip(self._windows, shares, strict=True):
            allowed = max(1, int(limit * share))
            if len(history) >= allowed:
                free_at = max(free_at, history[-allowed] + seconds)
        if priority is Priority.PROGRESS:
            free_at = max(free_at, self._calm_at(shares[-1]))
        return free_at - now

    def _calm_at(self, share: float) -> float:
        history, (per_hour, _) = self._history, self._windows[-1]
        unhurried = max(1, int(per_hour * _UNHURRIED_SHARE))
        lately = max(1, int(per_hour * share * _LATELY / 3600))
        if len(history) < unhurried:
            return -math.inf
        return min(history[-unhurried] + MEMORY, history[-lately] + _LATELY)

    def record(self, now: float) -> None:
        del self._history[: bisect_right(self._history, now - MEMORY)]
        insort(self._history, now)
        self._drained_at = max(self._drained_at, now) + _GAP
