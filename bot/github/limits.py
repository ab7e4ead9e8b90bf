"""What GitHub has said about each installation's rate limits."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from crewline.bot.github.clock import Clock
from crewline.bot.github.errors import RateLimited

Resource = Literal["core", "graphql"]

# A complaint can quote a branch. Its name may be `abuse`, but holds no space.
_THROTTLED = re.compile(r"\brate limit|abuse detection|submitted too quickly", re.IGNORECASE)
_THROTTLED_CODES = {"abuse", "rate_limit", "rate_limited"}
_LONGEST_GUESS = 900


@dataclass(frozen=True)
class Quota:
    limit: int
    remaining: int
    resets_in: float


def is_throttled(status: int, headers: Mapping[str, str], message: str, codes: set[str]) -> bool:
    if status == 429:
        return True
    if status == 403 and ("retry-after" in headers or headers.get("x-ratelimit-remaining") == "0"):
        return True
    # GraphQL reports its limits under 200.
    return status in (200, 403, 422) and bool(
        _THROTTLED.search(message) or codes & _THROTTLED_CODES
    )


class Limits:
    """The App's own calls count as the installation `None`."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._quotas: dict[tuple[int | None, Resource], tuple[int, int, int]] = {}
        self._held_until: dict[int | None, float] = {}
        self._strikes = Counter[int | None]()

    def quota(self, installation: int | None, resource: Resource = "core") -> Quota | None:
        """None if GitHub has named no quota for the current hour."""
        limit, remaining, reset = self._quotas.get((installation, resource), (0, 0, 0))
        resets_in = reset - self._clock.now()
        return Quota(limit, remaining, resets_in) if resets_in > 0 else None

    def wait(self, installation: int | None, resource: Resource = "core") -> float:
        """Seconds until a request may be sent."""
        quota = self.quota(installation, resource)
        spent = quota.resets_in if quota and quota.remaining == 0 else 0
        return max(spent, self._held_until.get(installation, 0) - self._clock.now())

    def observe(
        self, installation: int | None, resource: Resource, headers: Mapping[str, str]
    ) -> None:
        values = [
            headers.get(f"x-ratelimit-{name}", "") for name in ("limit", "remaining", "reset")
        ]
        if all(value.isdecimal() for value in values):
            limit, remaining, reset = map(int, values)
            self._quotas[installation, resource] = limit, remaining, reset

    def throttled(
        self, installation: int | None, resource: Resource, headers: Mapping[str, str]
    ) -> RateLimited:
        now = self._clock.now()
        held_until = self._held_until.get(installation, 0)
        if (told := headers.get("retry-after", "")).isdecimal():
            self._held_until[installation] = max(held_until, now + max(int(told), 1))
        elif not self.wait(installation, resource):
            # GitHub named no time: a minute, doubled while the limit keeps coming straight back.
            if now - held_until > 60:
                self._strikes[installation] = 0
            guess = min(60 << self._strikes[installation], _LONGEST_GUESS)
            self._strikes[installation] += 1
            self._held_until[installation] = now + guess
        return RateLimited(self.wait(installation, resource))
