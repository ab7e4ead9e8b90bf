"""For work that waits while the other machine is away, rather than fail."""

import asyncio
import math
from collections.abc import Awaitable, Callable
from typing import TypeVar

from crewline.runner import pulse
from crewline.runner.cluster.link import Link
from crewline.runner.errors import Unreachable

Value = TypeVar("Value")

PAUSE_SECONDS = 0.2
"""A link may count as present for a moment after its broker has gone."""


async def once_present(link: Link, attempt: Callable[[], Awaitable[Value]]) -> Value:
    """`attempt` must be safe to repeat, as it begins anew whenever the peer goes meanwhile."""
    while True:
        try:
            with pulse.allowing(math.inf):
                await link.until_present()
            with pulse.slow_work():
                return await attempt()
        except Unreachable:
            await asyncio.sleep(PAUSE_SECONDS)
