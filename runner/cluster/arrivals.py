"""The hub's side of the relay: a runner's events join the hub's own journal."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Container, Mapping, Sequence
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from crewline.runner import journal
from crewline.runner.cluster import remote_tasks
from crewline.runner.cluster.directory import Misplaced, Placement
from crewline.runner.cluster.moving import depot
from crewline.runner.cluster.nested import records_in
from crewline.runner.cluster.replica import Replica
from crewline.runner.cluster.reports import MOST_EVENTS, Entry, Report, View
from crewline.runner.cluster.vetting import Vetting
from crewline.runner.decisions.values import Decision
from crewline.runner.errors import TooLarge, UserError
from crewline.runner.events import (
    FOR_THE_HUB,
    DecisionOpened,
    DecisionSettled,
    Event,
    GroupMoved,
    RunnerChanged,
)
from crewline.runner.jobs.values import Job
from crewline.runner.pool.parts import Parts
from crewline.runner.storage import Transaction
from crewline.runner.values import Task

log = logging.getLogger(__name__)

Taker = Callable[[Transaction, str, Any], Awaitable[None]]
"""It is given the runner's name and the event, and may refuse that with a `UserError`."""


class Arrivals:
    def __init__(
        self,
        vetting: Vetting,
        replica: Replica,
        parts: Parts,
        on_profile: Callable[[], object],
        takers: Mapping[type[Event], Sequence[Taker]],
        written_off: Container[int],
    ) -> None:
        self._vetting = vetting
        self._member = vetting.member
        self._directory = vetting.directory
        self._replica = replica
        self._parts = parts
        self._on_profile = on_profile
        self._takers = takers
        self._written_off = written_off
        self._one_at_a_time = asyncio.Lock()

    async def report(self, command: Report) -> int:
        if (
            max(map(len, (command.events, command.views, command.removed, command.luggage)))
            > MOST_EVENTS
        ):
            raise TooLarge(f"A report takes up to {MOST_EVENTS} events, and as many views.")
        # It goes through even if the link fails meanwhile, or the next could repeat its events.
        return await asyncio.shield(self._take_in_turn(command))

    async def _take_in_turn(self, report: Report) -> int:
        async with self._one_at_a_time:
            if report.after < 0:
                await self._greeted(min(report.through, 2**62))
            elif self._member.cursor == report.after <= report.through < 2**62:
                await self._parts.db.write_together(lambda tx: self._take(tx, report))
            return self._member.cursor

    async def _greeted(self, last: int) -> None:
        """A hub that was restored from a backup has most likely published what came after that."""
        db, number = self._parts.db, self._member.number
        if await db.one(
            "SELECT 1 FROM runners WHERE number = ? AND told_through IS NULL", (number,)
        ):
            async with db.write() as tx:
                await tx.run("UPDATE runners SET told_through = ? WHERE number = ?", (last, number))

    async def _take(self, tx: Transaction, report: Report) -> None:
        """What is refused is left out, as the runner could never get past it otherwise."""
        name, vetting, refusals = self._member.name, replace(self._vetting, db=tx), set[str]()

        async def passes(value: object) -> bool:
            try:
                await vetting.check(value, takes_keys=isinstance(value, Event))
            except Misplaced as error:
                refusals.add(str(error))
                return False
            return True

        registered: set[str] = set()
        for view in report.views:
            if await passes(view) and await self._has_place(tx, view, registered):
                await self._replica.put(tx, name, view)
        for group in filter(vetting.is_placed, report.removed):
            await self._replica.drop(tx, group)
        events = {
            entry.number: event
            for entry in report.events
            if (event := self._decoded(entry))
            and await passes(event)
            and self._is_about_its_own(event, registered)
        }
        await self._append(tx, events, report.through)
        for change in report.luggage:
            if vetting.is_placed(change.group):
                await depot.store(tx, change)
        if (asked := report.service_decisions) is not None and await passes(asked):
            await self._replica.put_service_decisions(tx, name, asked)
        if report.profile:
            await self._directory.describe(tx, name, report.profile)
            tx.on_commit(self._on_profile)
        if refusals:
            log.warning("%s That was left out.", min(refusals))

    async def _has_place(self, tx: Transaction, view: View, registered: set[str]) -> bool:
        """A subtask's group is made on the runner, and gets its place here."""
        group, is_placed = view.group, self._vetting.is_placed
        if is_placed(group.id):
            return True
        if group.parent is None or not (is_placed(group.parent) or group.parent in registered):
            return False
        await self._directory.place(tx, group.id, Placement(self._member.name, parent=group.parent))
        registered.add(group.id)
        return True

    def _is_about_its_own(self, event: Event, registered: set[str]) -> bool:
        task = getattr(event, "task", None)
        if isinstance(event, GroupMoved | RunnerChanged) or (
            isinstance(task, Task) and task.id in self._written_off
        ):
            return False
        if not event.group:  # Only that one of its services wants a host.
            return isinstance(event, DecisionOpened | DecisionSettled)
        return self._vetting.is_placed(event.group) or event.group in registered

    def _decoded(self, entry: Entry) -> Event | None:
        try:
            return journal.codec(entry.kind).validate_json(entry.data)
        except (KeyError, ValidationError):
            log.warning("%s sent an event that the hub cannot read.", self._member.name)
            return None

    async def _append(self, tx: Transaction, events: dict[int, Event], through: int) -> None:
        member, last_id = self._member, self._member.last_id
        for record in records_in(list(events.values())):
            if isinstance(record, Task):
                await remote_tasks.put(tx, record)
            if isinstance(record, Task | Job | Decision):
                last_id = max(last_id, record.number if isinstance(record, Decision) else record.id)
        [[told]] = await tx.all("SELECT told_through FROM runners WHERE name = ?", (member.name,))
        untold = (event for number, event in events.items() if number > (told or 0))
        if news := [event for event in untold if not isinstance(event, FOR_THE_HUB)]:
            await self._parts.journal.append(tx, *news)
        for event in events.values():
            for take in self._takers.get(type(event), ()):
                try:
                    await take(tx, member.name, event)
                except UserError as error:
                    log.warning("%s That was left out.", error)
        await tx.run(
            "UPDATE runners SET cursor = ?, last_id = ? WHERE number = ?",
            (through, last_id, member.number),
        )
        tx.on_commit(lambda: vars(member).update(cursor=through, last_id=last_id))
