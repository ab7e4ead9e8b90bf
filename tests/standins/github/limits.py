"""Rate limits. They bind each installation, and no user."""

from collections import defaultdict
from dataclasses import dataclass

from .wire import ApiError

HOUR = 3600
SECONDARY_LIMIT = (
    "You have exceeded a secondary rate limit. Please wait a few minutes before you try again."
)


@dataclass
class Window:
    reset: int
    used: int = 0


class Limits:
    def __init__(self, clock):
        self.primary = 5000
        self.per_minute = 80
        self.per_hour = 500
        self.counted = 0  # requests that used primary quota
        self.not_modified = 0
        self.refused = 0
        self._clock = clock
        self._windows = {}
        self._writes = defaultdict(list)

    def admit(self, installation, resource):
        if self._window(installation, resource).used >= self.primary:
            self.refused += 1
            raise ApiError(403, f"API rate limit exceeded for installation ID {installation.id}.")

    def admit_write(self, installation):
        """GitHub does not say whether edits and reactions count, so here they do."""
        now = self._clock.time()
        writes = self._writes[installation]
        for span, limit in ((HOUR, self.per_hour), (60, self.per_minute)):
            if len(writes) >= limit and (wait := writes[-limit] + span - now) > 0:
                self.refused += 1
                raise ApiError(403, SECONDARY_LIMIT, headers={"Retry-After": str(int(wait) + 1)})
        writes.append(now)

    def charge(self, installation, resource, status):
        """Count an answer, and return the headers that tell of the quota."""
        window = self._window(installation, resource)
        if status == 304:
            self.not_modified += 1
        elif window.used < self.primary:
            window.used += 1
            self.counted += 1
        return {
            "X-RateLimit-Limit": str(self.primary),
            "X-RateLimit-Remaining": str(max(self.primary - window.used, 0)),
            "X-RateLimit-Used": str(window.used),
            "X-RateLimit-Reset": str(window.reset),
            "X-RateLimit-Resource": resource,
        }

    def exhaust(self, installation, resource="core", *, seconds=HOUR):
        self._windows[installation, resource] = Window(self._clock.now() + seconds, self.primary)

    def _window(self, installation, resource):
        now = self._clock.now()
        window = self._windows.get((installation, resource))
        if window is None or window.reset <= now:
            window = self._windows[installation, resource] = Window(now + HOUR)
        return window
