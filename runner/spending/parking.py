"""Keeps an agent's work through a usage limit, a lapsed login or a spent budget.

The agent's `hold` keeps it from running. Its row in `parked` outlasts the hold, through every
try, until the model answers again. That is what keeps a long limit to one notice.
"""

import time
from math import inf

from crewline.runner.decisions.inbox import Inbox
from crewline.runner.decisions.values import CONTINUE_ON, Decision, Kind
from crewline.runner.errors import UserError
from crewline.runner.integrations.signals import Failed, Quota
from crewline.runner.logins import Account
from crewline.runner.pool import backlog, exposure, roster
from crewline.runner.pool.parts import Parts
from crewline.runner.pool.records import Member, Run, Wanted, Work
from crewline.runner.settings import NO_BUDGETS, RunnerSettings
from crewline.runner.spending import meter, resets
from crewline.runner.storage import Reader, Row, Schema, Transaction
from crewline.runner.values import Cause

SCHEMA = Schema(
    "parking",
    [
        """
        CREATE TABLE parked (
            agent TEXT PRIMARY KEY REFERENCES agents,
            cause TEXT NOT NULL,
            reason TEXT NOT NULL DEFAULT '',
            decision INTEGER,
            budget TEXT,        -- `Overrun.key`
            resets_at REAL,     -- as the notice gave it
            retry_at REAL,
            tries INTEGER NOT NULL DEFAULT 0
        ) WITHOUT ROWID;
        """
    ],
)

TRY_NOW = "Try again now"

_LONGEST_NAP = 30
"""Timers stand still while the machine sleeps, so the wall clock is read this often."""
_LONGEST_RETRY = 3600
_SAME_RESET = 3600
_SCOPES = {"task": "This task's", "thread": "This thread's", "day": "Today's"}


class Parking:
    def __init__(self, parts: Parts, agent: str) -> None:
        self._parts = parts
        self._agent = agent
        self._inbox = Inbox(parts.journal)
        self._over_since: float | None = None

    async def at_limit(self, tx: Transaction, end: Failed) -> None:
        member, now = await roster.member(tx, self._agent), time.time()
        # Left running, the CLI would take the work up again at the reset, unseen.
        await roster.stand_down(tx, self._agent, Wanted.ON_DEMAND)
        await roster.retire_run(tx, self._agent)
        if not await backlog.next_work(tx, self._agent):
            return
        reset = await meter.quota_reset(tx, member.integration) or resets.reset_in(end.detail, now)
        if reset:  # The account stays at its limit even if this agent is replaced.
            await meter.note_quota(tx, member.integration, Quota(1, reset))
        told = await self._ongoing(tx, Cause.USAGE_LIMIT)
        tries = told["tries"] if told else 0
        pause = min(self._parts.patience.limit * 2 ** min(tries, 20), _LONGEST_RETRY)
        when = f"It resets on {resets.in_words(reset)}, and the work goes on then." if reset else ""
        if not told or (reset and reset > (told["resets_at"] or 0) + _SAME_RESET):
            text = (
                f"`{member.integration}` has reached its usage limit. "
                + (when or "It gives no reset time, so Crewline tries again at growing intervals.")
                + _quoted(end.detail)
            )
            options = [*await self._offers(tx, member), TRY_NOW]
            await self._ask(tx, Cause.USAGE_LIMIT, "limit", text, options, resets_at=reset)
        # A reset that is said to be near, again and again, must not make the tries rapid.
        retry_at = max(reset or 0, now + pause) if told else reset or now + pause
        reason = f"usage limit: {'resets' if reset else 'next try'} {resets.in_words(retry_at)}"
        await tx.run(
            "UPDATE parked SET reason = ?, retry_at = ?, tries = ? WHERE agent = ?",
            (reason, retry_at, tries + 1, self._agent),
        )
        await self._hold(tx, Cause.USAGE_LIMIT, f"{end.detail}\n{when}".strip())

    async def logged_out(self, tx: Transaction, detail: str, remedy: str) -> None:
        member = await roster.member(tx, self._agent)
        is_new = not await self._ongoing(tx, Cause.LOGIN)
        has_work = await backlog.next_work(tx, self._agent)
        offers = await self._offers(tx, member) if is_new and has_work else []
        if offers:
            text = (
                f"`{member.integration}` is not logged in. Run `{remedy}` on the machine that runs"
                f" Crewline, and the work goes on.{_quoted(detail)}"
            )
            await self._ask(tx, Cause.LOGIN, "limit", text, offers)
        await self._hold(tx, Cause.LOGIN, detail)

    async def stops_for_budget(self, member: Member, run: Run | None, work: Work | None) -> bool:
        if member.halted or not (over := await self._overrun(member, work)):
            self._over_since = None
            return False
        if run and run.busy and self._may_be_ending(run):
            return False
        whose = f"{_SCOPES[over.scope]} budget"
        text = f"{whose} is used up, so the work has stopped.\n\nThe budget is {over.budget}, and"
        text += f" {over.spent} went so far. Going on allows as much as the budget again."
        async with self._parts.db.write() as tx:
            if await backlog.next_work(tx, self._agent) != work:
                return True
            told = await self._ongoing(tx, Cause.BUDGET)
            if not (told and told["budget"] == over.key):
                await self._ask(tx, Cause.BUDGET, "budget", text, [], budget=over.key)
                reason = f"{whose.lower()} is used up"
                await tx.run("UPDATE parked SET reason = ? WHERE agent = ?", (reason, self._agent))
            await self._hold(tx, Cause.BUDGET, f"The budget is {over.budget}.")
        return True

    async def next_look(self, member: Member, work: Work | None) -> float | None:
        """For an agent with no run. Lets it go if it is time. None if no clock can do that."""
        db, now = self._parts.db, time.time()
        if not (row := await _row(db, self._agent)):
            return None
        if work is None:
            async with db.write() as tx:
                if not await backlog.next_work(tx, self._agent):
                    await self.end(tx, "No work is waiting any more.")
                    await roster.release_hold(tx, self._agent, Cause.USAGE_LIMIT, Cause.BUDGET)
            return now
        if member.hold is Cause.BUDGET:
            over = await self._overrun(member, work)
            due = inf if over and over.key == row["budget"] else now
        elif member.hold is Cause.USAGE_LIMIT:
            due = row["retry_at"]
        else:
            return None
        if due <= now:
            async with db.write() as tx:
                await roster.release_hold(tx, self._agent, member.hold)
                if member.hold is Cause.BUDGET:
                    await self.end(tx, "The budget has room again.")
        return min(due, now + _LONGEST_NAP)

    async def reason(self) -> str:
        row = await _row(self._parts.db, self._agent)
        return str(row["reason"]) if row else "on hold"

    async def model_answered(self, tx: Transaction) -> None:
        if await _row(tx, self._agent):
            member = await roster.member(tx, self._agent)
            if not member.hold:
                await meter.forget_quota(tx, member.integration, at_least=1)
                await self.end(tx, "The work has gone on.")

    async def end(self, tx: Transaction, why: str) -> None:
        gone = await tx.all("DELETE FROM parked WHERE agent = ? RETURNING decision", (self._agent,))
        for [decision] in gone:
            await self._inbox.settle(tx, decision, "withdrawn", reply=why)

    def _may_be_ending(self, run: Run) -> bool:
        """A last call's figures come before its answer, which is paid for and must not be lost."""
        patience, now = self._parts.patience, time.monotonic()
        self._over_since = self._over_since or now
        return now - self._over_since < (patience.closing if run.closing else patience.transcript)

    async def _ongoing(self, tx: Transaction, cause: Cause) -> Row | None:
        row = await _row(tx, self._agent)
        return row if row and row["cause"] == cause else None

    async def _ask(
        self,
        tx: Transaction,
        cause: Cause,
        kind: Kind,
        text: str,
        options: list[str],
        *,
        resets_at: float | None = None,
        budget: str | None = None,
    ) -> None:
        await self.end(tx, "A newer notice came.")
        decision = await self._inbox.leave(tx, self._agent, kind, text, options)
        await tx.run(
            "INSERT INTO parked (agent, cause, decision, resets_at, budget) VALUES (?, ?, ?, ?, ?)",
            (self._agent, cause, decision.number, resets_at, budget),
        )

    async def _hold(self, tx: Transaction, cause: Cause, detail: str) -> None:
        await roster.hold(tx, self._agent, cause)
        # The decision is the notice of all that was there when it was made.
        asked = await tx.one(
            "SELECT created_at FROM parked p JOIN decisions ON number = decision"
            " WHERE p.agent = ? AND cause = ?",
            (self._agent, cause),
        )
        await self._parts.ledger.hold(tx, self._agent, cause, detail, asked[0] if asked else 0)

    async def _overrun(self, member: Member, work: Work | None) -> meter.Overrun | None:
        db, budgets = self._parts.db, self._parts.settings.budgets
        if work is None or budgets == NO_BUDGETS:
            return None
        task = work.task or await meter.task_under_way(db, member.group)
        return await meter.overrun(db, budgets, member.group, task)

    async def _offers(self, tx: Transaction, member: Member) -> list[str]:
        """The integrations that could take over now. Only a lead can be replaced."""
        lead, *_ = await roster.addresses(tx, member.group)
        if lead["id"] != member.id:
            return []
        settings, places = self._parts.settings, self._parts.launcher.places
        accounts = [Account.of(settings, places, name) for name in settings.on_offer()]
        record = self._parts.launcher.worksites.workspaces.record(member.group)
        return [
            CONTINUE_ON + each.integration
            for each in accounts
            if each.integration != member.integration
            and each.kind.has_hooks
            and each.program()
            and _can_take_over(settings, each, member, untrusted=record.untrusted)
            and not await is_limited(tx, each.integration)
        ]


def is_about_the_day(decision: Decision) -> bool:
    """By what the person was told."""
    return decision.kind == "budget" and decision.text.startswith(f"{_SCOPES['day']} budget")


async def is_limited(db: Reader, integration: str) -> bool:
    held = await db.one(
        "SELECT 1 FROM parked JOIN agents a ON a.id = agent"
        " WHERE integration = ? AND hold = 'usage_limit'",
        (integration,),
    )
    return bool(held or await meter.quota_reset(db, integration))


async def stop_clock(tx: Transaction, agent: str, work: Work) -> None:
    """Call it before the run's end of turn is stored, while that still has the deadline."""
    run = (await roster.live_runs(tx, agent)).get(agent)
    if run and (left := run.time_left(time.time())) is not None:
        await tx.run("UPDATE tasks SET spent = time_limit - ? WHERE id = ?", (left, work.task))


async def _row(db: Reader, agent: str) -> Row | None:
    return await db.one("SELECT * FROM parked WHERE agent = ?", (agent,))


def _can_take_over(
    settings: RunnerSettings, account: Account, lead: Member, *, untrusted: bool
) -> bool:
    try:
        runs_it = untrusted and lead.assignment(settings).role.policy.workspace != "read"
        return account.logged_in() and not (
            runs_it and exposure.would_be_refused(settings, account)
        )
    except UserError:
        return False  # A broken profile of another integration must not cost this task.


def _quoted(detail: str) -> str:
    return f"\n\n> {' '.join(detail[:500].split())}" if detail.strip() else ""
