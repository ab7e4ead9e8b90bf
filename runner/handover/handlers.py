"""The command that hands work over, and tells the recipient where it is."""

from dataclasses import dataclass

from crewline.runner.errors import TooLarge, UserError
from crewline.runner.handover.commands import HandOver
from crewline.runner.handover.transfer import Transfer
from crewline.runner.messages.commands import SendMessage
from crewline.runner.messages.envelope import check_text
from crewline.runner.messages.handlers import MessageCommands
from crewline.runner.messages.values import Intent, Sent
from crewline.runner.pool import roster
from crewline.runner.pool.parts import Parts
from crewline.runner.pool.sites import site_of

MAX_NOTE_CHARACTERS = 20_000


@dataclass(frozen=True)
class HandOverCommands:
    parts: Parts
    messages: MessageCommands

    async def hand_over(self, command: HandOver) -> Sent:
        if command.sender is None:
            raise UserError("Only an agent has a workspace to hand something over from.")
        if bool(command.branch) == bool(command.file):
            raise UserError("Give either `branch` or `file`.")
        if len(command.note) > MAX_NOTE_CHARACTERS:
            raise TooLarge(f"The note takes up to {MAX_NOTE_CHARACTERS:,} characters.")
        check_text(f"{command.branch}{command.file}{command.note}")
        db, worksites = self.parts.db, self.parts.launcher.worksites
        sender = await roster.find(db, command.sender, command.group)
        recipient = await roster.find(db, command.to, command.group)
        if recipient == sender:
            raise UserError("You cannot hand something over to yourself.")
        source, target = await site_of(self.parts, sender), await site_of(self.parts, recipient)
        transfer = Transfer(worksites.sandbox, worksites.private, sender, source, target)
        if command.branch:
            name, commit = await transfer.branch(command.branch)
            where = f"I handed you a branch. You have it as `{name}`, at {commit[:12]}."
        else:
            where = f"I handed you a file. It is at `{await transfer.file(command.file or '')}`."
        text = f"{where}\n\n{command.note}".strip()
        intent: Intent = "request" if command.note.strip() else "inform"
        message = SendMessage(command.group, text, (recipient,), intent, sender=sender)
        return await self.messages.send(message)
