"""Waiting for a condition, in place of sleeping."""

import asyncio
import inspect
import time


async def eventually(condition, *, timeout=40.0, interval=0.01):
    """Return the first true value of `condition()`, which may be sync or async."""
    began = time.monotonic()
    while True:
        value = condition()
        if inspect.isawaitable(value):
            value = await value
        if value:
            return value
        if (waited := time.monotonic() - began) >= timeout:
            raise AssertionError(f"Still {value!r} after {timeout:g} s: {_describe(condition)}")
        await pause(waited, interval)


async def pause(waited, least):
    """Asking less often in a long wait leaves the processor to what is waited for."""
    await asyncio.sleep(max(least, min(waited / 20, 0.1)))


def _describe(condition):
    try:
        return inspect.getsource(condition).strip()
    except (OSError, TypeError):
        return repr(condition)
