"""Starts each pending write as soon as its turn, its retry time and the pacer allow."""

import asyncio
import logging
import math
from collections.abc import Callable, Coroutine
from typing import Any, NoReturn

from crewline.bot.github import GitHub, Repositories
from crewline.bot.publish import writes
from crewline.bot.publish.courier import Courier
from crewline.bot.publish.pacer import Pacer, Priority
from crewline.bot.publish.writes import REACTIONS, Form, Write
from crewline.bot.settings import GitHubSettings
from crewline.runner import pulse
from crewline.runner.storage import Database
from crewline.runner.waking import woken_or_after

log = logging.getLogger(__name__)

_MAX_IN_FLIGHT = 8
"""For each installation, besides 👀. GitHub allows 100, shared with reading."""
_REACTION_PATIENCE = 120
"""A reaction that the pacer would hold for longer is dropped."""
_LONGEST_SLEEP = 60
"""Timers stand still while a laptop sleeps, and the clock does not."""
_PAUSE_AFTER_FAULT = 5
_SHORT_QUEUE, _REST_FOR_A_ROW, _LONGEST_REST = 50, 0.0002, 1.0
"""Every change wakes a look at the whole queue, which for a long one would fill the processor."""
_READING = "reading what is due"


class Scheduler:
    def __init__(
        self,
        settings: GitHubSettings,
        db: Database,
        github: GitHub,
        repositories: Repositories,
        clock: Callable[[], float],
    ) -> None:
        limits = settings.writes
        self._pacer = Pacer(limits.per_minute, limits.per_hour, limits.burst)
        self._db = db
        self._repositories = repositories
        self._clock = clock
        self._courier = Courier(db, github, clock)
        self.listeners = self._courier.listeners
        self._woken = asyncio.Event()
        self.stepped = asyncio.Event()
        """Set, and replaced, each time that a write has been taken a step further."""
        self._in_flight: dict[int, tuple[int | None, asyncio.Task[None]]] = {}
        self._pending: dict[object, Write] = {}

    def wake(self) -> None:
        self._woken.set()

    async def clock_moved(self, seconds: float) -> None:
        if seconds < 0:
            await self._courier.clock_put_back(-seconds)
        self.wake()

    async def take_turn(self, patience: float) -> bool:
        """Count a write that is no row. False if the pacer would hold it beyond `patience`."""
        give_up = self._clock() + patience
        while delay := self._pacer.delay(Priority.RESULT, now := self._clock()):
            if now + delay > give_up:
                return False
            with pulse.allowing(delay):
                await asyncio.sleep(delay)
        self._pacer.record(now)
        async with self._db.write() as tx:
            await self._courier.count(tx)
        return True

    async def run(self) -> NoReturn:
        with pulse.finding_due(self._due):
            await self._send_on()

    async def _due(self) -> list[pulse.Due]:
        waits = await self._db.one("SELECT 1 FROM outbox WHERE state = 'pending' LIMIT 1")
        return [pulse.Due("outbox", _READING, self.wake)] if waits else []

    async def _send_on(self) -> NoReturn:
        for (at,) in await self._db.all("SELECT at FROM outbox_history ORDER BY at"):
            self._pacer.record(at)
        await self._courier.load()
        try:
            while True:
                self._woken.clear()
                try:
                    with pulse.step("outbox", _READING):
                        delay = await self._start_due(self._pacer)
                except Exception:
                    log.exception("Could not read the outbox")
                    delay = _PAUSE_AFTER_FAULT
                excess = max(len(self._pending) - _SHORT_QUEUE, 0)
                rest = min(excess * _REST_FOR_A_ROW, _LONGEST_REST)
                if rest:
                    await asyncio.sleep(rest)
                timeout = None if delay == math.inf else min(max(delay - rest, 0), _LONGEST_SLEEP)
                await woken_or_after(self._woken, timeout)
        finally:
            tasks = [task for _, task in self._in_flight.values()]
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _start_due(self, pacer: Pacer) -> float:
        """Returns the seconds until the next write is due."""
        # Before the read, so that a row which was read while in flight is not started again.
        self._in_flight = {id_: job for id_, job in self._in_flight.items() if not job[1].done()}
        soonest = math.inf
        held: dict[Priority, float] = {}  # The pacer's delays, until the next write starts.
        self._pending = await writes.pending(self._db, self._pending)
        for write in writes.next_in_line(self._pending.values()):
            repository = self._repositories.get(write.repository)
            installation = repository.installation if repository else None
            if write.id in self._in_flight or self._crowded(write, installation):
                continue
            now = self._clock()
            delay = max(write.not_before, self._courier.paused_until(installation)) - now
            if delay > 0:
                soonest = min(soonest, delay)
            elif repository is None:
                self._start(write, installation, self._courier.miss_repository(write))
            elif write.doubt_until is not None:
                self._start(write, installation, self._courier.look_for(write, repository))
            elif (delay := held.get(write.priority) or pacer.delay(write.priority, now)) == 0:
                pacer.record(now)
                held.clear()
                self._start(write, installation, self._courier.send(write, repository))
            elif write.form in REACTIONS and delay > _REACTION_PATIENCE:
                self._start(write, installation, self._courier.shed(write))
            else:
                soonest, held[write.priority] = min(soonest, delay), delay
        return soonest

    def _step_ended(self) -> None:
        self.stepped.set()
        self.stepped = asyncio.Event()
        self.wake()

    def _crowded(self, write: Write, installation: int | None) -> bool:
        if len(self._in_flight) < _MAX_IN_FLIGHT:
            return False
        busy = sum(other == installation for other, _ in self._in_flight.values())
        return busy >= _MAX_IN_FLIGHT * (2 if write.form is Form.ACKNOWLEDGEMENT else 1)

    def _start(
        self, write: Write, installation: int | None, step: Coroutine[Any, Any, None]
    ) -> None:
        async def guarded() -> None:
            try:
                with pulse.step("outbox", f"write {write.id}"):
                    await step
            except Exception:
                log.exception("Could not record what became of %s", write.key)
                await asyncio.sleep(_PAUSE_AFTER_FAULT)

        task = asyncio.create_task(guarded())
        task.add_done_callback(lambda _: step.close())  # In case it is cancelled before it starts.
        task.add_done_callback(lambda _: self._step_ended())
        self._in_flight[write.id] = (installation, task)
