"""GitHub's time, which decides whether a JWT is valid and what `since` means."""

import logging
import time
from collections.abc import Callable
from email.utils import parsedate_to_datetime

log = logging.getLogger(__name__)

LARGE_DRIFT = 60


class Clock:
    def __init__(self, local: Callable[[], float] = time.time) -> None:
        self.local = local
        self.offset = 0.0
        """GitHub's time less this machine's."""

    def now(self) -> float:
        return self.local() + self.offset

    def observe(self, date: str, sent: float) -> None:
        """Learn from the `Date` of the answer to a request that left at local time `sent`."""
        try:
            stamp = parsedate_to_datetime(date).timestamp()
        except ValueError:
            return
        # The header is cut to whole seconds and was written at some point during the call.
        least, most = stamp - self.local(), stamp + 1 - sent
        if not least <= self.offset <= most:
            was_named = self.problem is not None
            self.offset = least
            if self.problem and not was_named:
                log.warning("%s Crewline goes by GitHub's.", self.problem)

    @property
    def problem(self) -> str | None:
        if abs(self.offset) < LARGE_DRIFT:
            return None
        way = "behind" if self.offset > 0 else "ahead of"
        return f"This machine's clock is {abs(self.offset):.0f} s {way} GitHub's."
