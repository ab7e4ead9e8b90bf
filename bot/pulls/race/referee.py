"""Runs each race to its comparison, and clears it away once it has ended."""

import asyncio
from contextlib import suppress
from typing import NoReturn

from crewline.bot.commands.order import Parts
from crewline.bot.plugins import Crew
from crewline.bot.pulls.race import board, store
from crewline.bot.pulls.race.lane import Lane
from crewline.bot.pulls.race.values import Race, Stage
from crewline.runner.absence import waiting_for_runners
from crewline.runner.commands import StopGroup
from crewline.runner.errors import NotFound, UserError
from crewline.runner.events import Event
from crewline.runner.history.commands import ShelveGroup
from crewline.runner.shipping.commands import CollectCommits


class Referee:
    def __init__(self, crew: Crew, parts: Parts, patience: float) -> None:
        self._crew = crew
        self._parts = parts
        self._patience = patience
        self._woken = asyncio.Event()
        self._lanes: dict[str, Lane] = {}
        self._whistles: dict[str, asyncio.Timeout] = {}

    def wake(self) -> None:
        """A race has been added."""
        self._woken.set()

    def call_off(self, key: str) -> None:
        """A race has ended. A check can take many minutes, so those in hand are cut short."""
        if (whistle := self._whistles.get(key)) and not whistle.expired():
            whistle.reschedule(0)
        self.wake()

    def follows(self, event: Event) -> bool:
        return event.group in self._lanes

    async def overhear(self, event: Event) -> None:
        if lane := self._lanes.get(event.group):
            lane.news.set()

    async def run(self) -> NoReturn:
        busy: set[str] = set()

        async def advance(key: str) -> None:
            with waiting_for_runners():
                await self._advance(key)
            busy.remove(key)
            self.wake()

        async with asyncio.TaskGroup() as workers:
            while True:
                self._woken.clear()
                for key in await store.keys_due(self._parts.db) - busy:
                    busy.add(key)
                    workers.create_task(advance(key))
                await self._woken.wait()

    async def _advance(self, key: str) -> None:
        db = self._parts.db
        with suppress(TimeoutError):
            async with asyncio.timeout(None) as self._whistles[key]:
                try:
                    if (race := await store.get(db, key)).stage is Stage.RUNNING:
                        await self._run_lanes(race)
                finally:
                    del self._whistles[key]
        if (race := await store.get(db, key)).stage is Stage.RUNNING:
            await board.compare(self._parts, race)
        elif race.stage is Stage.CLEARING:
            await self._clear(race)
        await self._crew.redraw(race.home)

    async def _run_lanes(self, race: Race) -> None:
        lanes = {
            each.group: Lane(self._crew, self._parts, race, each.number, self._patience)
            for each in race.entrants
        }
        self._lanes |= lanes
        try:
            async with asyncio.TaskGroup() as running:
                for lane in lanes.values():
                    lane.rivals = lanes.values()
                    running.create_task(lane.run())
        finally:
            for group in lanes:
                del self._lanes[group]

    async def _clear(self, race: Race) -> None:
        runner = self._parts.runner
        for entrant in race.entrants:
            with suppress(NotFound):  # It may have ended before all had started.
                await runner.execute(StopGroup(entrant.group))
        for entrant in race.entrants:
            head = None
            # The winner's group holds the thread's former workspace by now.
            if entrant.number != race.winner:
                with suppress(UserError):  # What cannot be saved keeps its workspace.
                    head = (await runner.execute(CollectCommits(entrant.group, race.checkout))).head
            with suppress(NotFound):
                await runner.execute(ShelveGroup(entrant.group, head))
        async with self._parts.db.write() as tx:
            await store.amend(tx, race.key, stage=Stage.ENDED)
