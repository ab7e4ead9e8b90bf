"""Keeps one agent moving: listen, choose a step, take it, and sleep until something happens."""

import asyncio
import logging
import time
import uuid
from collections.abc import Coroutine
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Any

from crewline.runner.errors import UserError
from crewline.runner.integrations.base import Integration
from crewline.runner.messages.envelope import seal
from crewline.runner.pool import roster
from crewline.runner.pool.fates import Fail, Hold
from crewline.runner.pool.folders import file_holds
from crewline.runner.pool.listener import read_hooks, read_transcript
from crewline.runner.pool.parts import Parts
from crewline.runner.pool.recorder import Recorder
from crewline.runner.pool.records import Member, Paste, Run, Session, Work
from crewline.runner.pool.steps import Step, Wait, next_step
from crewline.runner.skills import skill_text
from crewline.runner.tasks import ledger
from crewline.runner.terminals.control import TmuxError
from crewline.runner.values import Cause

log = logging.getLogger(__name__)

_RETRY_SECONDS = 1
_SCREEN_SECONDS = 0.01
_KEY_SECONDS = 0.2
_SCREEN_LINES = 15


class Driver:
    """The only writer of its agent's run. Commands change the database, and then `wake` it."""

    def __init__(self, parts: Parts, agent: str) -> None:
        self._parts = parts
        self._agent = agent
        self._launcher = parts.launcher
        self._panes = parts.launcher.panes
        self._folders = parts.launcher.folders(agent)
        self._record = Recorder(parts, agent)
        self._woken = asyncio.Event()
        self._run: Run | None = None
        self._channels = ExitStack()
        self._pane_in_doubt = False
        self._cannot_resume = False
        self._next_look = 0.0
        self._errand: asyncio.Task[None] | None = None
        self._context: tuple[tuple[str, str | None], str] | None = None

    def wake(self) -> None:
        self._woken.set()

    def doubt_pane(self) -> None:
        self._pane_in_doubt = True
        self.wake()

    def reconsider(self) -> None:
        """Work was withdrawn, so stop waiting for anything that was being fetched for it."""
        if self._errand:
            self._errand.cancel()
        self.wake()

    async def drive(self) -> None:
        """Returns once the agent has no run and nothing to do."""
        adopted = False
        try:
            while True:
                self._woken.clear()
                try:
                    if not adopted:
                        await self._adopt()
                        adopted = True
                    step = await self._advance()
                except TmuxError as error:
                    log.warning("Agent %s: %s", self._agent, error)
                    adopted, step = False, Wait(time.time() + _RETRY_SECONDS)
                except Exception:
                    log.exception("Agent %s could not go on", self._agent)
                    await self._give_up_work()
                    adopted, step = False, Wait(time.time() + _RETRY_SECONDS)
                if step is Step.REST and not self._woken.is_set():
                    return
                if isinstance(step, Wait):
                    with suppress(TimeoutError):
                        async with asyncio.timeout(step.until - time.time()):
                            await self._woken.wait()
        finally:
            self._channels.close()

    async def _adopt(self) -> None:
        """Take up a run that went on without us."""
        self._channels.close()
        self._run = run = await roster.live_run(self._parts.db, self._agent)
        if run is None:
            return
        self._channels = await self._launcher.connect(run, self.wake)
        self._pane_in_doubt = True
        pane = await self._panes.look(self._agent)
        work = await roster.next_work(self._parts.db, self._agent)
        if pane and work and not run.paste and pane.pasted == work.tag:
            await self._note_paste(run, work)
        member = await roster.member(self._parts.db, self._agent)
        await self._listen(self._kind(member), service_was_down=True)

    async def _advance(self) -> Step | Wait:
        db = self._parts.db
        member = await roster.member(db, self._agent)
        if self._run and await self._observe(self._kind(member)):
            member = await roster.member(db, self._agent)
        run, work = self._run, await roster.next_work(db, self._agent)
        has_context = self._context_for(run, work) is not None
        step = next_step(
            member,
            run,
            work,
            has_context=has_context,
            now=time.time(),
            patience=self._parts.patience,
        )
        match step, run, work:
            case Step.REST, _, _:
                await self._record.rests(member)
            case Step.PREPARE_WORKSPACE, _, Work() as work:
                await self._run_errand(work, self._prepare_workspace(member, work))
            case Step.LAUNCH, _, Work() as work:
                await self._launch(member, work)
            case Step.FIND_INPUT_BOX, Run() as run, _:
                if self._kind(member).input_box not in await self._panes.screen(self._agent):
                    return Wait(time.time() + _SCREEN_SECONDS)
                self._run = await self._record.heard(replace(run, ready=True))
            case Step.GIVE_UP_START, Run() as run, _:
                waited = self._parts.patience.start
                await self._end(run, crash=f"The CLI was not ready after {waited:g} s.")
            case Step.GATHER_CONTEXT, Run() as run, Work() as work:
                await self._run_errand(work, self._gather_context(run, work))
            case Step.PASTE, Run() as run, Work() as work:
                await self._paste(member, run, work)
            case Step.PRESS_ENTER, Run() as run, _:
                await self._press_enter_again(run)
            case Step.INTERRUPT, Run() as run, _:
                await self._interrupt(member, run)
            case Step.TIME_OUT, _, Work() as work:
                limit = f"The limit is {work.time_limit / 60:g} minutes."
                await self._record.decided(work, Fail(Cause.TIME_LIMIT, limit))
            case Step.END_RUN, Run() as run, _:
                await self._end(run)
        return step

    async def _observe(self, kind: Integration) -> bool:
        """Catch up with the CLI and its pane. True if anything changed."""
        before = self._run
        assert before
        due = time.monotonic() >= self._next_look
        pane, doubted = None, self._pane_in_doubt or (due and (before.busy or not before.ready))
        if doubted:
            self._pane_in_doubt = False
            self._next_look = time.monotonic() + self._parts.patience.transcript / 2
            pane = await self._panes.look(self._agent)
        # After the look at the pane, so that a dead CLI's last words are heard.
        run = await self._listen(kind)
        if doubted and pane is None:
            await self._end(run)
        elif pane and pane.dead:
            status = pane.exit_status
            await self._end(run, status, crash=f"The CLI exited with status {status}.")
        return self._run is not before

    async def _listen(self, kind: Integration, *, service_was_down: bool = False) -> Run:
        assert self._run
        for read in (read_hooks, read_transcript):
            while read is read_hooks or self._run.busy:
                run, signals = read(self._run, self._folders, kind)
                if run == self._run:
                    break
                if signals:
                    run = await self._record.heard(run, signals, service_was_down=service_was_down)
                self._run = run
                await asyncio.sleep(0)  # An agent that floods its files holds up only itself.
        return self._run

    async def _run_errand(self, work: Work, errand: Coroutine[Any, Any, None]) -> None:
        """Wait for something slow, unless `reconsider` calls it off."""
        self._errand = asyncio.create_task(errand)
        try:
            if self._woken.is_set() and await roster.next_work(self._parts.db, self._agent) != work:
                self._errand.cancel()
            await self._errand
        except UserError as error:
            await self._record.decided(work, Fail(Cause.WORKSPACE, str(error)))
        except asyncio.CancelledError:
            if (driving := asyncio.current_task()) and driving.cancelling():
                raise
        finally:
            self._errand.cancel()
            self._errand = None

    async def _prepare_workspace(self, member: Member, work: Work) -> None:
        prepared = await self._launcher.workspaces.prepare(member.group, work.checkout)
        async with self._parts.db.write() as tx:
            await roster.workspace_prepared(tx, work.task, prepared.instructions)
            await ledger.note_workspace(tx, work.task, prepared.note)

    async def _gather_context(self, run: Run, work: Work) -> None:
        assert work.key
        after = run.session.last_task_key
        self._context = (work.key, after), await self._parts.host.context(work.key, after)

    def _context_for(self, run: Run | None, work: Work | None) -> str | None:
        if run is None or work is None:
            return None
        after = run.session.last_task_key
        if work.checkout is None or work.key in (None, after):
            return ""
        return self._context[1] if self._context and self._context[0] == (work.key, after) else None

    async def _launch(self, member: Member, work: Work) -> None:
        session = member.session
        if self._cannot_resume or not (session and self._has_transcript(session)):
            session = Session(str(uuid.uuid4()))
        checkout, instructions = await roster.workspace_of(self._parts.db, member.group)
        try:
            if not self._launcher.logins.logged_in(member.integration):
                return await self._record.decided(work, Hold(Cause.LOGIN, "It has no login yet."))
            blueprint = self._launcher.blueprint(member, session, checkout, instructions)
            now, endpoints = time.time(), tuple(blueprint.plan.endpoints)
            draft = Run(0, member.generation + 1, now, now, session, session.prompted, endpoints)
            self._run = run = await self._record.began(member, draft)
            self._channels = await self._launcher.connect(run, self.wake)
            await self._launcher.start(self._agent, run, blueprint)
        except UserError as error:
            await self._record.decided(work, Fail(Cause.LAUNCH, str(error)))
            if self._run:
                await self._close(self._run, None, str(error), seen=False)

    def _has_transcript(self, session: Session) -> bool:
        return session.transcript is None or file_holds(self._folders.home, session.transcript, "{")

    async def _paste(self, member: Member, run: Run, work: Work) -> None:
        reminder = work.reminder and skill_text(work.reminder, self._launcher.places.home)
        notes = (reminder, work.workspace_note, self._context_for(run, work))
        context = "\n\n".join(filter(None, notes))
        text = seal(work.tag, f"Task from {work.sender}.", context, work.text)
        if await self._panes.paste(self._agent, self._kind(member).pieces(text), work.tag):
            await self._note_paste(run, work)
        else:
            self._pane_in_doubt = True

    async def _note_paste(self, run: Run, work: Work) -> None:
        self._run = replace(run, paste=Paste(work.delivery, work.tag, time.time()))
        await self._record.pasted(self._run)

    async def _press_enter_again(self, run: Run) -> None:
        assert run.paste
        self._run = replace(run, paste=replace(run.paste, enters=run.paste.enters + 1))
        # With its hooks broken, the CLI may be in a turn that we have not heard of.
        if not self._has_seen_paste(run):
            await self._panes.press(self._agent, "Enter")

    def _has_seen_paste(self, run: Run) -> bool:
        paste, session = run.paste, run.session
        if paste is None or session.transcript is None:
            return bool(paste and paste.received)
        return paste.received or file_holds(
            self._folders.home, session.transcript, paste.tag, session.transcript_offset
        )

    async def _interrupt(self, member: Member, run: Run) -> None:
        self._run = await self._record.heard(replace(run, interrupted_at=time.time()))
        for number, key in enumerate(self._kind(member).interrupt_keys):
            await asyncio.sleep(_KEY_SECONDS if number else 0)
            await self._panes.press(self._agent, key)

    async def _end(
        self, run: Run, exit_status: int | None = None, crash: str | None = None
    ) -> None:
        if crash:
            screen = (await self._panes.screen(self._agent, history=50)).splitlines()
            shown = [line for line in screen if line and not line.startswith("Pane is dead")]
            crash = "\n".join([crash, *shown[-_SCREEN_LINES:]])
        await self._panes.end(self._agent)
        seen = self._has_seen_paste(run)
        if seen and not run.session.prompted:
            run = await self._record.heard(
                replace(run, session=replace(run.session, prompted=True))
            )
        # A CLI that refuses its old session gets one try with a new one.
        self._cannot_resume = bool(exit_status) and run.resumed and not run.ready
        work = await roster.next_work(self._parts.db, self._agent)
        if crash and work and not run.ready and not self._cannot_resume:
            await self._record.decided(work, Fail(Cause.LAUNCH, crash))
        await self._close(run, exit_status, crash, seen=seen)

    async def _close(
        self, run: Run, exit_status: int | None, crash: str | None, *, seen: bool
    ) -> None:
        await self._record.ended(run, exit_status, crash, seen=seen)
        self._run = None
        self._channels.close()
        self._launcher.clear(run)

    async def _give_up_work(self) -> None:
        """A fault of ours fails the task in hand, so that the requester is not left in silence."""
        try:
            if work := await roster.next_work(self._parts.db, self._agent):
                await self._record.decided(work, Fail(Cause.INTERNAL))
        except Exception:
            log.exception("Agent %s could not record the failure", self._agent)

    def _kind(self, member: Member) -> Integration:
        return self._launcher.logins.kind(member.integration)
