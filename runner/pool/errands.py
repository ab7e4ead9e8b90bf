"""The slow things that a piece of work needs before its paste, and that can be called off."""

import asyncio
import math
from collections.abc import Coroutine
from typing import Any

from crewline.runner import pulse
from crewline.runner.errors import SetUpFailed, UserError
from crewline.runner.history import snapshots
from crewline.runner.pool import backlog, exposure, roster
from crewline.runner.pool.fates import Fail
from crewline.runner.pool.parts import Parts
from crewline.runner.pool.recorder import Recorder
from crewline.runner.pool.records import Run, Work
from crewline.runner.pool.undo_point import UndoPoint
from crewline.runner.tasks import ledger
from crewline.runner.values import Cause


class Errands:
    def __init__(self, parts: Parts, agent: str, record: Recorder, woken: asyncio.Event) -> None:
        self._parts = parts
        self._agent = agent
        self._record = record
        self._woken = woken
        self._errand: asyncio.Task[None] | None = None
        self._context: tuple[tuple[str, str | None], str] | None = None

    @property
    def is_out(self) -> bool:
        return self._errand is not None

    def call_off(self) -> None:
        if self._errand:
            self._errand.cancel()

    async def run(self, work: Work, errand: Coroutine[Any, Any, None]) -> None:
        """Wait for something slow, unless it is called off."""
        self._errand = asyncio.create_task(errand)
        try:
            db, delivery = self._parts.db, work.delivery
            if self._woken.is_set() and not await backlog.next_work(db, self._agent, only=delivery):
                self._errand.cancel()
            with pulse.allowing(math.inf):  # A clone or a set-up command has limits of its own.
                await self._errand
        except UserError as error:
            if self._parts.db.room.is_short():
                raise
            cause = Cause.SET_UP if isinstance(error, SetUpFailed) else Cause.WORKSPACE
            await self._record.decided(work, Fail(cause, str(error)))
        except asyncio.CancelledError:
            if (driving := asyncio.current_task()) and driving.cancelling():
                raise
        finally:
            self._errand.cancel()
            self._errand = None

    async def prepare_workspace(self, work: Work, undo_point: UndoPoint) -> None:
        assert work.task
        workspaces = self._parts.launcher.worksites.workspaces
        try:
            prepared = await workspaces.prepare(work.group, work.checkout)
        finally:
            record = workspaces.record(work.group)
            await exposure.take_stock(self._parts, work.group, record)
            if made_at := record.made_at:
                async with self._parts.db.write() as tx:
                    await roster.retire_runs_before(tx, work.group, made_at)
                    await snapshots.forget_before(tx, work.group, made_at)
        async with self._parts.db.write() as tx:
            await roster.workspace_prepared(tx, work.task, prepared.instructions)
            await ledger.note_workspace(tx, work.task, prepared.note)
        undo_point.prepared(work.group, pristine=prepared.pristine)

    async def gather_context(self, run: Run, work: Work) -> None:
        assert work.key
        after = run.session.last_task_key
        self._context = (work.key, after), await self._parts.host.context(work.key, after)

    def context_for(self, run: Run | None, work: Work | None) -> str | None:
        """None until it has been gathered."""
        if run is None or work is None or not (work.checkout or work.briefed):
            return ""
        if not work.briefed and work.checkout and work.checkout.is_local:
            return ""  # There may be no host to ask.
        after = run.session.last_task_key
        if work.key in (None, after) or work.root:  # A subtask knows only what its parent says.
            return ""
        return self._context[1] if self._context and self._context[0] == (work.key, after) else None
