"""Commits what happened to a run, together with what that means for its message and task."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from crewline.runner.decisions import inbox
from crewline.runner.events import AgentChanged, PromptOpened, SessionLost
from crewline.runner.integrations.signals import (
    Answered,
    Asked,
    Failed,
    Quota,
    Replied,
    Requested,
    Signal,
    Spent,
    Took,
)
from crewline.runner.memory import injection
from crewline.runner.messages import deliveries
from crewline.runner.messages.values import Delivery
from crewline.runner.pool import backlog, fates, roster, views
from crewline.runner.pool.fates import Again, Done, Fail, Fate, Keep
from crewline.runner.pool.parts import Parts
from crewline.runner.pool.records import Member, Run, Wanted, Work
from crewline.runner.pool.steps import MOST_CRASHES, activity_of
from crewline.runner.pool.turns import Finished, Outcome, Received, hear
from crewline.runner.spending import meter
from crewline.runner.spending.parking import Parking, stop_clock
from crewline.runner.storage import Transaction
from crewline.runner.subtasks.outcomes import concluded
from crewline.runner.transcripts import catalogue
from crewline.runner.values import Activity, Agent, Cause, TaskState
from crewline.runner.waiting import put_off


@dataclass(frozen=True)
class Ending:
    exit_status: int | None = None
    crash: str | None = None
    """What went wrong, if the run was not ended on purpose and did not end cleanly."""
    seen: bool = False
    """Whether the agent saw the message that it had in hand."""
    try_new_session: bool = False
    unread: str | None = None
    """The tag of a message that a hook took, and that the model may never have seen."""
    hit_limit: bool = False
    """`crash` names a limit on its memory, processes, output or disk."""


class Recorder:
    def __init__(self, parts: Parts, agent: str) -> None:
        self._parts = parts
        self._db, self._journal, self._ledger = parts.db, parts.journal, parts.ledger
        self._agent = agent
        self._decisions = inbox.Inbox(parts.journal)
        self.parking = Parking(parts, agent)

    async def began(self, member: Member, draft: Run) -> Run:
        async with self._db.write() as tx:
            run = await roster.begin_run(tx, self._agent, draft)
            await self._show(tx, member, Activity.STARTING)
        return run

    async def heard(
        self, run: Run, signals: Sequence[Signal] = (), *, service_was_down: bool = False
    ) -> Run:
        """Store the run, whose offsets lie past `signals`, with all that follows from them."""
        async with self._db.write() as tx:
            member = await roster.member(tx, self._agent)
            for signal in signals:
                waiting = len(run.requests)
                run, outcome = hear(run, signal, time.time())
                if len(run.requests) < waiting:
                    at_terminal = not isinstance(outcome, Finished)
                    await self._decisions.close_requests(
                        tx, self._agent, dict(run.requests), at_terminal=at_terminal
                    )
                if outcome:
                    run = await self._follow_up(tx, run, outcome, service_was_down)
            await roster.save_run(tx, run)
            if run.session.prompted and run.session != member.session:
                await roster.save_session(tx, self._agent, run.session)
                await catalogue.note_session(tx, self._agent, run.session)
            elif run.ready and member.session and not (run.resumed or run.session.prompted):
                await roster.save_session(tx, self._agent, None)
                if member.session.kind == run.session.kind:  # Else a person chose another CLI.
                    await self._journal.append(tx, SessionLost(member.group, await self._view(tx)))
            activity = activity_of(run, time.time(), self._parts.settings.limits)
            await self._show(tx, member, *activity)
        return run

    async def looked_for_taken(self, run: Run, unread: str | None) -> Run:
        run = replace(run, taken=None)
        async with self._db.write() as tx:
            if unread:
                await deliveries.reopen(tx, self._agent, unread)
            await roster.save_run(tx, run)
        return run

    async def pasted(self, run: Run) -> None:
        async def store(tx: Transaction) -> None:
            assert run.paste
            await deliveries.advance(tx, run.paste.delivery, Delivery.PASTED)
            await roster.save_run(tx, run)

        await self._db.write_together(store)

    async def delivered(self, work: Work) -> None:
        """For a program that gives no receipt."""

        async def store(tx: Transaction) -> None:
            await roster.note_reading(tx, self._agent, work.hops)
            await self._settle(tx, work, Done())

        await self._db.write_together(store)

    async def decided(self, work: Work, fate: Fate) -> None:
        async with self._db.write() as tx:
            await self._settle(tx, work, fate)

    async def needs_login(self, detail: str) -> None:
        async with self._db.write() as tx:
            await self._hold_for_login(tx, detail)

    async def gives_up(self, cause: Cause, detail: str) -> None:
        async with self._db.write() as tx:
            await self._give_up(tx, cause, detail)

    async def hibernates(self) -> None:
        async with self._db.write() as tx:
            await roster.stand_down(tx, self._agent, Wanted.ON_DEMAND)

    async def ended(self, run: Run, ending: Ending) -> None:
        crash = ending.crash
        async with self._db.write() as tx:
            member = await roster.member(tx, self._agent)
            in_a_row = time.time() - run.started_at < self._parts.patience.stable
            crashes = (member.crashes if in_a_row else 0) + bool(crash)
            await self._decisions.close_requests(tx, self._agent, (), at_terminal=False)
            if run.paste and (work := await self._open(tx, run.paste.delivery)):
                fate = fates.after_run(work, seen=ending.seen, crash=crash)
                if ending.hit_limit and crash and ending.seen:
                    fate = fates.Fail(Cause.RESOURCE_LIMIT, crash)
                is_held = member.hold or self._parts.pause.is_on
                await self._settle(tx, work, Keep() if is_held else fate)
            await roster.end_run(tx, self._agent, run, ending.exit_status, crashes)
            if ending.unread:
                await deliveries.reopen(tx, self._agent, ending.unread)
            if crash is None:
                if ending.exit_status == 0:
                    await roster.stand_down(tx, self._agent, Wanted.ON_DEMAND)
            elif not run.ready and not ending.try_new_session:
                await self._give_up(tx, Cause.LAUNCH, crash)
            elif crashes >= MOST_CRASHES:
                await self._give_up(
                    tx, Cause.CRASH, f"Left stopped after {crashes} crashes. {crash}"
                )
            else:
                await self._show(tx, member, Activity.CRASHED, crash)

    async def rests(self, member: Member, waiting_for: str | None = None) -> None:
        """Name the state of an agent that has no run."""
        state: tuple[Activity, str | None]
        if member.wanted is Wanted.STOPPED:
            state = Activity.STOPPED, None
        elif member.hold is Cause.PAUSED:
            state = await self._rests_in_pause(member)
        elif member.hold in (Cause.USAGE_LIMIT, Cause.BUDGET):
            state = Activity.WAITING, await self.parking.reason()
        elif member.hold:
            state = Activity.WAITING, f"needs a login: run `{self._login_command(member)}`"
        elif waiting_for:
            state = Activity.WAITING, waiting_for
        elif member.activity is Activity.CRASHED:
            return
        else:
            state = Activity.HIBERNATING, None
        if state != (member.activity, member.reason):
            async with self._db.write() as tx:
                await self._show(tx, member, *state)
                if member.wanted is Wanted.STOPPED:
                    await self._decisions.withdraw_all(tx, self._agent)
                    await self.parking.end(tx, "The agent was stopped.")
                    await self._ledger.forgo_sequel(tx, member.group)

    async def _rests_in_pause(self, member: Member) -> tuple[Activity, str | None]:
        pause = self._parts.pause
        async with self._db.write() as tx:
            has_work = await backlog.next_work(tx, self._agent) is not None
            if has_work and pause.is_on:
                # Only whoever asks during the pause needs to be told of it.
                since = pause.pauses[0].since
                await self._ledger.hold(
                    tx, self._agent, Cause.PAUSED, pause.reasons, since, is_local=pause.is_local
                )
        if has_work or member.wanted is Wanted.RUNNING:
            return Activity.WAITING, pause.in_words
        return Activity.HIBERNATING, None

    def _login_command(self, member: Member) -> str:
        own = self._parts.settings.integrations.get(member.integration)
        option = f" --agent {member.id}" if own and own.per_agent else ""
        return f"crewline auth {member.integration}{option}"

    async def _follow_up(
        self, tx: Transaction, run: Run, outcome: Outcome, service_was_down: bool
    ) -> Run:
        match outcome:
            case Received(None):
                await roster.note_reading(tx, self._agent, 0)  # A person has spoken.
            case Received(int(delivery)) if work := await self._open(tx, delivery):
                return await self._received(tx, run, work)
            case Took(tag):
                besides = run.paste.delivery if run.paste else 0
                if (work := await backlog.next_work(tx, self._agent, besides)) and work.tag == tag:
                    await roster.note_reading(tx, self._agent, work.hops)
                    await self._settle(tx, work, Done())
            case Asked(prompt):
                agent = await self._view(tx)
                await self._journal.append(tx, PromptOpened(agent.group, agent, prompt))
            case Requested():
                await self._decisions.request(tx, self._agent, outcome)
            case Replied(ticket):
                await inbox.note_reply(tx, self._agent, ticket)
            case Spent(usage):
                await roster.add_usage(tx, self._agent, usage)
                await meter.add(tx, await roster.member(tx, self._agent), usage)
                tx.on_commit(self._parts.commons_changed)
                if usage.output:
                    await self.parking.model_answered(tx)
            case Quota():
                member = await roster.member(tx, self._agent)
                await meter.note_quota(tx, member.integration, outcome)
            case Finished(in_hand, end):
                if in_hand and (work := await self._open(tx, in_hand)):
                    fate = fates.after_turn(work, end, service_was_down=service_was_down)
                    if not isinstance(end, Answered):
                        await self._settle(tx, work, fate)
                    elif not await put_off(tx, self._parts, self._agent, work):
                        await self._settle(tx, work, await concluded(tx, work, fate))
                await self._turn_ended(tx, end)
        return run

    async def _received(self, tx: Transaction, run: Run, work: Work) -> Run:
        assert run.paste
        await deliveries.advance(tx, work.delivery, Delivery.RECEIVED)
        await roster.note_reading(tx, self._agent, work.hops)
        if not (work.task and work.time_limit):
            return run
        await self._ledger.start(tx, work.task)
        await catalogue.note_receipt(tx, work.task, self._agent, run.session, run.paste.tag)
        if keeper := self._parts.keeper:
            await keeper.received(tx, work.group, work.task, run.session.id)
        elif work.has_memory:
            await injection.received(tx, work.task, run.session.id)
        briefed = work.key if work.checkout or work.briefed else None
        return replace(
            run,
            paste=replace(run.paste, deadline=time.time() + work.time_limit - work.spent),
            session=replace(run.session, last_task_key=briefed or run.session.last_task_key),
        )

    async def _turn_ended(self, tx: Transaction, end: Answered | Failed) -> None:
        trouble = None
        if isinstance(end, Failed) and end.cause is Cause.LOGIN:
            await self._hold_for_login(tx, end.detail)
        elif isinstance(end, Failed) and end.cause is not Cause.INTERRUPTED:
            trouble = f"its last turn failed: {end.detail[:500] or end.cause}"
            if end.cause is Cause.USAGE_LIMIT:
                await self.parking.at_limit(tx, end)
        elif isinstance(end, Answered):
            await self.parking.model_answered(tx)
        await roster.note_turn(tx, self._agent, trouble)

    async def _settle(self, tx: Transaction, work: Work, fate: Fate) -> None:
        match fate:
            case Done(result) if work.task:
                if work.is_plan and result and not await self._decisions.asked_in(tx, work.task):
                    await self._decisions.leave(tx, self._agent, "plan", result)
                await self._ledger.end(tx, work.task, TaskState.DONE, result)
            case Fail(cause, detail) if work.task:
                await self._ledger.end(tx, work.task, TaskState.FAILED, detail, cause)
            case Done():
                await deliveries.end(tx, self._journal, work.delivery, Delivery.DONE)
            case Fail(cause, detail):
                why = f"{cause.replace('_', ' ')}: {detail[:500]}".removesuffix(": ")
                await deliveries.end(tx, self._journal, work.delivery, Delivery.DEAD, why)
            case Keep():
                await stop_clock(tx, self._agent, work)
                await _requeue(tx, replace(work, reminder=deliveries.Reminder.CARRY_ON))
            case Again(None):
                await _requeue(tx, replace(work, misses=work.misses + 1))
            case Again(reminder):
                await _requeue(tx, replace(work, reminder=reminder, reminders=work.reminders + 1))

    async def _hold_for_login(self, tx: Transaction, detail: str) -> None:
        remedy = self._login_command(await roster.member(tx, self._agent))
        await self.parking.logged_out(tx, detail, remedy)

    async def _give_up(self, tx: Transaction, cause: Cause, detail: str) -> None:
        """Its tasks fail, as people wait for them. Its messages wait for the next start."""
        await roster.stand_down(tx, self._agent, Wanted.GIVEN_UP)
        await self._ledger.end_all_of(tx, self._agent, TaskState.FAILED, detail, cause)
        await self._show(tx, await roster.member(tx, self._agent), Activity.CRASHED, detail)

    async def _show(
        self, tx: Transaction, before: Member, activity: Activity, reason: str | None = None
    ) -> None:
        if (activity, reason) != (before.activity, before.reason):
            row = await roster.set_activity(tx, self._agent, activity, reason)
            await self._journal.append(tx, AgentChanged(before.group, views.agent_from(row)))

    async def _view(self, tx: Transaction) -> Agent:
        return await views.agent(tx, self._agent)

    async def _open(self, tx: Transaction, delivery: int) -> Work | None:
        """The delivery's work, unless it has been cancelled meanwhile."""
        return await backlog.next_work(tx, self._agent, only=delivery)


async def _requeue(tx: Transaction, work: Work) -> None:
    await deliveries.requeue(
        tx, work.delivery, work.number, work.reminder, misses=work.misses, reminders=work.reminders
    )
