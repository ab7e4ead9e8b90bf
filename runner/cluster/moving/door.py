"""Keeps commands and moves apart, so that none goes to a machine that its group has left."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager

from crewline.runner.errors import Unreachable
from crewline.runner.waking import woken_or_after

_PATIENCE_SECONDS = 20
"""How long a command waits for a move, before its sender is told of that."""


class Door:
    def __init__(self) -> None:
        self.opened = asyncio.Event()
        """Set and replaced whenever a group has landed, or has stayed after all."""
        self._closed = Counter[str]()
        self._commands = Counter[str]()

    @asynccontextmanager
    async def admitting(self, group: str | None) -> AsyncIterator[None]:
        name, until = group or "", time.monotonic() + _PATIENCE_SECONDS
        while name in self._closed:
            if not await woken_or_after(self.opened, until - time.monotonic()):
                raise Unreachable(f"`{name}` is moving to another machine. Try again later.")
        self._commands[name] += 1
        try:
            yield
        finally:
            self._commands[name] -= 1
            if not self._commands[name]:
                del self._commands[name]

    def has_commands(self, groups: Iterable[str]) -> bool:
        return any(group in self._commands for group in groups)

    def close(self, groups: Iterable[str]) -> None:
        self._closed.update(groups)

    def open(self, groups: Iterable[str] = ()) -> None:
        """Commands that wait for a runner also look again where their group is."""
        self._closed -= Counter(groups)
        self.opened.set()
        self.opened = asyncio.Event()

    @contextmanager
    def closed(self, groups: Sequence[str]) -> Iterator[None]:
        self.close(groups)
        try:
            yield
        finally:
            self.open(groups)
