"""The pause of a loop that has work when it is woken, or when its time comes."""

import asyncio
from contextlib import suppress


async def woken_or_after(event: asyncio.Event, seconds: float | None) -> bool:
    """True if it was woken. With None, only the event ends the wait. It is not cleared."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    return event.is_set()
