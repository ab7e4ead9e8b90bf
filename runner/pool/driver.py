"""Keeps one agent moving: listen, choose a step, take it, and sleep until something happens."""

import asyncio
import logging
import math
import re
import time
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import replace
from typing import Any

from crewline.runner import pulse
from crewline.runner.clocks import clock_gap
from crewline.runner.errors import SetUpFailed, UserError
from crewline.runner.history import snapshots
from crewline.runner.integrations.base import TOOLS_LISTED
from crewline.runner.pool import backlog, exposure, roster
from crewline.runner.pool.courier import Courier
from crewline.runner.pool.fates import Fail
from crewline.runner.pool.parts import Parts
from crewline.runner.pool.process import Process
from crewline.runner.pool.records import Run, Work
from crewline.runner.pool.slots import Slots
from crewline.runner.pool.steps import Situation, Step, Wait, activity_of, next_step
from crewline.runner.room import is_full_disk
from crewline.runner.subtasks.outcomes import is_awaited_by
from crewline.runner.tasks import ledger, preparing
from crewline.runner.tasks.gate import Gate
from crewline.runner.terminals.control import TmuxError
from crewline.runner.values import Activity, Cause
from crewline.runner.waking import woken_or_after

log = logging.getLogger(__name__)

_RETRY_SECONDS = 1
_MOST_TMUX_FAILURES = 3
_SCREEN_SECONDS = 0.01
_SILENT_START_SECONDS = 0.5
"""How long a plain command that prints nothing is given to start."""
_KEY_SECONDS = 0.2
_NOTICE_SECONDS = 0.05


class Driver:
    """The only writer of its agent's run. Commands change the database, and then `wake` it."""

    def __init__(self, parts: Parts, slots: Slots, gate: Gate, agent: str) -> None:
        self._parts = parts
        self._slots = slots
        self._gate = gate
        self._agent = agent
        self._woken = asyncio.Event()
        self._process = Process(parts, agent, self.wake)
        self._record = self._process.record
        self._courier = Courier(parts, agent)
        self._watchers: list[asyncio.Future[None]] = []
        self._errand: asyncio.Task[None] | None = None
        self._context: tuple[tuple[str, str | None], str] | None = None
        self._tmux_failures = 0
        self._interrupt_wanted = False
        self._tools_listed = False
        self._listed_at = 0.0
        self._unrecorded = False
        """The workspace may have changed since its last snapshot."""
        self._awaits_snapshot = False

    @property
    def run(self) -> Run | None:
        return self._process.run

    @property
    def is_at_work(self) -> bool:
        run = self.run
        return bool(self._errand or (run and (run.busy or run.paste) and not run.dialog))

    def wake(self) -> None:
        self._woken.set()

    def doubt_pane(self) -> None:
        self._process.pane_in_doubt = True
        self.wake()

    def interrupt(self) -> None:
        self._interrupt_wanted = True
        self.wake()

    def tools_listed(self) -> None:
        self._tools_listed = True
        self.wake()

    def reconsider(self) -> None:
        """Work was withdrawn, so stop waiting for anything that was being fetched for it."""
        if self._errand:
            self._errand.cancel()
        self.wake()

    async def settled(self) -> None:
        """Returns once all that has been asked so far is done, or is being waited for."""
        self._watchers.append(watcher := asyncio.get_running_loop().create_future())
        self.wake()
        await watcher

    async def drive(self) -> None:
        """Returns once the agent has no run and nothing to do."""
        adopted = False
        try:
            while True:
                self._woken.clear()
                watching = len(self._watchers)
                try:
                    with pulse.step("delivery", f"the agent {self._agent}"):
                        if not adopted:
                            await self._process.adopt()
                            adopted = True
                            self._unrecorded |= self.run is not None
                        step = await self._advance()
                except Exception as error:
                    await self._survive(error)
                    adopted, step = False, Wait(time.time() + _RETRY_SECONDS)
                interrupting = self.run and self.run.interrupted_at is not None
                if step is Step.REST or (isinstance(step, Wait) and not interrupting):
                    self._release_watchers(watching)
                if step is Step.REST and not self._woken.is_set():
                    return
                if isinstance(step, Wait):
                    await woken_or_after(self._woken, step.until - time.time())
        finally:
            self._release_watchers(len(self._watchers))
            self._process.disconnect()

    async def _advance(self) -> Step | Wait:
        given = await self._survey()
        if not given.run and not self._parts.pause.is_on and self._parts.db.room.is_short():
            return Wait(time.time() + _RETRY_SECONDS)  # The pause is about to begin.
        if self._parts.pause.is_on and not given.member.halted:
            if given.run and given.run.ready and not self._process.kind.has_hooks:
                return Wait()  # It has no session to resume, so it is frozen instead.
            given = replace(given, member=replace(given.member, hold=Cause.PAUSED))
        member, run, queued = given.member, given.run, given.work
        if obstacle := self._gate.obstacle(member, run, queued, resumable=given.resumable):
            given = replace(given, work=None, has_context=True)
        step, work = next_step(given), given.work
        if await self._record.parking.stops_for_budget(member, run, work):
            return Step.END_RUN
        if run and given.interrupt_wanted and not self._process.kind.has_hooks:
            step = Step.INTERRUPT
        elif not (run and (run.busy or run.paste or run.dialog)):
            self._interrupt_wanted = False
        self._snapshot_between_turns(member.group, run, queued)
        idle = run and run.ready and not (work or run.busy or run.dialog or run.paste)
        self._slots.set_idle(self._agent, bool(idle and given.resumable))
        preparing_now = step in (Step.PREPARE_TASK, Step.PREPARE_WORKSPACE)
        if preparing_now and run is None and member.activity is Activity.WAITING:
            await self._record.rests(member)  # It waits no longer, and a clone may take minutes.
        match step, run, work:
            case Step.REST, _, _:
                self._slots.release(self._agent)
                await self._record.rests(member, obstacle)
                if until := await self._record.parking.next_look(member, queued):
                    return Wait(until)
            case Step.PREPARE_TASK, _, Work() as work:
                await self._run_errand(work, preparing.prepare(self._parts, self._agent, work))
            case Step.PREPARE_WORKSPACE, _, Work() as work:
                await self._run_errand(work, self._prepare_workspace(work))
            case Step.LAUNCH, _, _:
                if not self._slots.claim(self._agent, has_work=work is not None):
                    self._gate.stall()
                    await self._record.rests(member, "a free slot (`limits.live_agents`)")
                    return Wait()
                planning, target = (work.is_plan, work.target) if work else (False, None)
                with pulse.allowing(pulse.SLOW_SECONDS):
                    await self._process.launch(member, planning=bool(planning), target=target)
            case Step.PASS_NOTICES, Run() as run, _:
                return await self._pass_notices(run)
            case Step.FIND_INPUT_BOX, Run() as run, _:
                return await self._find_input_box(run)
            case Step.GIVE_UP_START, _, _:
                waited = self._parts.patience.start
                await self._process.end(crash=f"The CLI was not ready after {waited:g} s.")
            case Step.GATHER_CONTEXT, Run() as run, Work() as work:
                await self._run_errand(work, self._gather_context(run, work))
            case Step.PASTE, Run() as run, Work() as work:
                return await self._paste(run, work)
            case Step.PRESS_ENTER, Run() as run, _:
                await self._press_enter_again(run)
            case Step.INTERRUPT, Run() as run, _:
                await self._interrupt(run)
            case Step.TIME_OUT, _, Work(time_limit=float(seconds)) as work:
                limit = f"The limit is {seconds / 60:g} minutes."
                await self._record.decided(work, Fail(Cause.TIME_LIMIT, limit))
            case Step.HIBERNATE, Run() as run, _:
                await self._hibernate(run, must=given.must_yield)
            case Step.END_RUN, _, _:
                await self._process.end()
        return step

    def _snapshot_between_turns(self, group: str, run: Run | None, work: Work | None) -> None:
        if run and (run.busy or run.paste):
            self._unrecorded = True
        elif self._unrecorded:
            self._unrecorded = False
            self._parts.snapshots.begin(group)
            # Work that was queued anyway can wait for it. A new request must not.
            self._awaits_snapshot = work is not None

    async def _survey(self) -> Situation:
        parts, process = self._parts, self._process
        await process.follow_clock()
        if self._tools_listed and process.run:
            self._tools_listed, self._listed_at = False, time.time()
            if signals := list(process.kind.from_hook(TOOLS_LISTED, None)):
                await process.change(process.run, signals)
        await process.observe()
        await process.reply()
        member = await roster.member(parts.db, self._agent)
        run, limits = process.run, parts.settings.limits
        work = await self._gate.next_work(run)
        if run:
            self._slots.occupy(self._agent)
            await self._courier.offer(process.kind, run)
            if activity_of(run, time.time(), limits) != (member.activity, member.reason):
                await process.change(run)
        # What its CLI runs in the background must not keep its own subtasks from starting.
        pinned = run and run.jobs_running and not await is_awaited_by(parts.db, self._agent)
        # By the run's own clock, in case the machine has slept since this survey began.
        now = time.time()
        if run and run.on_the_clock(clock_gap(), now) is not run:
            now = time.monotonic() + run.clock_gap
            self.wake()
        return Situation(
            *(member, run, work, now, parts.patience, limits),
            has_context=self._context_for(run, work) is not None,
            resumable=bool(run and process.kind.has_hooks and not pinned),
            must_yield=self._slots.must_yield(self._agent),
            interrupt_wanted=self._interrupt_wanted,
        )

    async def _run_errand(self, work: Work, errand: Coroutine[Any, Any, None]) -> None:
        """Wait for something slow, unless `reconsider` calls it off."""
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

    async def _prepare_workspace(self, work: Work) -> None:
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
        self._unrecorded = not prepared.pristine
        if prepared.pristine:
            self._parts.snapshots.begin(work.group, pristine=True)
            self._awaits_snapshot = True

    async def _gather_context(self, run: Run, work: Work) -> None:
        assert work.key
        after = run.session.last_task_key
        self._context = (work.key, after), await self._parts.host.context(work.key, after)

    def _context_for(self, run: Run | None, work: Work | None) -> str | None:
        """None until it has been gathered."""
        if run is None or work is None or not (work.checkout or work.briefed):
            return ""
        if not work.briefed and work.checkout and work.checkout.is_local:
            return ""  # There may be no host to ask.
        after = run.session.last_task_key
        if work.key in (None, after) or work.root:  # A subtask knows only what its parent says.
            return ""
        return self._context[1] if self._context and self._context[0] == (work.key, after) else None

    async def _pass_notices(self, run: Run) -> Wait:
        patience, panes = self._parts.patience, self._parts.panes
        if not (notices := self._process.kind.start_notices):
            return Wait(min(run.started_at + patience.start, time.time() + patience.transcript))
        screen = await panes.screen(self._agent)
        for pattern, key in notices:
            if re.search(pattern, screen, re.MULTILINE):
                await panes.press(self._agent, key)
                # A second key would land in whatever comes next.
                with suppress(TimeoutError):
                    async with asyncio.timeout(patience.interrupt):
                        while re.search(pattern, await panes.screen(self._agent), re.MULTILINE):
                            await asyncio.sleep(_SCREEN_SECONDS)
                break
        return Wait(time.time() + _NOTICE_SECONDS)

    async def _find_input_box(self, run: Run) -> Step | Wait:
        patience = self._parts.patience
        until = run.started_at + patience.tools
        if self._listed_at > run.started_at:
            until = self._listed_at + patience.taking_tools
        if self._process.kind.awaits_tools and time.time() < until:
            return Wait(min(until, time.time() + patience.transcript))
        screen, now = await self._parts.panes.screen(self._agent), time.time()
        found = run.input_box in screen
        if not (run.input_box or self._process.kind.has_hooks):
            found = bool(screen) or now > run.started_at + _SILENT_START_SECONDS
            pane = found and await self._parts.panes.look(self._agent)
            found = bool(pane and not pane.dead)
        if not found:
            return Wait(now + max(_SCREEN_SECONDS, min(now - run.heard_at, 1) / 5))
        self._tmux_failures = 0
        await self._process.change(replace(run, ready=True))
        return Step.FIND_INPUT_BOX

    async def _paste(self, run: Run, work: Work) -> Step | Wait:
        if self._awaits_snapshot:
            self._awaits_snapshot = False
            await self._run_errand(work, self._parts.snapshots.taken(work.group))
            return Step.PASTE  # The work may have been withdrawn meanwhile.
        if until := await self._courier.typing_until():
            return Wait(min(until, time.time() + self._parts.patience.transcript))
        if run.box_filled and (key := self._process.kind.clear_key):
            await self._process.change(replace(run, box_filled=False))
            await self._parts.panes.press(self._agent, key)
            await asyncio.sleep(_KEY_SECONDS)
        await self._parts.snapshots.make_way(work.group)
        context = self._context_for(run, work) or ""
        if await self._courier.paste(self._process.kind, run, work, context):
            self._unrecorded = True
            await self._process.note_paste(work)
        else:
            self._process.pane_in_doubt = True
        return Step.PASTE

    async def _press_enter_again(self, run: Run) -> None:
        assert run.paste
        self._process.run = replace(run, paste=replace(run.paste, enters=run.paste.enters + 1))
        # With its hooks broken, the CLI may be in a turn that we have not heard of.
        if not self._process.has_seen_paste():
            await self._parts.panes.press(self._agent, "Enter")

    async def _interrupt(self, run: Run) -> None:
        self._interrupt_wanted = False
        kind = self._process.kind
        if kind.has_hooks:
            await self._process.change(replace(run, interrupted_at=time.time()))
        else:
            self._process.got_ctrl_c = True
        for number, key in enumerate(kind.interrupt_keys):
            await asyncio.sleep(_KEY_SECONDS if number else 0)
            await self._parts.panes.press(self._agent, key)

    async def _hibernate(self, run: Run, *, must: bool) -> None:
        if not must and await self._parts.panes.last_key(self._agent) is not None:
            self._process.run = replace(run, heard_at=time.time())  # Someone is watching.
            return
        await self._record.hibernates()
        await self._process.end()

    async def _survive(self, error: Exception) -> None:
        """A fault of ours fails the work in hand, so that nobody is left waiting in silence."""
        if self._parts.db.room.is_short() or is_full_disk(error):
            log.warning("Agent %s waits, as the disk is full: %s", self._agent, error)
            return
        if isinstance(error, TmuxError):
            log.warning("Agent %s: %s", self._agent, error)
            self._tmux_failures += 1
            # A run that has been ready may well be alive.
            if self._tmux_failures < _MOST_TMUX_FAILURES or (self.run and self.run.ready):
                return
            cause, detail = Cause.LAUNCH, f"tmux failed: {error}"
        else:
            log.error("Agent %s could not go on", self._agent, exc_info=error)
            cause, detail = Cause.INTERNAL, "Crewline failed. See `crewline logs`."
        try:
            await self._record.gives_up(cause, detail)
        except Exception:
            log.exception("Agent %s could not record the failure", self._agent)

    def _release_watchers(self, count: int) -> None:
        for watcher in self._watchers[:count]:
            if not watcher.done():
                watcher.set_result(None)
        del self._watchers[:count]
