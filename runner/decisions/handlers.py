"""The commands on decisions."""

from dataclasses import dataclass, replace

from crewline.runner.commands import SubmitTask
from crewline.runner.decisions import inbox
from crewline.runner.decisions.commands import Allow, Answer, AskQuestion, Deny, ListDecisions
from crewline.runner.decisions.requests import MOST_OPTIONS
from crewline.runner.decisions.values import Decision, State
from crewline.runner.errors import NotFound, UserError
from crewline.runner.messages import timeline
from crewline.runner.messages.envelope import check_text
from crewline.runner.messages.values import Delivery
from crewline.runner.network import handlers as hosts
from crewline.runner.pool import backlog, roster
from crewline.runner.pool.drivers import Drivers
from crewline.runner.pool.parts import Parts
from crewline.runner.pool.records import Wanted
from crewline.runner.skills import skill_text
from crewline.runner.spending import choices
from crewline.runner.storage import Reader, Row, Transaction, is_row_id
from crewline.runner.tasks.admission import assignment_of
from crewline.runner.tasks.ledger import like_the_asker

_NOUNS = {"network": "request for hosts"}


@dataclass(frozen=True)
class DecisionCommands:
    parts: Parts
    drivers: Drivers

    async def list_decisions(self, command: ListDecisions) -> tuple[Decision, ...]:
        if command.group is not None:
            await roster.group_row(self.parts.db, command.group)
        return await inbox.open_decisions(self.parts.db, command.group)

    async def allow(self, command: Allow) -> Decision:
        asked = inbox.decision_from(await _find(self.parts.db, command.number))
        if (kind := asked.kind) == "network":
            return await self._settle(command, "allowed", command.scope_among(asked.options))
        if command.everywhere:
            raise UserError("Only a host can be allowed everywhere.")
        if kind in ("question", "limit"):
            raise UserError(f"Decision {command.number} is a question, so it needs an answer.")
        if kind != "permission" and command.always:
            raise UserError("Only a permission can be allowed always, or a host.")
        return await self._settle(command, "allowed", always=command.always)

    async def deny(self, command: Deny) -> Decision:
        if why := command.why.strip():
            check_text(why)
        return await self._settle(command, "denied", why)

    async def answer(self, command: Answer) -> Decision:
        check_text(command.text)
        asked = inbox.decision_from(await _find(self.parts.db, command.number))
        if (kind := asked.kind) == "limit":
            return await self._settle(
                command, "answered", choices.option_meant(asked, command.text)
            )
        if kind != "question":
            raise UserError(
                f"Decision {command.number} is a {_NOUNS.get(kind, kind)}: allow or deny it."
            )
        return await self._settle(command, "answered", command.text.strip())

    async def ask_question(self, command: AskQuestion) -> Decision:
        for text in (command.question, *command.options):
            check_text(text)
        if len(command.options) > MOST_OPTIONS:
            raise UserError(f"A question takes up to {MOST_OPTIONS} options.")
        await self.drivers.catch_up(command.agent)
        async with self.parts.db.write() as tx:
            return await inbox.Inbox(self.parts.journal).leave(
                tx, command.agent, "question", command.question, command.options
            )

    async def _settle(
        self, command: Allow | Deny | Answer, state: State, reply: str = "", *, always: bool = False
    ) -> Decision:
        number, key = command.number, command.key
        row = await _find(self.parts.db, number)
        if row["state"] == "open" and (row["ticket"] or row["kind"] in ("limit", "budget")):
            # The terminal may have been first, or a parked run may not have ended yet.
            await self.drivers.settle([row["agent"]])
        async with self.parts.db.write() as tx:
            row = await _find(tx, number)
            if row["state"] != "open":
                if key is not None and key == row["key"]:
                    return inbox.decision_from(row)
                by = f" by {row['settled_by']}" if row["settled_by"] else ""
                raise UserError(f"Decision {number} was already {row['state']}{by}.")
            await inbox.Inbox(self.parts.journal).settle(
                tx, number, state, command.by, reply, always=always, key=key
            )
            decision = inbox.decision_from(await _find(tx, number))
            if decision.kind in ("limit", "budget"):
                await choices.carry_out(tx, self.parts, self.drivers, decision)
            elif decision.kind == "network":
                if await hosts.carry_out(tx, self.parts.launcher.guard.grants, decision):
                    await self._tell_of_hosts(tx, decision, command.by)
            elif row["ticket"] is None and decision.kind != "consent":
                await self._tell(tx, decision, command.by)
            if decision.group:
                self.drivers.wake_on_commit(tx, [decision.agent])
        return decision

    async def _tell_of_hosts(self, tx: Transaction, decision: Decision, by: str) -> None:
        """Within the task that wanted them, or as a new one if it ended without them."""
        last = await tx.one(
            "SELECT state, started_at, ended_at FROM tasks WHERE agent = ?"
            " AND started_at IS NOT NULL ORDER BY started_at DESC LIMIT 1",
            (decision.agent,),
        )
        if last is None:
            return
        if decision.state == "allowed":
            decision = replace(decision, reply="")
        if last["ended_at"] is None:
            draft = timeline.Draft(decision.group, by, self._outcome_text(decision))
            kept = self.parts.settings.limits.kept_messages
            await timeline.post(tx, draft, [decision.agent], Delivery.QUEUED, kept)
        elif (
            last["state"] == "done"
            and last["started_at"] <= decision.created_at <= last["ended_at"]
        ):
            await self._tell(tx, decision, by)

    def _outcome_text(self, decision: Decision) -> str:
        skill = f"{decision.kind}-{decision.state}"
        lead_in = skill_text(skill, self.parts.launcher.places.texts).strip()
        # The session may have been lost since, so it is told again what it had written.
        quoted = "\n".join(f"> {line}" for line in decision.text.splitlines())
        return "\n\n".join(filter(None, (lead_in, quoted, decision.reply)))

    async def _tell(self, tx: Transaction, decision: Decision, by: str) -> None:
        """The outcome is the next task of an agent that did not wait for it."""
        if decision.state == "denied" and not decision.reply:
            await self.parts.ledger.forgo_sequel(tx, decision.group)
            return
        settings, group, agent = self.parts.settings, decision.group, decision.agent
        planning = decision.kind == "plan" or await backlog.is_planning(tx, agent)
        approved = (decision.kind, decision.state) == ("plan", "allowed")
        revise, text = planning and not approved, self._outcome_text(decision)
        doing = "Revise the plan" if decision.kind == "plan" else "Go on with your answer"
        # Not the reply: it may have been given in private, and a summary is shown to anyone.
        summary = "Carry out the plan" if approved else doing
        task = SubmitTask(group, text, by, summary, decision.next_task, plan=revise)
        if (await roster.member(tx, agent)).wanted is Wanted.GIVEN_UP:
            await roster.want(tx, agent, Wanted.ON_DEMAND)
        draft, kept = timeline.Draft(group, by, text), settings.limits.kept_messages
        posted = await timeline.post(tx, draft, [agent], Delivery.QUEUED, kept)
        row = roster.pick(await roster.addresses(tx, group), agent)
        usual = assignment_of(settings, group, row)
        task, assignment = await like_the_asker(tx, task, usual, decision)
        await self.parts.ledger.admit(tx, task, posted.id, agent, assignment, is_final=True)


async def _find(db: Reader, number: int) -> Row:
    row = is_row_id(number) and await db.one(
        "SELECT d.* FROM decisions d LEFT JOIN agents a ON a.id = agent"
        " WHERE number = ? AND removed IS NOT 1",
        (number,),
    )
    if not row:
        raise NotFound(f"There is no decision {number}.")
    return row
