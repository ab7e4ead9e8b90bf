"""One driver for each agent that has a run or work, and none for the rest."""

import asyncio
from collections.abc import Coroutine, Iterable
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any

from crewline.runner import pulse
from crewline.runner.messages.deliveries import OPEN
from crewline.runner.pool import roster
from crewline.runner.pool.driver import Driver, step_of
from crewline.runner.pool.parts import Parts
from crewline.runner.pool.slots import Slots
from crewline.runner.storage import Transaction
from crewline.runner.tasks.gate import Gate, take_back
from crewline.runner.tasks.scheduler import Scheduler
from crewline.runner.values import Caller

SETTLE_SECONDS = 15


class Drivers:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._drivers: dict[str, Driver] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._watched = ExitStack()
        self.slots = Slots(lambda: parts.settings.limits.live_agents, self.wake)
        self.scheduler = Scheduler(lambda: parts.settings.limits.running_tasks, self.wake)
        parts.wake = self.wake
        parts.owners.on_change = lambda: self._spawn(self._follow_owners(), "change of owners")

    async def count_running(self) -> None:
        """Runs that outlived the service have their places before any other agent asks."""
        db = self._parts.db
        for agent, run in (await roster.live_runs(db)).items():
            self.slots.occupy(agent)
            gate = Gate(self._parts, self.scheduler, agent)
            if run.paste:
                gate.under_way(run, await gate.next_work(run))
        self._watched.enter_context(pulse.finding_due(self._due))

    def wake(self, agent: str) -> Driver:
        if agent not in self._drivers:
            gate = Gate(self._parts, self.scheduler, agent)
            self._drivers[agent] = Driver(self._parts, self.slots, gate, agent)
            self._spawn(self._drive(agent), f"driver of {agent}")
        self._drivers[agent].wake()
        return self._drivers[agent]

    def at_work(self, among: Iterable[str] | None = None) -> int:
        agents = self._drivers.keys() if among is None else self._drivers.keys() & among
        return sum(self._drivers[agent].is_at_work for agent in agents)

    def wake_waiting(self) -> None:
        """Also those that have work and no driver, as they were told to wait."""

        async def wake() -> None:
            for agent in await roster.needing_a_driver(self._parts.db):
                self.wake(agent)

        self._spawn(wake(), "waking of agents")

    def wake_all(self) -> None:
        self.scheduler.review()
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

    async def catch_up(self, agent: str) -> None:
        """For a call from the agent, which can overtake the hook that began its turn."""
        if not self.wake(agent).is_on_errand:  # Those come between turns, and can be long.
            await self.settle([agent])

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
        self._parts.owners.on_change = lambda: None
        self._watched.close()
        while self._tasks:
            for task in self._tasks:
                task.cancel()
            # Then again, since Python 3.11 can lose a cancellation in `wait_for`.
            await asyncio.wait(self._tasks, timeout=5)

    async def _due(self) -> list[pulse.Due]:
        await self._parts.journal.rouse()
        rows = await self._parts.db.all(f"SELECT DISTINCT agent FROM deliveries WHERE {OPEN}")
        return [pulse.Due("delivery", step_of(id), partial(self.wake, id)) for [id] in rows]

    def _spawn(self, work: Coroutine[Any, Any, None], name: str) -> None:
        task = asyncio.create_task(work, name=name)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _follow_owners(self) -> None:
        for agent in await take_back(self._parts):
            self.wake(agent)

    async def _drive(self, agent: str) -> None:
        try:
            await self._drivers[agent].drive()
        finally:
            del self._drivers[agent]
