"""The troubles that only a cluster can have."""

import asyncio
from contextlib import suppress

import psutil

from crewline.runner.locks import Locks

from .havoc import Havoc

RUNNERS = {"attic": [], "cellar": [], "lab": ["gpu"]}
SILENCE_SECONDS = 4
_LONGEST_CUT = 3 * SILENCE_SECONDS
"""So some cuts pass unnoticed, and others outlast the connection."""


class ClusterHavoc(Havoc):
    def __init__(self, fleet, seed):
        super().__init__(fleet.hub, seed)
        self._fleet = fleet
        self._busy = Locks()

    async def _kill(self, trouble):
        runner = self._random.choice(list(self._fleet.runners.values()))
        match trouble:
            case "kill the broker":
                if broker := self._fleet.broker():
                    with suppress(psutil.NoSuchProcess):
                        broker.kill()
                return bool(broker)
            case "kill a runner":
                async with self._busy[trouble, runner.name]:
                    await runner.restart()
            case "cut a runner off":
                seconds = self._random.uniform(0, _LONGEST_CUT)
                async with self._busy[trouble, runner.name]:
                    self._fleet.lan.cut(runner.host)
                    await asyncio.sleep(seconds)
                    self._fleet.lan.heal(runner.host)
            case _:
                return await super()._kill(trouble)
        return True
