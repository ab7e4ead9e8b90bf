"""When to poll. Nothing here reads a clock or the network."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from crewline.bot.github.limits import Quota
from crewline.bot.settings import PollingSettings

_LONGEST_BACKOFF = 60
_RETRY_SECONDS = 1
# When the budget is short, repositories in use get at most this much of it.
_ACTIVE_SHARE = 0.6


@dataclass
class Pace:
    """What is known of one repository's rhythm. Times are on one monotonic clock."""

    polled_at: float = -math.inf
    swept_at: float = -math.inf
    person_at: float = -math.inf
    """When a person last wrote there."""
    webhooks_arrive: bool = False
    """Its latest news came by webhook, and polling has found nothing that webhooks missed."""
    nudged: bool = False
    failures: int = 0
    requests: int = 1
    """How many its last poll took, sweeps aside."""

    def in_use(self, settings: PollingSettings, now: float) -> bool:
        return now - self.person_at < settings.active_minutes * 60

    def sweep_is_due(self, settings: PollingSettings, now: float) -> bool:
        return now - self.swept_at >= settings.sweep_minutes * 60


def next_polls(
    paces: Mapping[int, Pace], settings: PollingSettings, quota: Quota | None, now: float
) -> dict[int, float]:
    """When each repository of one installation is next due."""
    fast = {
        id for id, pace in paces.items() if pace.in_use(settings, now) and not pace.webhooks_arrive
    }
    not_before = -math.inf
    if quota and quota.remaining <= quota.limit * settings.reserve:
        not_before = now + quota.resets_in
    elif quota and quota.remaining <= quota.limit * settings.reserve * 2:
        fast = set()

    budget = settings.requests_per_minute / 60
    fast_cost = sum(paces[id].requests for id in fast)
    slow_cost = sum(pace.requests for pace in paces.values()) - fast_cost
    fast_budget = max(budget * _ACTIVE_SHARE, budget - slow_cost / settings.quiet_seconds)
    fast_every = max(settings.active_seconds, fast_cost / fast_budget)
    slow_budget = budget - fast_cost / fast_every
    slow_every = max(settings.quiet_seconds, slow_cost / slow_budget if slow_cost else 0)

    due = {}
    for id, pace in paces.items():
        if pace.failures:
            every = min(_RETRY_SECONDS * 2.0 ** min(pace.failures - 1, 10), _LONGEST_BACKOFF)
        elif pace.nudged:
            every = 0
        else:
            every = fast_every if id in fast else slow_every
        due[id] = max(pace.polled_at + every, not_before)
    return due


@dataclass
class Allowance:
    """Holds sweeps and catching up to the budget too, after a burst of 20 seconds' worth."""

    per_minute: int
    spent_until: float = -math.inf

    def take(self, now: float) -> float:
        """Book one request. Returns how long it must wait."""
        self.spent_until = max(self.spent_until, now - 20) + 60 / self.per_minute
        return max(0, self.spent_until - now)
