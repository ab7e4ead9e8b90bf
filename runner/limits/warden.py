"""Looks at memory, processes and disk: often while there is work, and hardly at all otherwise."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from typing import NoReturn

from crewline.runner.limits.usage import STEPS, Usage, bytes_in
from crewline.runner.pausing.commands import PauseAll, ResumeAll
from crewline.runner.pausing.handlers import PauseCommands
from crewline.runner.pool.parts import Parts
from crewline.runner.room import MIB
from crewline.runner.sandbox.enforcer import GIB, Charge, Enforcer

log = logging.getLogger(__name__)

HOLDER = "disk"
IDLE_SECONDS = 60
_REMEASURE_SECONDS = 600


class Warden:
    def __init__(
        self, parts: Parts, enforcer: Enforcer, pauses: PauseCommands, at_work: Callable[[], int]
    ) -> None:
        self._parts = parts
        self._enforcer = enforcer
        self._pauses = pauses
        self._at_work = at_work
        self._room = parts.db.room
        self._usages: dict[str, tuple[Charge, Usage]] = {}
        self._overfull: set[str] = set()
        """The folders of those that were over the limit when last measured."""
        self._disk_used: int | None = None

    def recall(self) -> None:
        self._enforcer.recall()

    def is_busy(self) -> bool:
        return bool(self._at_work() or self._enforcer.children)

    def follow_settings(self) -> None:
        self._enforcer.limits = limits = self._parts.settings.limits
        self._room.wanted = limits.free_disk_mib * MIB

    async def run(self) -> NoReturn:
        async with asyncio.TaskGroup() as loops:
            # Apart, so that neither a slow `du` nor a write that waits for room holds up the rest.
            loops.create_task(self._repeat(self._look))
            loops.create_task(self._repeat(self._measure))
            loops.create_task(self._pause_while_full())
        raise AssertionError  # mypy takes a task group to swallow exceptions.

    async def _repeat(self, look: Callable[[], Awaitable[None]]) -> NoReturn:
        while True:
            await asyncio.sleep(self._parts.patience.limits)
            try:
                await look()
            except Exception:
                log.exception("The limits could not be checked")
            if not self.is_busy():
                await _either(self._parts.journal.grown, self._enforcer.admitted, IDLE_SECONDS)
                self._enforcer.admitted.clear()

    async def _look(self) -> None:
        if self._enforcer.charges:
            await self._enforcer.look(self._parts.panes.pids())
        if not self._room.is_short() and not self._is_paused():
            await asyncio.to_thread(self._room.keep_reserve)

    async def _measure(self) -> None:
        """Walking a workspace is slow, so it is done when the disk as a whole has grown."""
        enforcer, limit = self._enforcer, int(self._parts.settings.limits.workspace_gib * GIB)
        known = {n: u for n, (c, u) in self._usages.items() if enforcer.charges.get(n) is c}
        self._usages = {n: (c, known.get(n) or self._new(c)) for n, c in enforcer.charges.items()}
        self._disk_used = self._room.used()
        for name, (charge, usage) in self._usages.items():
            used, now = self._room.used(), time.monotonic()
            usage.disk_used = min(usage.disk_used, used)
            is_stale = self._at_work() and now - usage.measured_at > _REMEASURE_SECONDS
            has_grown = used - usage.disk_used > limit / STEPS
            if not (charge.folders and (is_stale or has_grown or not usage.measured_at)):
                continue
            size = await bytes_in(charge.folders)
            usage.disk_used, usage.measured_at = used, now
            if size:
                self._overfull.difference_update(charge.folders)
                self._overfull.update(charge.folders if size > limit else ())
            pid = (self._parts.panes.pids() | enforcer.children).get(name)
            if (
                size
                and usage.outgrows(size, limit)
                and pid
                and enforcer.charges.get(name) is charge
            ):
                breach = f"its files grew past {limit / GIB:.3g} GiB (`limits.workspace_gib`)"
                await enforcer.stop(name, pid, breach)
            await asyncio.sleep(time.monotonic() - now)  # It never takes a whole core.

    def _new(self, charge: Charge) -> Usage:
        if self._overfull.intersection(charge.folders):
            return Usage(None)  # It is measured at once.
        # From the look before its launch, as it may have written much since.
        return Usage(0, self._disk_used or self._room.used(), time.monotonic())

    async def _pause_while_full(self) -> NoReturn:
        while True:
            if not self._is_paused():
                await self._room.short.wait()
            self._room.short.clear()
            try:
                await self._sit_out()
            except Exception:
                log.exception("Work could not be paused or resumed for a full disk")
                await asyncio.sleep(self._parts.patience.limits)

    async def _sit_out(self) -> None:
        if self._room.free() < self._room.wanted:
            machine = self._parts.pause.machine
            disk = f"The disk of {machine}" if machine else "The disk"
            reason = (
                f"{disk} is full. Work goes on by itself once {self._room.enough // MIB:,} MiB"
                " are free."
            )
            await self._pauses.pause_all(PauseAll(reason, HOLDER))
        while self._is_paused() and self._room.free() < self._room.enough:
            await asyncio.sleep(self._parts.patience.limits)
        await self._pauses.resume_all(ResumeAll(HOLDER))

    def _is_paused(self) -> bool:
        return any(each.holder == HOLDER for each in self._parts.pause.pauses)


async def _either(one: asyncio.Event, other: asyncio.Event, seconds: float) -> None:
    waits = [asyncio.create_task(event.wait()) for event in (one, other)]
    try:
        await asyncio.wait(waits, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for wait in waits:
            wait.cancel()
