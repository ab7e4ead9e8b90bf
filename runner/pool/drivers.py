"""One driver for each agent that has a run or work, and none for the rest."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress

from crewline.runner.pool.driver import Driver
from crewline.runner.pool.parts import Parts
from crewline.runner.pool.slots import Slots
from crewline.runner.storage import Transaction
from crewline.runner.values import Caller

SETTLE_SECONDS = 15


class Drivers:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._drivers: dict[str, Driver] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self.slots = Slots(lambda: parts.settings.limits.live_agents, self.wake)

    def wake(self, agent: str) -> Driver:
        if agent not in self._drivers:
            self._drivers[agent] = Driver(self._parts, self.slots, agent)
            task = asyncio.create_task(self._drive(agent), name=f"driver of {agent}")
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
        self._drivers[agent].wake()
        return self._drivers[agent]

    def wake_all(self) -> None:
        for driver in self._drivers.values():
            driver.wake()

    def wake_on_commit(self, tx: Transaction, agents: Iterable[str]) -> None:
        tx.on_commit(lambda: [self.wake(agent) for agent in agents])

    def reconsider_on_commit(self, tx: Transaction, agent: str) -> None:
        tx.on_commit(lambda: self.wake(agent).reconsider())

    async def settle(self, agents: Iterable[str]) -> None:
        """Wait for what was asked of these agents, but not for a clone or a first unpacking."""

        async def settle_one(agent: str) -> None:
            await self.wake(agent).settled()

        with suppress(TimeoutError):
            async with asyncio.timeout(SETTLE_SECONDS):
                await asyncio.gather(*map(settle_one, agents))

    def doubt_pane(self, agent: str) -> None:
        if driver := self._drivers.get(agent):
            driver.doubt_pane()

    def is_live(self, caller: Caller) -> bool:
        driver = self._drivers.get(caller.agent)
        run = driver.run if driver else None
        return run is not None and (run.id, run.generation) == (caller.run, caller.generation)

    def tools_listed(self, caller: Caller) -> None:
        if self.is_live(caller):
            self._drivers[caller.agent].tools_listed()

    async def close(self) -> None:
        """The agents run on."""
        while self._tasks:
            for task in self._tasks:
                task.cancel()
            await asyncio.wait(self._tasks)

    async def _drive(self, agent: str) -> None:
        try:
            await self._drivers[agent].drive()
        finally:
            del self._drivers[agent]
