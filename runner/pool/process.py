"""An agent's run, from launch or adoption to its end, and all that it reports meanwhile."""

import asyncio
import time
import uuid
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from signal import SIGINT

from crewline.runner import pulse
from crewline.runner.assignments import Target
from crewline.runner.clocks import clock_gap
from crewline.runner.decisions import inbox
from crewline.runner.decisions.window import DecisionWindow
from crewline.runner.errors import UserError
from crewline.runner.files import replace_file
from crewline.runner.integrations import KINDS
from crewline.runner.integrations.base import Integration
from crewline.runner.integrations.signals import Failed, Replied, Signal
from crewline.runner.logins import Account
from crewline.runner.messages.deliveries import OPEN
from crewline.runner.pool import backlog, bells, exposure, login_watch, roster
from crewline.runner.pool.folders import MAX_RECORD_BYTES, MAX_SPOOL_BYTES, file_holds, spool_name
from crewline.runner.pool.listener import read_hooks, read_status, read_transcript
from crewline.runner.pool.parts import Parts
from crewline.runner.pool.recorder import Ending, Recorder
from crewline.runner.pool.records import Member, Paste, Run, Session, Work
from crewline.runner.terminals.panes import Pane
from crewline.runner.values import Cause

SCREEN_HISTORY = 200
_CRASH_LINES = 15
_TAGS_SOUGHT = 20
_READS_BEFORE_A_STOP = 20
"""An agent that writes faster than we read can still be stopped."""


class Process:
    """`run` is what the database holds, or ahead of it only in what is safe to lose."""

    def __init__(self, parts: Parts, agent: str, on_ring: Callable[[], None]) -> None:
        self.run: Run | None = None
        self.pane_in_doubt = False
        self.got_ctrl_c = False
        self.record = Recorder(parts, agent)
        self._parts = parts
        self._agent = agent
        self._on_ring = on_ring
        self._folders = parts.launcher.folders(agent)
        self._sandbox = parts.launcher.worksites.sandbox
        self._channels = ExitStack()
        self._window = DecisionWindow(parts, agent)
        self._needs_new_session = False
        self._next_look = 0.0

    @property
    def kind(self) -> Integration:
        assert self.run
        return KINDS[self.run.session.kind]

    def disconnect(self) -> None:
        self._channels.close()

    async def adopt(self) -> None:
        """Take up a run that went on without us."""
        self.disconnect()
        parts = self._parts
        self.run = run = (await roster.live_runs(parts.db, self._agent)).get(self._agent)
        if run is None:
            return
        self._channels = await parts.launcher.connect(self._agent, run, self._on_ring)
        await self.follow_clock()
        self.pane_in_doubt = True
        pane = await parts.panes.look(self._agent)
        if pane and pane.rang:
            await bells.report(parts, self._agent)
        if not run.paste and (work := await self._unrecorded_paste(run, pane)):
            await self.note_paste(work)
        await self._listen(service_was_down=True, pane_gone=pane is None)

    async def launch(
        self, member: Member, *, planning: bool = False, target: Target | None = None
    ) -> None:
        parts, launcher = self._parts, self._parts.launcher
        integration = target.integration if target else member.integration
        try:
            account = Account.of(parts.settings, launcher.places, integration, member.id)
            await login_watch.vet(parts, account.login, member.id)
            if not account.logged_in():
                return await self.record.needs_login("It has no login yet.")
            member = await self._fit_for_workspace(member)
            session = self._session_for(member, account)
            workspace = await roster.workspace_of(parts.db, member.group)
            blueprint = await launcher.blueprint(
                parts.settings, member, account, session, workspace, planning, target
            )
        except UserError as error:
            return await self.record.gives_up(Cause.LAUNCH, str(error))
        if refusal := exposure.refusal(blueprint):
            return await self.record.gives_up(Cause.CREDENTIAL, refusal)
        now = time.time()
        draft = Run(
            *(0, member.generation + 1, now, now, session, session.prompted),
            prompt_digest=blueprint.prompt_digest,
            endpoints=blueprint.endpoints,
            hosts=tuple(blueprint.plan.hosts),
            sandboxed=blueprint.spec.sandboxed,
            outsiders_code=blueprint.spec.outsiders_code,
            login=str(account.login.root) if blueprint.spec.login_folder else None,
            input_box=account.settings.ready_text or account.kind.input_box,
            planning=planning,
            unbriefed=account.kind.has_hooks and not session.prompted,
            target=blueprint.assignment.target,
            announced=not account.kind.announces_ready,
        )
        self.run = run = await self.record.began(member, draft)
        try:
            self._channels = await launcher.connect(self._agent, run, self._on_ring, blueprint)
            await launcher.start(member, run, blueprint)
        except UserError as error:
            await self._close(run, Ending(crash=str(error)))

    async def follow_clock(self) -> None:
        """Time that the machine slept through, or that its clock skipped, counts for nothing."""
        if self.run and (run := self.run.on_the_clock(clock_gap(), time.time())) is not self.run:
            await self.change(run)

    async def observe(self) -> None:
        """Catch up with the CLI and its pane."""
        before = self.run
        if before is None:
            return
        due = (before.busy or not before.ready) and time.monotonic() >= self._next_look
        pane, doubted = None, self.pane_in_doubt or due
        if doubted:
            self.pane_in_doubt = False
            self._next_look = time.monotonic() + self._parts.patience.transcript / 2
            pane = await self._parts.panes.look(self._agent)
        if pane and pane.rang:
            await bells.report(self._parts, self._agent)
        if doubted and pane is None:
            await self.end()
        elif pane and pane.dead:
            status = pane.exit_status
            await self._listen(pane_gone=True)
            clean = status == 0 and self.run and self.run.ready and not self.run.paste
            clean = clean or (self.got_ctrl_c and status == 128 + SIGINT)
            await self.end(status, None if clean else f"The CLI exited with status {status}.")
        elif (run := await self._listen()).taken and not run.busy:
            self.run = await self.record.looked_for_taken(run, self._unread(run))

    async def reply(self) -> None:
        """Hand the outcomes of decisions to the hooks that wait for them."""
        if not (self.run and self.run.has_asked):
            return
        if not self.kind.draws_dialogs:
            await self._window.take_answers(self.run)
        if settled := await inbox.unreplied(self._parts.db, self._agent):
            for row in settled:
                inbox.write_reply(self._parts.launcher.channels(self.run), row)
            await self.change(self.run, [Replied(row["ticket"]) for row in settled])
        if not self.kind.draws_dialogs:
            await self._window.show(self.run)

    async def change(self, run: Run, signals: Sequence[Signal] = ()) -> None:
        self.run = await self.record.heard(run, signals)

    async def note_paste(self, work: Work) -> None:
        assert self.run
        if self.kind.has_hooks:
            self.run = replace(self.run, paste=Paste(work.delivery, work.tag, time.time()))
            await self.record.pasted(self.run)
        else:
            await self.record.delivered(work)

    def has_seen_paste(self) -> bool:
        assert self.run
        paste, session = self.run.paste, self.run.session
        if paste is None or session.transcript is None:
            return bool(paste and paste.received)
        return paste.received or file_holds(
            self._folders.home, session.transcript, paste.tag, session.transcript_offset
        )

    async def end(self, exit_status: int | None = None, crash: str | None = None) -> None:
        panes = self._parts.panes
        if screen := await panes.screen(self._agent, SCREEN_HISTORY):
            with suppress(OSError):  # A full disk.
                replace_file(self._folders.last_screen, screen)
        await panes.end(self._agent)
        run = await self._listen(pane_gone=True)
        seen = self.has_seen_paste()
        if seen and not run.session.prompted:
            run = await self.record.heard(replace(run, session=replace(run.session, prompted=True)))
        if crash:
            shown = [line for line in screen.splitlines() if line and "Pane is dead" not in line]
            crash = "\n".join([crash, *shown[-_CRASH_LINES:]])
        # A CLI that refuses its old session gets one try with a new one.
        self._needs_new_session = bool(exit_status) and run.resumed and not run.ready
        ending = Ending(exit_status, crash, seen, self._needs_new_session, self._unread(run))
        await self._close(run, ending)

    def _unread(self, run: Run) -> str | None:
        """A CLI may die or be interrupted after its hook takes a message, before reading it."""
        transcript, start = run.session.transcript, run.session.transcript_offset - MAX_RECORD_BYTES
        if not (run.taken and transcript):
            return run.taken
        return (
            None
            if file_holds(self._folders.home, transcript, run.taken, max(0, start))
            else run.taken
        )

    async def _close(self, run: Run, ending: Ending) -> None:
        if (breach := self._sandbox.release(self._agent)) and ending.exit_status != 0:
            said = f"The agent was stopped, as {breach}."
            ending = replace(ending, crash=said, hit_limit=True, try_new_session=False)
            self._needs_new_session = False
        elif ending.crash and self._parts.db.room.is_short():
            # The disk is to blame, so the work waits for the pause that follows.
            ending, self._needs_new_session = replace(ending, crash=None), False
        await self.record.ended(run, ending)
        self.run, self.got_ctrl_c = None, False
        self.disconnect()
        self._parts.launcher.clear(run)

    async def _listen(self, *, service_was_down: bool = False, pane_gone: bool = False) -> Run:
        assert self.run
        for read in (read_hooks, read_transcript, read_status) if self.kind.has_hooks else ():
            # Until its receipt, the transcript is kept unread for `has_seen_paste`.
            reads = 0
            while read is read_hooks or not self.run.paste or self.run.paste.received:
                reads += 1
                if reads > _READS_BEFORE_A_STOP and await self._retired():
                    break
                run, signals = read(self.run, self._folders, self.kind)
                # A CLI that loses its terminal reports an interrupt, which no person meant.
                signals = [each for each in signals if not (pane_gone and _is_interrupt(each))]
                if run == self.run and not signals:
                    break
                if signals:
                    run = await self.record.heard(run, signals, service_was_down=service_was_down)
                self.run = run
                if run.spool_offset > MAX_SPOOL_BYTES:
                    await self._stop_flood()
                    break
                pulse.headway()
                await asyncio.sleep(0)  # An agent that floods its files holds up only itself.
        return self.run

    async def _stop_flood(self) -> None:
        if self._sandbox.enforcer and (pid := self._parts.panes.pids().get(self._agent)):
            breach = f"its hooks reported more than {MAX_SPOOL_BYTES >> 20} MiB in one run"
            await self._sandbox.enforcer.stop(self._agent, pid, breach)

    async def _retired(self) -> bool:
        assert self.run
        return self.run.generation <= (await roster.member(self._parts.db, self._agent)).retired

    async def _unrecorded_paste(self, run: Run, pane: Pane | None) -> Work | None:
        """A paste whose commit the service did not live to make. Its queue may have moved since."""
        db, spool = self._parts.db, spool_name(run.id)
        for delivery, tag in await db.all(
            f"SELECT id, tag FROM deliveries WHERE agent = ? AND {OPEN} ORDER BY rank, id LIMIT ?",
            (self._agent, -1 if pane else _TAGS_SOUGHT),
        ):
            if (
                pane.pasted == tag
                if pane
                else file_holds(self._folders.spool, spool, tag, run.spool_offset)
            ):
                return await backlog.next_work(db, self._agent, only=delivery)
        return None

    async def _fit_for_workspace(self, member: Member) -> Member:
        """A session that could read copied files does not go on beside an outsider's code."""
        record = self._parts.launcher.worksites.workspaces.record(member.group)
        if record.privileged:
            exposure.note(self._folders)
        elif record.untrusted and self._folders.exposed.exists():
            async with self._parts.db.write() as tx:
                await roster.save_session(tx, self._agent, None)
            exposure.set_aside(self._folders)
            return replace(member, session=None)
        return member

    def _session_for(self, member: Member, account: Account) -> Session:
        last = member.session
        if (
            last
            and last.kind == account.kind_name
            and not self._needs_new_session
            and (last.transcript is None or file_holds(self._folders.home, last.transcript, "{"))
        ):
            return last
        return Session(str(uuid.uuid4()), account.kind_name)


def _is_interrupt(signal: Signal) -> bool:
    return isinstance(signal, Failed) and signal.cause is Cause.INTERRUPTED
