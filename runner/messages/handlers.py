"""The commands on messages."""

import json
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass

from crewline.runner.commands import PERSON
from crewline.runner.errors import UserError
from crewline.runner.events import GroupChanged, GroupPaused, MessagesCleared, MessageSent
from crewline.runner.messages import deliveries, timeline
from crewline.runner.messages.commands import (
    ClearMessages,
    GetMessage,
    ListMessages,
    ResendMessage,
    SendMessage,
)
from crewline.runner.messages.envelope import check_text, one_line
from crewline.runner.messages.timeline import Draft
from crewline.runner.messages.values import Delivery, Message, Sent
from crewline.runner.pool import roster
from crewline.runner.pool.drivers import Drivers
from crewline.runner.pool.parts import Parts
from crewline.runner.storage import Row, Transaction

MAX_PAGE = 200
FIRST_ANSWERS = 2
"""The hops of a request and its answer, of which any number may wait."""
MOST_UNREAD_ANSWERS = 50
_LABEL = re.compile(r"[A-Za-z0-9_.:/@+=-]{1,128}")


@dataclass(frozen=True)
class MessageCommands:
    parts: Parts
    drivers: Drivers

    async def send(self, command: SendMessage) -> Sent:
        _check(command)
        return await self.parts.db.write_together(lambda tx: self._post(tx, command))

    async def list_messages(self, command: ListMessages) -> tuple[Message, ...]:
        if not 1 <= command.limit <= MAX_PAGE:
            raise UserError(f"A page holds from 1 to {MAX_PAGE} messages.")
        await roster.group_row(self.parts.db, command.group)
        before = sys.maxsize if command.before is None else _number(command.before)
        db, dead = self.parts.db, command.dead
        return tuple(await timeline.page(db, command.group, before, command.limit, dead=dead))

    async def get(self, command: GetMessage) -> Message:
        await roster.group_row(self.parts.db, command.group)
        return await timeline.get(self.parts.db, command.group, _number(command.number))

    async def resend(self, command: ResendMessage) -> Sent:
        group, number = command.group, _number(command.number)
        async with self.parts.db.write() as tx:
            await roster.group_row(tx, group)
            await timeline.get(tx, group, number)
            dead = await tx.all(
                "DELETE FROM deliveries WHERE state = 'dead' AND message = (SELECT id FROM messages"
                " WHERE group_id = ? AND number = ?) AND message NOT IN (SELECT message FROM tasks"
                " WHERE group_id = ? AND message NOT NULL) AND agent IN (SELECT id FROM agents"
                " WHERE group_id = ? AND NOT removed) RETURNING message, agent",
                (group, number, group, group),
            )
            if not dead:
                raise UserError(f"Message {number} is no dead letter that can be sent again.")
            agents = [row["agent"] for row in dead]
            await deliveries.enqueue(tx, dead[0]["message"], number, agents, Delivery.QUEUED)
            self.drivers.wake_on_commit(tx, agents)
            return _sent(await timeline.get(tx, group, number))

    async def clear(self, command: ClearMessages) -> int:
        async with self.parts.db.write() as tx:
            await roster.group_row(tx, command.group)
            await self.parts.journal.append(tx, MessagesCleared(command.group))
            return await timeline.drop(tx, command.group, through=sys.maxsize)

    async def _post(self, tx: Transaction, command: SendMessage) -> Sent:
        group, sender = command.group, command.sender or PERSON
        if command.key and (first := await timeline.with_key(tx, group, sender, command.key)):
            return await _repeated(tx, command, first)
        addresses = await _addresses(tx, command)
        recipients = _recipients(command, addresses)
        conversation = command.conversation
        if command.reply_to is not None:
            original = await timeline.get(tx, group, command.reply_to)
            conversation = conversation or original.conversation
        hops = next((row["hops"] + 1 for row in addresses if row["id"] == command.sender), 0)
        draft = Draft(
            *(group, sender, command.text, hops, command.intent, command.content_type),
            *(conversation, command.reply_to, command.key),
        )
        names = tuple(row["id"] for row in recipients)
        state = await self._admit(tx, draft, names, paused=addresses[0]["paused"])
        kept = self.parts.settings.limits.kept_messages
        posted = await timeline.post(tx, draft, names, state, kept)
        sent = MessageSent(group, posted.number, sender, names, one_line(command.text))
        await self.parts.journal.append(tx, sent)
        self.drivers.wake_on_commit(tx, names)
        outcomes = tuple(
            timeline.recipient(row["id"], state, None, row["wanted"]) for row in recipients
        )
        return Sent(group, posted.number, posted.conversation, outcomes)

    async def _admit(
        self, tx: Transaction, draft: Draft, recipients: Sequence[str], *, paused: bool
    ) -> Delivery:
        """Agents that go on answering each other are held until a person speaks."""
        if not draft.hops:
            if paused:
                await resume(tx, self.parts, self.drivers, draft.group)
            return Delivery.QUEUED
        limit = self.parts.settings.limits.hops
        endless = draft.hops > limit or await _piles_up(tx, draft, recipients)
        if endless and not paused:
            await tx.run("UPDATE groups SET paused = 1 WHERE id = ?", (draft.group,))
            paused_now = GroupPaused(draft.group, (draft.sender, *recipients), limit)
            await self.parts.journal.append(tx, paused_now)
        return Delivery.HELD if paused or endless else Delivery.QUEUED


async def _piles_up(tx: Transaction, draft: Draft, recipients: Sequence[str]) -> bool:
    """Where each message gets two answers, the chain takes a billion of them to reach 30 hops."""
    if draft.hops <= FIRST_ANSWERS:
        return False
    return bool(
        await tx.one(
            "SELECT 1 FROM deliveries JOIN messages m ON m.id = message"
            f" WHERE agent IN (SELECT value FROM json_each(?)) AND {deliveries.OPEN}"
            " AND sender = ? AND hops > ? GROUP BY agent HAVING count(*) >= ?",
            (json.dumps(recipients), draft.sender, FIRST_ANSWERS, MOST_UNREAD_ANSWERS),
        )
    )


async def resume(tx: Transaction, parts: Parts, drivers: Drivers, group: str) -> None:
    """Release a paused group's messages, as the start of a new chain."""
    if not await tx.one(
        "UPDATE groups SET paused = 0 WHERE id = ? AND paused RETURNING 1", (group,)
    ):
        return
    await tx.run("UPDATE messages SET hops = 1 WHERE group_id = ? AND hops > 1", (group,))
    await tx.run("UPDATE agents SET hops = 0 WHERE group_id = ?", (group,))
    released = await tx.all(
        "UPDATE deliveries SET state = 'queued' WHERE state = 'held'"
        " AND message IN (SELECT id FROM messages WHERE group_id = ?) RETURNING agent",
        (group,),
    )
    await parts.journal.append(tx, GroupChanged(group))
    drivers.wake_on_commit(tx, [row["agent"] for row in released])


def _check(command: SendMessage) -> None:
    check_text(command.text)
    for name, label in (("conversation", command.conversation), ("key", command.key)):
        if label is not None and not _LABEL.fullmatch(label):
            raise UserError(f"A {name} is 1 to 128 letters, digits and any of _ . : / @ + = -")
    if command.reply_to is not None:
        _number(command.reply_to)


def _number(number: int) -> int:
    if not 1 <= number <= sys.maxsize:
        raise UserError("Messages are numbered from 1.")
    return number


async def _repeated(tx: Transaction, command: SendMessage, first: Message) -> Sent:
    """A key that is used for something else must not pass for a delivery."""
    named = _recipients(command, await _addresses(tx, command)) if command.to is not None else []
    reached = {each.agent for each in first.recipients}
    if first.text != command.text or any(row["id"] not in reached for row in named):
        raise UserError(f"That key belongs to message {first.number}, which differs.")
    return _sent(first)


async def _addresses(tx: Transaction, command: SendMessage) -> list[Row]:
    if command.to is None:
        return await roster.addresses(tx, command.group)
    names = {*command.to, *([command.sender] if command.sender else [])}
    return await roster.addresses_for(tx, command.group, names)


def _recipients(command: SendMessage, addresses: Sequence[Row]) -> list[Row]:
    if command.sender:
        roster.pick(addresses, command.sender)
    if command.to is None:
        recipients = [row for row in addresses if row["id"] != command.sender]
    else:
        by_id = {row["id"]: row for row in addresses}
        named = (by_id.get(to) or roster.pick(addresses, to) for to in dict.fromkeys(command.to))
        recipients = list({row["id"]: row for row in named}.values())
    if any(row["id"] == command.sender for row in recipients):
        raise UserError("An agent cannot send a message to itself.")
    if not recipients:
        raise UserError("The message has nobody to go to.")
    return recipients


def _sent(message: Message) -> Sent:
    return Sent(message.group, message.number, message.conversation, message.recipients)
