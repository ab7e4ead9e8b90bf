"""Waiting out GitHub's bad moments."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import TypeVar

from crewline.bot.github import RateLimited, Unavailable
from crewline.runner import pulse

log = logging.getLogger(__name__)

FIRST_PAUSE = 0.25
LONGEST_PAUSE = 30.0

Result = TypeVar("Result")


def pause_after(failures: int) -> float:
    return min(FIRST_PAUSE * (1 << min(failures, 16)), LONGEST_PAUSE)


async def patiently(attempt: Callable[[], Awaitable[Result]]) -> Result:
    """Repeat a read for as long as GitHub is down or says to wait."""
    failures = 0
    while True:
        try:
            return await attempt()
        except (RateLimited, Unavailable) as error:
            pause = error.retry_after if isinstance(error, RateLimited) else pause_after(failures)
            log.warning("%s. Asking again in %.1f s", error, pause)
        with pulse.allowing(pause):
            await asyncio.sleep(pause)
        failures += 1
