"""Waiting for a condition, in place of sleeping."""

import asyncio
import inspect
import time


async def eventually(condition, *, timeout=15.0, interval=0.01):
    """Return the first true value of `condition()`, which may be sync or async."""
    deadline = time.monotonic() + timeout
    while True:
        value = condition()
        if inspect.isawaitable(value):
            value = await value
        if value:
            return value
        if time.monotonic() >= deadline:
            raise AssertionError(f"Still {value!r} after {timeout:g} s: {_describe(condition)}")
        await asyncio.sleep(interval)


def _describe(condition):
    try:
        return inspect.getsource(condition).strip()
    except (OSError, TypeError):
        return repr(condition)
