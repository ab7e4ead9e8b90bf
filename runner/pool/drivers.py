"""One driver for each agent that has a run or work, and none for the rest."""

import asyncio

from crewline.runner.pool.driver import Driver
from crewline.runner.pool.parts import Parts


class Drivers:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._drivers: dict[str, Driver] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    def wake(self, agent: str) -> Driver:
        if agent not in self._drivers:
            self._drivers[agent] = Driver(self._parts, agent)
            task = asyncio.create_task(self._drive(agent), name=f"driver of {agent}")
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
        self._drivers[agent].wake()
        return self._drivers[agent]

    def doubt_pane(self, agent: str) -> None:
        if driver := self._drivers.get(agent):
            driver.doubt_pane()

    async def close(self) -> None:
        """The agents run on."""
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _drive(self, agent: str) -> None:
        try:
            await self._drivers[agent].drive()
        finally:
            del self._drivers[agent]
