"""Memory on a runner, which stores none of it."""

import asyncio
import logging
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from crewline.runner.commands import Command
from crewline.runner.errors import UserError
from crewline.runner.events import NotesReceived, TaskRecounted
from crewline.runner.memory import records
from crewline.runner.memory.evidence import without_secrets
from crewline.runner.memory.values import Circumstances, Recount, Want
from crewline.runner.storage import Transaction

if TYPE_CHECKING:
    from crewline.runner.cluster.uplink import Uplink

log = logging.getLogger(__name__)

NOTES_SECONDS = 10
"""The longest that a paste waits for a hub which seems to be there."""


@dataclass(frozen=True)
class GetNotes(Command[str | None]):
    want: Want


@dataclass(frozen=True)
class GetCircumstances(Command[Circumstances]):
    task: int


@dataclass(frozen=True)
class GetAgentsTask(Command[Circumstances | None]):
    group: str
    agent: str


@dataclass(frozen=True)
class GetRecount(Command[Recount]):
    task: int


class Borrower:
    """The `Keeper` of a joined machine. It also answers the hub's questions about tasks."""

    def __init__(self, uplink: "Uplink") -> None:
        self._uplink = uplink
        self._db = uplink.parts.db
        self._journal = uplink.parts.journal
        self._on_record: set[int] = set()
        """The tasks whose last paste the hub has recorded, and awaits the receipt of."""

    async def notes(self, want: Want) -> str:
        task = want.circumstances.task
        self._on_record.discard(task)
        try:
            async with asyncio.timeout(NOTES_SECONDS):
                with self._uplink.relay.precedence.urgent():
                    notes = await self._uplink.link.call(GetNotes(want))
        except (UserError, TimeoutError) as error:
            log.info("Task %d goes without notes. %s", task, str(error) or "The hub is slow.")
            return ""
        if notes is not None:
            self._on_record.add(task)
        return notes or ""

    async def received(self, tx: Transaction, group: str, task: int, session: str) -> None:
        if task in self._on_record:
            await self._journal.append(tx, NotesReceived(group, task, session))
            tx.on_commit(lambda: self._on_record.discard(task))

    async def ended(self, tx: Transaction, recount: Recount) -> None:
        self._on_record.discard(recount.circumstances.task)
        await self._journal.append(
            tx, TaskRecounted(recount.circumstances.top, self._masked(recount))
        )

    async def get_circumstances(self, command: GetCircumstances) -> Circumstances:
        return await records.circumstances(self._db, command.task)

    async def get_agents_task(self, command: GetAgentsTask) -> Circumstances | None:
        task = await records.task_of(self._db, command.group, command.agent)
        return await records.circumstances(self._db, task) if task else None

    async def get_recount(self, command: GetRecount) -> Recount:
        return self._masked(await records.recount(self._db, command.task))

    def _masked(self, recount: Recount) -> Recount:
        """The hub does not know this machine's credentials, so it cannot do that."""
        held = self._uplink.local.secrets()
        request, result = (
            without_secrets(each, held) for each in (recount.request, recount.result)
        )
        return replace(recount, request=request, result=result)
