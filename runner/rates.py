"""How often a caller may ask. Each rate stops a runaway loop, and is far above what work needs."""

import time
from collections import OrderedDict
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
        self._buckets: OrderedDict[Hashable, tuple[float, float]] = OrderedDict()
        """The one that was used longest ago comes first."""

    def take(self, caller: Hashable = None) -> float:
        """Count a request and answer 0, or else answer how many seconds too early it is."""
        now, (burst, per_second) = self._clock(), self._rate
        tokens, then = self._buckets.get(caller, (burst, now))
        tokens = min(burst, tokens + (now - then) * per_second)
        if tokens < 1:
            return (1 - tokens) / per_second
        self._buckets[caller] = (tokens - 1, now)
        self._buckets.move_to_end(caller)
        # One that has filled up again is no different from a new one.
        while now - next(iter(self._buckets.values()))[1] > burst / per_second:
            self._buckets.popitem(last=False)
        return 0
