"""How often a caller may ask. Each rate stops a runaway loop, and is far above what work needs."""

import time
from collections.abc import Callable, Hashable
from typing import NamedTuple


class Rate(NamedTuple):
    burst: int
    per_second: float


class RateLimit:
    """A token bucket for each caller."""

    def __init__(self, rate: Rate, clock: Callable[[], float] = time.monotonic) -> None:
        self._rate = rate
        self._clock = clock
        self._buckets: dict[Hashable, tuple[float, float]] = {}

    def take(self, caller: Hashable = None) -> float:
        """Count a request and answer 0, or else answer how many seconds too early it is."""
        now, (burst, per_second) = self._clock(), self._rate
        tokens, then = self._buckets.get(caller, (burst, now))
        tokens = min(burst, tokens + (now - then) * per_second)
        if tokens < 1:
            return (1 - tokens) / per_second
        self._buckets[caller] = (tokens - 1, now)
        return 0
