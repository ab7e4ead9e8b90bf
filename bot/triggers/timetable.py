"""Keeps each schedule's next time, and starts its runs. It needs no GitHub App."""

import asyncio
import logging
import sqlite3
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import NoReturn

from crewline.bot.triggers.cron import next_due
from crewline.bot.triggers.settings import Schedule
from crewline.runner.commands import ListGroups, SubmitTask
from crewline.runner.errors import Unreachable, UserError
from crewline.runner.ports import Runner
from crewline.runner.spending.commands import CheckHeadroom
from crewline.runner.storage import Database, Schema

log = logging.getLogger(__name__)

# Timers stand still while the machine sleeps, so the wall clock is read at least this often.
LONGEST_NAP = 30.0

SCHEMA = Schema(
    "timetable",
    [
        """
        CREATE TABLE timetable (
            name TEXT PRIMARY KEY,
            timing TEXT NOT NULL,  -- the expression and zone that `due` was worked out from
            due REAL NOT NULL,
            last_tasks TEXT        -- how the keys of the last run's tasks begin
        );
        """
    ],
)


@dataclass(frozen=True)
class Run:
    name: str
    schedule: Schedule
    due: float

    @property
    def key(self) -> str:
        return f"schedule:{self.name}:{self.due:.0f}"


InRepository = Callable[[Run], Awaitable[str]]
"""Starts a run, to the same effect if repeated, and returns how its tasks' keys begin.

`UserError` gives the run up. After any other error it is tried again.
"""


class _NoHeadroom(Exception):
    """The run stays due, and is tried again."""


class Timetable:
    def __init__(
        self,
        db: Database,
        runner: Runner,
        in_repository: InRepository,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._db = db
        self._runner = runner
        self._in_repository = in_repository
        self._clock = clock
        self._schedules: Mapping[str, Schedule] = {}
        self._changed = asyncio.Event()

    def follow(self, schedules: Mapping[str, Schedule]) -> None:
        if schedules != self._schedules:
            self._schedules = schedules
            self._changed.set()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        await self._db.migrate(SCHEMA)
        task = asyncio.create_task(self._run())
        try:
            yield
        finally:
            task.cancel()
            await asyncio.wait([task])

    async def _run(self) -> NoReturn:
        while True:
            self._changed.clear()
            schedules = self._schedules
            try:
                await self._forget_all_but(schedules)
            except sqlite3.Error:
                log.exception("The times of removed schedules cannot be deleted")
            async with asyncio.TaskGroup() as group:
                tasks = [group.create_task(self._keep(*each)) for each in schedules.items()]
                await self._changed.wait()
                for task in tasks:
                    task.cancel()

    async def _forget_all_but(self, schedules: Mapping[str, Schedule]) -> None:
        rows = await self._db.all("SELECT name FROM timetable")
        if gone := [(row["name"],) for row in rows if row["name"] not in schedules]:
            async with self._db.write() as tx:
                await tx.run_many("DELETE FROM timetable WHERE name = ?", gone)

    async def _keep(self, name: str, schedule: Schedule) -> NoReturn:
        failing = False
        while True:
            try:
                await self._step(name, schedule)
                failing = False
            except Exception as error:
                if not failing:
                    log.warning("The schedule `%s` cannot run yet, and waits. %s", name, error)
                failing = True
                await asyncio.sleep(LONGEST_NAP)

    async def _step(self, name: str, schedule: Schedule) -> None:
        """The stored time moves only once its run has started, and then past all that it missed."""
        timing = f"{schedule.cron} {schedule.timezone or ''}"
        row = await self._db.one("SELECT * FROM timetable WHERE name = ?", (name,))
        last_tasks = row["last_tasks"] if row else None
        if row and row["timing"] == timing:
            while (left := row["due"] - self._clock()) > 0:
                await asyncio.sleep(min(left, LONGEST_NAP))
            try:
                last_tasks = await self._start(Run(name, schedule, row["due"]), last_tasks)
            except Unreachable:
                raise
            except UserError as error:
                log.warning("The schedule `%s` skips a run. %s", name, error)
        due = next_due(schedule.cron, schedule.timezone, self._clock())
        async with self._db.write() as tx:
            await tx.run(
                "REPLACE INTO timetable VALUES (?, ?, ?, ?)", (name, timing, due, last_tasks)
            )
        when = time.strftime("%a %Y-%m-%d %H:%M %Z", time.localtime(due))
        log.info("The schedule `%s` runs next on %s", name, when)

    async def _start(self, run: Run, last_tasks: str | None) -> str:
        if last_tasks and await self._is_open(last_tasks):
            raise UserError("Its last run has not ended.")
        if why := await self._runner.execute(CheckHeadroom(run.schedule.group)):
            raise _NoHeadroom(why)
        if run.schedule.group is None:
            return await self._in_repository(run)
        requester = f"schedule {run.name}"
        task = SubmitTask(run.schedule.group, run.schedule.request, requester, key=run.key)
        await self._runner.execute(task)
        return run.key

    async def _is_open(self, tasks: str) -> bool:
        groups = await self._runner.execute(ListGroups(active=True))
        return any((task.key or "").startswith(tasks) for g in groups for task in g.open_tasks)
