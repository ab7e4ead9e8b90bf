"""The pause of a loop that has work when it is woken, or when its time comes, and its end."""

import asyncio
from contextlib import suppress
from typing import Any


async def woken_or_after(event: asyncio.Event, seconds: float | None) -> bool:
    """True if it was woken. With None, only the event ends the wait. It is not cleared."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    return event.is_set()


async def end_loops(*loops: asyncio.Task[Any]) -> None:
    """Cancels until they have ended, since Python 3.11 can lose a cancellation in `wait_for`."""
    while running := [loop for loop in loops if loop.cancel()]:
        await asyncio.wait(running, timeout=1)
