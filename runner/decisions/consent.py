"""Decisions that a plugin puts to a person. It hears of the outcome as `DecisionSettled`."""

from dataclasses import dataclass

from crewline.runner.decisions.commands import AskConsent, WithdrawConsent
from crewline.runner.decisions.inbox import Inbox
from crewline.runner.decisions.values import Decision
from crewline.runner.messages.envelope import check_text
from crewline.runner.pool import roster
from crewline.runner.pool.parts import Parts


@dataclass(frozen=True)
class ConsentCommands:
    parts: Parts

    async def ask_consent(self, command: AskConsent) -> Decision:
        check_text(command.text)
        async with self.parts.db.write() as tx:
            lead, *_ = await roster.addresses(tx, command.group)
            return await Inbox(self.parts.journal).leave(
                tx, lead["id"], "consent", command.text, task_key=command.task_key
            )

    async def withdraw_consent(self, command: WithdrawConsent) -> None:
        async with self.parts.db.write() as tx:
            inbox = Inbox(self.parts.journal)
            await inbox.settle(tx, command.number, "withdrawn", reply=command.why)
