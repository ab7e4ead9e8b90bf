"""Whether work is paused. Drivers ask at every step, so the answer is kept in memory."""

import asyncio
from collections.abc import Callable, Coroutine, Iterable
from typing import Any, TypeVar

from crewline.runner.commands import PERSON
from crewline.runner.pausing.commands import Pause
from crewline.runner.values import HUB

Outcome = TypeVar("Outcome")


class Switch:
    def __init__(self) -> None:
        self.pauses: tuple[Pause, ...] = ()
        self.machine: str | None = None
        """This one's name, if it is one of several."""
        self.on_change: Callable[[], object] = lambda: None
        self._on = asyncio.Event()
        self._off = asyncio.Event()
        self._off.set()

    @property
    def is_on(self) -> bool:
        return bool(self.pauses)

    @property
    def reasons(self) -> str:
        return "; ".join(each.reason for each in self.pauses if each.reason)

    @property
    def is_local(self) -> bool:
        """Other machines work on."""
        return bool(self.machine) and not any(each.holder in (PERSON, HUB) for each in self.pauses)

    @property
    def in_words(self) -> str:
        what = f"work on {self.machine}" if self.is_local else "all work"
        return f"{what} is paused" + (f" ({self.reasons})" if self.reasons else "")

    def show(self, pauses: Iterable[Pause]) -> None:
        self.pauses = tuple(pauses)
        now, before = (self._on, self._off) if self.pauses else (self._off, self._on)
        before.clear()
        now.set()
        self.on_change()

    async def lifted(self) -> None:
        while self.pauses:
            await self._off.wait()

    async def outside(self, work: Callable[[], Coroutine[Any, Any, Outcome]]) -> Outcome:
        """For work that can begin anew: a pause ends it, and it is repeated afterwards."""
        while True:
            await self.lifted()
            working, paused = asyncio.create_task(work()), asyncio.create_task(self._on.wait())
            try:
                await asyncio.wait([working, paused], return_when=asyncio.FIRST_COMPLETED)
                if working.done():
                    return working.result()
            finally:
                for task in (working, paused):
                    task.cancel()
                await asyncio.wait([working, paused])
