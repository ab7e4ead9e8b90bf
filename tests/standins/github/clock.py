"""GitHub's clock, which a test can move away from the machine's."""

import time
from datetime import UTC, datetime


class Clock:
    def __init__(self):
        self.skew = 0.0
        self._frozen_at = None

    def time(self):
        return (self._frozen_at or time.time()) + self.skew

    def now(self):
        """GitHub stamps everything in whole seconds."""
        return int(self.time())

    def advance(self, seconds):
        self.skew += seconds

    def freeze(self):
        """Make every later timestamp a tie, until `advance`."""
        self._frozen_at = time.time()


def iso(seconds):
    if seconds is None:
        return None
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
