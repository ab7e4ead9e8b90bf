"""A machine's part in letting a group go. Hub and runners do it alike."""

import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from crewline.runner.cluster.moving.messages import Evict, HoldBack, Seal
from crewline.runner.decisions.inbox import Inbox, end_standing_leave, open_decisions
from crewline.runner.errors import UserError
from crewline.runner.jobs.commands import StopJob
from crewline.runner.messages.deliveries import OPEN
from crewline.runner.pool import families, roster
from crewline.runner.pool.records import Wanted, Work
from crewline.runner.service import LocalRunner
from crewline.runner.storage import Transaction

MOVED = "The group has moved to another machine."

_IN_HAND = """
    SELECT id FROM tasks WHERE group_id = ? AND ended_at IS NULL AND started_at NOT NULL
"""
_RUNNING_JOBS = (
    "SELECT id FROM jobs INDEXED BY running_jobs WHERE ended_at IS NULL AND group_id = ?"
)
# No event tells of these, as the tasks go on elsewhere. Keys are freed, since it may come back.
_CLOSING = (
    "UPDATE subtasks SET owed = 0, cleared = 1"
    " WHERE id IN (SELECT id FROM tasks WHERE group_id = :group)",
    "DELETE FROM task_merges"
    " WHERE task IN (SELECT id FROM tasks WHERE group_id = :group AND ended_at IS NULL)",
    "UPDATE tasks SET state = 'cancelled', cause = NULL, result = :why, ended_at = :now, key = NULL"
    " WHERE group_id = :group AND ended_at IS NULL",
    f"UPDATE deliveries SET state = 'cancelled', detail = :why WHERE ({OPEN} OR state = 'held')"
    " AND message IN (SELECT id FROM messages WHERE group_id = :group)",
    "UPDATE jobs SET owed = 0 WHERE group_id = :group",
    "DELETE FROM parked WHERE agent IN (SELECT id FROM agents WHERE group_id = :group)",
)
# Its past and its usage have gone along, and must not count twice if it comes back.
_REMOVING = (
    "UPDATE agents SET removed = 1, position = position + 1, made_by = NULL, input = 0, output = 0,"
    " cache_read = 0, cache_write = 0, cost = NULL WHERE group_id = :group",
    "UPDATE groups SET removed = 1 WHERE id = :group",
    "REPLACE INTO endings VALUES (:group, :now, 0)",  # So that its clone is freed in time.
)


class Leaving:
    def __init__(self, local: LocalRunner, report: Callable[[list[str]], Awaitable[None]]) -> None:
        """`report` returns once the hub has heard all that there is about those groups."""
        self._local = local
        self._parts = local.parts
        self._drivers = local.drivers
        self._report = report
        self._held: dict[str, set[int]] = {}
        """For each group, the tasks that may still go on."""
        self._sealed: set[str] = set()
        local.parts.is_held_back = self._is_held_back

    def let_go_on(self) -> None:
        """Without its hub, a machine goes on with all that it has."""
        if self._held or self._sealed:
            self._held, self._sealed = {}, set()
            self._drivers.wake_waiting()

    async def hold_back(self, command: HoldBack) -> None:
        db = self._parts.db
        held = {name: {id for [id] in await db.all(_IN_HAND, (name,))} for name in command.groups}
        if (held, set()) != (self._held, self._sealed):
            self.let_go_on()
            self._held = held

    async def seal(self, command: Seal) -> bool:
        db = self._parts.db
        family = [row["id"] for row in await families.groups(db, command.group)]
        agents = [
            row["id"] for row in await families.agents(db, command.group) if not row["removed"]
        ]
        for group in family:
            with suppress(UserError):  # Once it has left, the hub may tell this machine no more.
                await self._parts.snapshots.learn_of_pushes(group)
        if not await self._is_at_rest(family, agents):
            return False
        self._sealed |= set(family)
        await self._drivers.settle(agents)  # One may have been about to paste.
        if not await self._is_at_rest(family, agents):
            return False
        await self._report(family)
        return True

    async def evict(self, command: Evict) -> None:
        db = self._parts.db
        async with db.write() as tx:
            await self.close(tx, command.group)
        family = [row["id"] for row in await families.groups(db, command.group)]
        for group in family:
            for [job] in await db.all(_RUNNING_JOBS, (group,)):
                with suppress(UserError):
                    await self._local.execute(StopJob(job, await self._agent_of(job)))
        agents = await families.agents(db, command.group)
        await self._drivers.settle(row["id"] for row in agents if row["running"])
        self._sealed -= set(family)
        self._held.pop(command.group, None)
        await self._report(family)

    async def close(self, tx: Transaction, group: str) -> None:
        inbox, values = Inbox(self._parts.journal), {"why": MOVED, "now": time.time()}
        for decision in await open_decisions(tx, group):
            await inbox.settle(tx, decision.number, "withdrawn", reply=MOVED)
        for row in await families.agents(tx, group):
            if not row["removed"] or row["running"]:
                await roster.want(tx, row["id"], Wanted.STOPPED)
                self._drivers.reconsider_on_commit(tx, row["id"])
        for row in await families.groups(tx, group):
            await end_standing_leave(tx, row["id"])
            # The hub's settings take a standing group away.
            stays = row["declared"] or row["removed"]
            for statement in _CLOSING if stays else (*_CLOSING, *_REMOVING):
                await tx.run(statement, values | {"group": row["id"]})

    async def _agent_of(self, job: int) -> str:
        """A job that its own agent stops owes it no outcome."""
        [[agent]] = await self._parts.db.all("SELECT agent FROM jobs WHERE id = ?", (job,))
        return str(agent)

    async def _is_at_rest(self, family: list[str], agents: list[str]) -> bool:
        db = self._parts.db
        for group in family:
            if await db.one(_IN_HAND, (group,)) or await db.one(_RUNNING_JOBS, (group,)):
                return False
        return not (await open_decisions(db, family[0]) or self._drivers.at_work(agents))

    def _is_held_back(self, work: Work) -> bool:
        if work.group in self._sealed:
            return True
        return bool(work.task and work.group in self._held) and (
            work.task not in self._held[work.group]
        )
