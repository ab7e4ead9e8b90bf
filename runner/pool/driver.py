"""Keeps one agent moving: listen, choose a step, take it, and sleep until something happens."""

import asyncio
import logging
import time
from dataclasses import replace

from crewline.runner import pulse
from crewline.runner.clocks import clock_gap
from crewline.runner.pool import roster
from crewline.runner.pool.courier import Courier
from crewline.runner.pool.errands import Errands
from crewline.runner.pool.fates import Fail
from crewline.runner.pool.parts import Parts
from crewline.runner.pool.process import Process
from crewline.runner.pool.records import Run, Work
from crewline.runner.pool.slots import Slots
from crewline.runner.pool.start_up import StartUp
from crewline.runner.pool.steps import Situation, Step, Wait, activity_of, next_step
from crewline.runner.pool.undo_point import UndoPoint, holding_prompts
from crewline.runner.room import is_full_disk
from crewline.runner.subtasks.outcomes import is_awaited_by
from crewline.runner.tasks import preparing
from crewline.runner.tasks.gate import Gate
from crewline.runner.terminals.control import TmuxError
from crewline.runner.values import Activity, Cause
from crewline.runner.waking import woken_or_after

log = logging.getLogger(__name__)

_RETRY_SECONDS = 1
_MOST_TMUX_FAILURES = 3
_KEY_SECONDS = 0.2


def step_of(agent: str) -> str:
    return f"the agent {agent}"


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
        self._start_up = StartUp(parts, agent, self._process)
        self._errands = Errands(parts, agent, self._record, self._woken)
        self._undo_point = UndoPoint(parts.snapshots)
        self._watchers: list[asyncio.Future[None]] = []
        self._tmux_failures = 0
        self._interrupt_wanted = False

    @property
    def run(self) -> Run | None:
        return self._process.run

    @property
    def is_on_errand(self) -> bool:
        return self._errands.is_out

    @property
    def is_at_work(self) -> bool:
        run = self.run
        return self.is_on_errand or bool(run and (run.busy or run.paste) and not run.dialog)

    def wake(self) -> None:
        self._woken.set()

    def doubt_pane(self) -> None:
        self._process.pane_in_doubt = True
        self.wake()

    def interrupt(self) -> None:
        self._interrupt_wanted = True
        self.wake()

    def tools_listed(self) -> None:
        self._start_up.tools_listed = True
        self.wake()

    def reconsider(self) -> None:
        """Work was withdrawn, so stop waiting for anything that was being fetched for it."""
        self._errands.call_off()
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
                    with pulse.step("delivery", step_of(self._agent)):
                        if not adopted:
                            await self._process.adopt()
                            adopted = True
                            self._undo_point.is_stale |= self.run is not None
                        step = await self._advance()
                except Exception as error:
                    with pulse.step("delivery", step_of(self._agent)):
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
        self._undo_point.follow(member.group, run, queued)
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
                await self._errands.run(work, preparing.prepare(self._parts, self._agent, work))
            case Step.PREPARE_WORKSPACE, _, Work() as work:
                await self._errands.run(
                    work, self._errands.prepare_workspace(work, self._undo_point)
                )
            case Step.LAUNCH, _, _:
                if not self._slots.claim(self._agent, has_work=work is not None):
                    self._gate.stall()
                    await self._record.rests(member, "a free slot (`limits.live_agents`)")
                    return Wait()
                planning, target = (work.is_plan, work.target) if work else (False, None)
                with pulse.queueing():
                    await self._process.launch(member, planning=bool(planning), target=target)
            case Step.PASS_NOTICES, Run() as run, _:
                return await self._start_up.pass_notices(run)
            case Step.FIND_INPUT_BOX, Run() as run, _:
                if wait := await self._start_up.find_input_box(run):
                    return wait
                self._tmux_failures = 0
            case Step.GIVE_UP_START, _, _:
                waited = self._parts.patience.start
                await self._process.end(crash=f"The CLI was not ready after {waited:g} s.")
            case Step.GATHER_CONTEXT, Run() as run, Work() as work:
                await self._errands.run(work, self._errands.gather_context(run, work))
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

    async def _survey(self) -> Situation:
        parts, process = self._parts, self._process
        await process.follow_clock()
        await self._start_up.note_tools()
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
            has_context=self._errands.context_for(run, work) is not None,
            resumable=bool(run and process.kind.has_hooks and not pinned),
            must_yield=self._slots.must_yield(self._agent),
            interrupt_wanted=self._interrupt_wanted,
        )

    async def _paste(self, run: Run, work: Work) -> Step | Wait:
        undo_point, group = self._undo_point, work.group
        if not undo_point.is_awaited:
            return await self._hand_over(run, work, is_held=False)
        if self._process.kind.waits_at_prompt and undo_point.can_wait_in_a_hook(group):
            with holding_prompts(self._parts.launcher.channels(run)) as is_held:
                if is_held:
                    return await self._hand_over(run, work, is_held=True)
        undo_point.is_awaited = False
        await self._errands.run(work, undo_point.taken(group))
        return Step.PASTE  # The work may have been withdrawn meanwhile.

    async def _hand_over(self, run: Run, work: Work, *, is_held: bool) -> Step | Wait:
        """A CLI that is held takes in the paste while the snapshot is still being made."""
        process = self._process
        if until := await self._courier.typing_until():
            return Wait(min(until, time.time() + self._parts.patience.transcript))
        if run.box_filled and (key := self._process.kind.clear_key):
            await self._process.change(replace(run, box_filled=False))
            await self._parts.panes.press(self._agent, key)
            await asyncio.sleep(_KEY_SECONDS)
        if not is_held:
            await self._parts.snapshots.make_way(work.group)
        context = self._errands.context_for(run, work) or ""
        try:
            if await self._courier.paste(process.kind, run, work, context):
                self._undo_point.is_stale = True
                await process.note_paste(work)
            else:
                process.pane_in_doubt = True
        finally:
            if is_held:  # Also after an error, since the paste may have landed.
                await self._undo_point.wait_in_a_hook(work.group)
        if is_held and process.run and (paste := process.run.paste):
            # Its receipt was not due until now.
            process.run = replace(process.run, paste=replace(paste, at=time.time()))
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
