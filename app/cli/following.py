"""Following the service's events, across its restarts."""

import time
from collections.abc import Iterator
from contextlib import suppress

from crewline.app.cli.client import Json, Unreachable, events
from crewline.app.home import Home

RETRY_SECONDS = 0.5


def follow(home: Home, after: int | None = None, group: str | None = None) -> Iterator[Json | None]:
    """Each event once. None comes with each heartbeat, and while the service is down."""
    while True:
        with suppress(Unreachable):
            for position, event in events(home, after=after, group=group):
                after = position
                yield event
        yield None
        time.sleep(RETRY_SECONDS)
