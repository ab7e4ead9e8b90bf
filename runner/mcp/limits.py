"""How often a caller may ask. It stops a runaway loop, and is far above what teamwork needs."""

import time
from collections.abc import Callable, Hashable

BURST = 2000
PER_SECOND = 300


class RateLimit:
    """A token bucket for each caller."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._buckets: dict[Hashable, tuple[float, float]] = {}

    def take(self, caller: Hashable) -> float:
        """Count a request and answer 0, or else answer how many seconds too early it is."""
        now = self._clock()
        tokens, then = self._buckets.get(caller, (BURST, now))
        tokens = min(BURST, tokens + (now - then) * PER_SECOND)
        if tokens < 1:
            return (1 - tokens) / PER_SECOND
        self._buckets[caller] = (tokens - 1, now)
        return 0
