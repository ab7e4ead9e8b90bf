"""The commands that pause all work and resume it."""

import asyncio
import logging
import sqlite3
import time
from collections.abc import Callable

from crewline.runner.errors import TooLarge
from crewline.runner.events import PauseChanged
from crewline.runner.integrations import KINDS
from crewline.runner.messages.envelope import pasteable
from crewline.runner.pausing.commands import (
    MAX_REASON_CHARACTERS,
    ListPauses,
    Pause,
    PauseAll,
    ResumeAll,
)
from crewline.runner.pausing.freezing import freeze
from crewline.runner.pool import roster
from crewline.runner.pool.drivers import Drivers
from crewline.runner.pool.parts import Parts
from crewline.runner.storage import Schema
from crewline.runner.values import Cause

log = logging.getLogger(__name__)

SCHEMA = Schema(
    "pauses",
    ["CREATE TABLE pauses (holder TEXT PRIMARY KEY, reason TEXT NOT NULL, since REAL NOT NULL);"],
)


async def recall(parts: Parts) -> None:
    """Before anything is woken."""
    parts.pause.show(
        Pause(*row) for row in await parts.db.all("SELECT * FROM pauses ORDER BY since")
    )
    if parts.pause.is_on:
        log.info("Work is still paused. %s", parts.pause.reasons)
        await _freeze_plain_runs(parts, frozen=True)


class PauseCommands:
    def __init__(self, parts: Parts, drivers: Drivers, wake_jobs: Callable[[], None]) -> None:
        self._parts = parts
        self._drivers = drivers
        self._wake_jobs = wake_jobs
        self._turn = asyncio.Lock()

    async def list_pauses(self, command: ListPauses) -> tuple[Pause, ...]:
        return self._parts.pause.pauses

    async def pause_all(self, command: PauseAll) -> tuple[Pause, ...]:
        """Repeating it changes nothing, unless it gives another reason."""
        if len(command.reason) > MAX_REASON_CHARACTERS:
            raise TooLarge(f"A reason takes up to {MAX_REASON_CHARACTERS} characters.")
        parts, reason = self._parts, " ".join(pasteable(command.reason).split())
        async with self._turn:
            pauses = {each.holder: each for each in parts.pause.pauses}
            before = pauses.get(command.holder)
            if before and reason in ("", before.reason):
                return parts.pause.pauses
            pause = Pause(command.holder, reason, before.since if before else time.time())
            parts.pause.show((pauses | {pause.holder: pause}).values())
            log.info("All work is paused. %s", reason)
            try:
                async with parts.db.write() as tx:
                    await tx.run(
                        "REPLACE INTO pauses VALUES (:holder, :reason, :since)", vars(pause)
                    )
                    await parts.journal.append(tx, PauseChanged("", paused=True))
            except sqlite3.OperationalError as error:
                # A full disk is a cause for pausing, so it cannot be a cause for going on.
                log.warning("The pause could not be stored, so a restart ends it: %s", error)
            agents = await roster.needing_a_driver(parts.db)
            for agent in agents:
                self._drivers.wake(agent).reconsider()
            self._wake_jobs()
            await self._drivers.settle(agents)
            await _freeze_plain_runs(parts, frozen=True)
            return parts.pause.pauses

    async def resume_all(self, command: ResumeAll) -> tuple[Pause, ...]:
        parts = self._parts
        async with self._turn:
            left = tuple(each for each in parts.pause.pauses if each.holder != command.holder)
            if left == parts.pause.pauses:
                return left
            if not left:  # First, as a start that finds no pause thaws nothing.
                await _freeze_plain_runs(parts, frozen=False)
            async with parts.db.write() as tx:
                await tx.run("DELETE FROM pauses WHERE holder = ?", (command.holder,))
                await parts.journal.append(tx, PauseChanged("", paused=bool(left)))
                if not left:
                    await tx.run(
                        "UPDATE tasks INDEXED BY open_tasks_of_agent SET cause = NULL"
                        " WHERE ended_at IS NULL AND cause = ?",
                        (Cause.PAUSED,),
                    )
                tx.on_commit(lambda: parts.pause.show(left))
            if not left:
                log.info("Work goes on.")
            for agent in await roster.needing_a_driver(parts.db):
                self._drivers.wake(agent)
            self._wake_jobs()
            return left


async def _freeze_plain_runs(parts: Parts, *, frozen: bool) -> None:
    for agent, run in (await roster.live_runs(parts.db)).items():
        if not KINDS[run.session.kind].has_hooks:
            await freeze(parts.panes, agent, frozen=frozen)
