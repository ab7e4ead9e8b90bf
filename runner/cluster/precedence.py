"""Lets the calls that an agent waits for go ahead of work that can bear a moment's delay."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from crewline.runner.waking import woken_or_after

_MOST_SECONDS = 0.005
"""An answer that takes longer is on the network, and there is nothing to make room for."""


class Precedence:
    def __init__(self, most_seconds: float = _MOST_SECONDS) -> None:
        self._most_seconds = most_seconds
        self._urgent = 0
        self._clear = asyncio.Event()

    @contextmanager
    def urgent(self) -> Iterator[None]:
        self._urgent += 1
        self._clear.clear()
        try:
            yield
        finally:
            self._urgent -= 1
            if not self._urgent:
                self._clear.set()

    async def give_way(self) -> None:
        await asyncio.sleep(0)  # The same commit may have woken one that is about to call.
        if self._urgent:
            await woken_or_after(self._clear, self._most_seconds)
