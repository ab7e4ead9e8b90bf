"""Keeps one service as it is wanted: up and healthy, or down."""

import math
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass

from crewline.runner.clocks import clock_gap
from crewline.runner.errors import UserError
from crewline.runner.jobs import health, service_launch, service_table
from crewline.runner.jobs.supervised import Supervised
from crewline.runner.jobs.values import ServiceState
from crewline.runner.network.visitors import Visitor
from crewline.runner.pool.parts import Parts
from crewline.runner.pool.steps import MOST_CRASHES
from crewline.runner.sandbox import serve_inlet
from crewline.runner.settings import ServiceSettings
from crewline.runner.storage import Row

MOST_FAILED_CHECKS = 3
_FIRST_CHECK_SECONDS = 0.1


@dataclass(frozen=True)
class ServiceWatch:
    parts: Parts
    on_change: Callable[[], None]

    async def __call__(self, name: str, process: Supervised) -> None:
        while True:
            process.woken.clear()
            row = await service_table.row_of(self.parts.db, name)
            settings = self.parts.settings.services.get(name)
            if settings is None or not row["wanted"]:
                await process.end()
                process.clear()
                return await self._show(name, ServiceState.STOPPED)
            if row["crashes"] >= MOST_CRASHES:
                return await process.end()
            if await process.follow_pause():
                await self._show(name, ServiceState.PAUSED)
                await process.nap(math.inf)
                continue
            if row["state"] == ServiceState.PAUSED:
                await self._thawed(name)
            pause = row["since"] + row["crashes"] * self.parts.patience.restart - time.time()
            if row["launched"] != row["asked"] and pause > 0 and await process.nap(pause):
                continue
            try:
                with ExitStack() as opened:
                    await self._bring_up(row, settings, process, opened)
                    crash = await self._attend(row, settings, process)
            except UserError as error:
                await self._crashed(row, str(error), for_good=True)
            else:
                if crash:
                    await self._crashed(row, crash)

    async def _bring_up(
        self, row: Row, settings: ServiceSettings, process: Supervised, opened: ExitStack
    ) -> None:
        name, worksites = row["name"], self.parts.launcher.worksites
        # With no pane, the machine or tmux went down, which is not the service's fault.
        anew = row["launched"] != row["asked"] or not await self.parts.panes.look(process.pane)
        if anew:
            await process.end()
        await process.connect(opened, Visitor("service", service=name))
        if settings.port and worksites.sandbox.enabled:
            inlet = service_launch.inlet_of(process)
            opened.callback((await serve_inlet(settings.port, inlet)).close)
        if anew:
            await service_launch.prepare(worksites, settings, process)
            async with self.parts.db.write() as tx:
                await tx.run(
                    "UPDATE services SET launched = ?, launched_at = ? WHERE name = ?",
                    (row["asked"], time.time(), name),
                )
                await service_table.show(tx, name, ServiceState.STARTING)
            await process.start()

    async def _attend(
        self, began: Row, settings: ServiceSettings, process: Supervised
    ) -> str | None:
        """Until it fails, and then how; or until something else is wanted of it."""
        name, failures, gap = began["name"], 0, clock_gap()
        while True:
            process.woken.clear()
            row = await service_table.row_of(self.parts.db, name)
            if not row["wanted"] or row["asked"] != began["asked"] or self.parts.pause.is_on:
                return None
            if not await process.alive():
                if breach := process.breach():
                    return f"It was stopped, as {breach}."
                status = process.outcome()
                return f"It exited with status {status}." if status else "It was killed."
            port, path = settings.port, settings.health != "none" and settings.health
            complaint = await health.complaint(port, path) if port and path else None
            pause = settings.check_seconds if port and path else math.inf
            age = time.time() - row["launched_at"] - (clock_gap() - gap)
            if complaint is None:
                failures = 0
                await self._show(name, ServiceState.RUNNING)
            elif row["state"] == ServiceState.STARTING:
                if age > settings.start_seconds:
                    return f"It was not up after {settings.start_seconds:g} s: {complaint}."
                pause = min(pause, max(_FIRST_CHECK_SECONDS, age / 5))
            elif (failures := failures + 1) >= MOST_FAILED_CHECKS:
                return f"It failed {failures} health checks: {complaint}."
            else:
                await self._show(name, ServiceState.UNHEALTHY, f"{complaint}.")
            if not await process.wait(pause):
                await process.end(gently=False)
                return None

    async def _thawed(self, name: str) -> None:
        """It has as long to answer again as it had to start."""
        async with self.parts.db.write() as tx:
            await tx.run("UPDATE services SET launched_at = ? WHERE name = ?", (time.time(), name))
            await service_table.show(tx, name, ServiceState.STARTING)

    async def _show(self, name: str, state: ServiceState, reason: str | None = None) -> None:
        row = await service_table.row_of(self.parts.db, name)
        if (row["state"], row["reason"]) != (state, reason):
            async with self.parts.db.write() as tx:
                await service_table.show(tx, name, state, reason)
        self.on_change()

    async def _crashed(self, began: Row, reason: str, *, for_good: bool = False) -> None:
        name = began["name"]
        async with self.parts.db.write() as tx:
            row = await service_table.row_of(tx, name)
            if row["asked"] != began["asked"]:
                return
            lasted = time.time() - (row["launched_at"] or 0) >= self.parts.patience.stable
            in_a_row = not lasted or row["state"] == ServiceState.STARTING
            crashes = MOST_CRASHES if for_good else (row["crashes"] if in_a_row else 0) + 1
            await tx.run(
                "UPDATE services SET crashes = ?, launched = asked, asked = asked + ?"
                " WHERE name = ?",
                (crashes, crashes < MOST_CRASHES, name),
            )
            if crashes < MOST_CRASHES:
                await service_table.show(tx, name, ServiceState.RESTARTING, reason)
            else:
                count = "" if for_good else f"Left stopped after {crashes} failures in a row. "
                await service_table.show(tx, name, ServiceState.FAILED, count + reason)
        self.on_change()
