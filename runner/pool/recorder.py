"""Commits what happened to a run, together with what that means for its message and task."""

import time
from collections.abc import Sequence
from dataclasses import replace

from crewline.runner.events import PromptOpened, SessionLost
from crewline.runner.integrations.signals import Asked, Signal
from crewline.runner.messages import deliveries
from crewline.runner.messages.deliveries import Delivery
from crewline.runner.pool import fates, roster
from crewline.runner.pool.fates import Again, Done, Fail, Fate, Hold
from crewline.runner.pool.parts import Parts
from crewline.runner.pool.records import Member, Run, Wanted, Work
from crewline.runner.pool.steps import activity_of
from crewline.runner.pool.turns import Finished, Received, hear
from crewline.runner.storage import Transaction
from crewline.runner.values import Activity, Cause, TaskState


class Recorder:
    def __init__(self, parts: Parts, agent: str) -> None:
        self._db, self._journal, self._ledger = parts.db, parts.journal, parts.ledger
        self._agent = agent

    async def began(self, member: Member, draft: Run) -> Run:
        async with self._db.write() as tx:
            await roster.show_activity(tx, self._journal, member, Activity.STARTING, None)
            return await roster.begin_run(tx, self._agent, draft)

    async def heard(
        self, run: Run, signals: Sequence[Signal] = (), *, service_was_down: bool = False
    ) -> Run:
        """Store the run, whose offsets lie past `signals`, with all that follows from them."""
        async with self._db.write() as tx:
            member = await roster.member(tx, self._agent)
            for signal in signals:
                run, outcome = hear(run, signal, time.time())
                match outcome:
                    case Received(delivery) if work := await self._open(tx, delivery):
                        run = await self._received(tx, run, work)
                    case Finished(delivery, end) if work := await self._open(tx, delivery):
                        fate = fates.after_turn(work, end, service_was_down=service_was_down)
                        await self.settle(tx, work, fate)
                    case Asked(prompt):
                        await self._journal.append(
                            tx, PromptOpened(member.group, member.view(), prompt)
                        )
            await roster.save_run(tx, run)
            if run.session.prompted and run.session != member.session:
                await roster.save_session(tx, self._agent, run.session)
            elif run.ready and member.session and not (run.resumed or run.session.prompted):
                await roster.save_session(tx, self._agent, None)
                await self._journal.append(tx, SessionLost(member.group, member.view()))
            await roster.show_activity(tx, self._journal, member, *activity_of(run))
        return run

    async def pasted(self, run: Run) -> None:
        assert run.paste
        async with self._db.write() as tx:
            await deliveries.advance(tx, run.paste.delivery, Delivery.PASTED)
            await roster.save_run(tx, run)

    async def ended(
        self, run: Run, exit_status: int | None, crash: str | None, *, seen: bool
    ) -> None:
        async with self._db.write() as tx:
            await roster.end_run(tx, run, exit_status)
            if run.paste and (work := await self._open(tx, run.paste.delivery)):
                await self.settle(tx, work, fates.after_run(work, seen=seen, crash=crash))
            if crash:
                member = await roster.member(tx, self._agent)
                await roster.show_activity(tx, self._journal, member, Activity.CRASHED, crash)

    async def rests(self, member: Member) -> None:
        """Name the state of an agent that has no run."""
        state: tuple[Activity, str | None]
        if member.wanted is Wanted.STOPPED:
            state = Activity.STOPPED, None
        elif member.hold:
            state = Activity.WAITING, f"needs `crewline auth {member.integration}`"
        elif member.activity is Activity.CRASHED:
            return
        else:
            state = Activity.HIBERNATING if member.session else Activity.STOPPED, None
        if state != (member.activity, member.reason):
            async with self._db.write() as tx:
                await roster.show_activity(tx, self._journal, member, *state)

    async def decided(self, work: Work, fate: Fate) -> None:
        async with self._db.write() as tx:
            await self.settle(tx, work, fate)

    async def settle(self, tx: Transaction, work: Work, fate: Fate) -> None:
        match fate:
            case Done(result):
                await self._ledger.end(tx, work.task, TaskState.DONE, result)
            case Fail(cause, detail):
                await self._ledger.end(tx, work.task, TaskState.FAILED, detail, cause)
                if cause is Cause.USAGE_LIMIT:
                    # Left running, the CLI would take the task up again at the reset, unseen.
                    await roster.retire_run(tx, self._agent)
            case Hold(cause, detail):
                await _requeue(tx, work)
                await roster.retire_run(tx, self._agent)
                await roster.hold(tx, self._agent, cause)
                await self._ledger.hold(tx, self._agent, cause, detail)
            case Again(None):
                await _requeue(tx, replace(work, misses=work.misses + 1))
            case Again(reminder):
                await _requeue(tx, replace(work, reminder=reminder, reminders=work.reminders + 1))

    async def _received(self, tx: Transaction, run: Run, work: Work) -> Run:
        assert run.paste
        await deliveries.advance(tx, work.delivery, Delivery.RECEIVED)
        await self._ledger.start(tx, work.task)
        return replace(
            run,
            paste=replace(run.paste, deadline=time.time() + work.time_limit),
            session=replace(run.session, last_task_key=work.key or run.session.last_task_key),
        )

    async def _open(self, tx: Transaction, delivery: int) -> Work | None:
        """The delivery's work, unless it has been cancelled meanwhile."""
        work = await roster.next_work(tx, self._agent)
        return work if work and work.delivery == delivery else None


async def _requeue(tx: Transaction, work: Work) -> None:
    await deliveries.requeue(
        tx, work.delivery, work.message, work.reminder, misses=work.misses, reminders=work.reminders
    )
