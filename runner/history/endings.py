"""Groups whose work is over. Their agents stop, and later their clones are freed."""

import asyncio
import logging
import time
from contextlib import suppress
from typing import NoReturn

from crewline.runner.commands import StopGroup
from crewline.runner.decisions.inbox import end_standing_leave, open_decisions
from crewline.runner.errors import UserError
from crewline.runner.events import GroupChanged
from crewline.runner.history import snapshots
from crewline.runner.history.commands import EndGroup, ReopenGroup, ShelveGroup
from crewline.runner.pool import families, roster
from crewline.runner.pool.agent_commands import AgentCommands
from crewline.runner.pool.drivers import Drivers
from crewline.runner.pool.parts import Parts
from crewline.runner.pool.records import Wanted
from crewline.runner.storage import Schema, Transaction
from crewline.runner.tasks.ledger import task_from
from crewline.runner.values import Task, TaskState
from crewline.runner.waking import woken_or_after

log = logging.getLogger(__name__)

SCHEMA = Schema(
    "endings",
    [
        """
        CREATE TABLE endings (
            group_id TEXT PRIMARY KEY REFERENCES groups,
            ended_at REAL NOT NULL,
            freed_at REAL NOT NULL DEFAULT 0
        );
        """
    ],
)

_DAY = 86400
_LONGEST_SLEEP = 3600
"""A timer stands still while the machine sleeps."""
# A closed thread can still be given work, which starts the grace period anew.
_AT_REST = """
    SELECT e.group_id, max(ended_at, max(since)) AS since, disposable FROM endings e
    JOIN groups g ON g.id = e.group_id JOIN agents a ON a.group_id = e.group_id GROUP BY e.group_id
    HAVING freed_at < max(ended_at, max(since)) AND NOT max(running) AND NOT EXISTS (
        SELECT 1 FROM tasks t WHERE t.group_id = e.group_id AND t.ended_at IS NULL
    ) AND NOT EXISTS (SELECT 1 FROM jobs j WHERE j.group_id = e.group_id AND j.ended_at IS NULL)
"""

_ENDED_OR_A_SUBTASK = """
    SELECT 1 FROM endings WHERE group_id = ?1
    UNION ALL SELECT 1 FROM tasks WHERE group_id = ?1 AND parent NOT NULL
"""
_STOPPING = """
    SELECT agent FROM runs r JOIN agents a ON a.id = agent JOIN endings USING (group_id)
    WHERE r.ended_at IS NULL AND wanted = 'stopped'
"""


class Reaper:
    def __init__(self, parts: Parts, drivers: Drivers) -> None:
        self._parts = parts
        self._drivers = drivers
        self._snapshots = parts.snapshots
        self.woken = asyncio.Event()

    async def run(self) -> NoReturn:
        while True:
            self.woken.clear()
            pause = float(_LONGEST_SLEEP)
            try:
                await self._drivers.settle([row[0] for row in await self._parts.db.all(_STOPPING)])
                for group, due in (await self._due()).items():
                    if due <= time.time():
                        await self._free(group)
                    else:
                        pause = min(pause, due - time.time())
            except Exception:
                log.exception("The workspaces of ended groups could not be freed")
            await woken_or_after(self.woken, pause)

    async def _due(self) -> dict[str, float]:
        grace = self._parts.settings.limits.ended_days * _DAY
        rows = await self._parts.db.all(_AT_REST)
        return {group: since + (0 if disposable else grace) for group, since, disposable in rows}

    async def _free(self, group: str) -> None:
        await self._snapshots.taken(group)
        checkout = await roster.last_checkout(self._parts.db, group)
        if tree := self._snapshots.tree_of(group, checkout):
            with suppress(UserError):  # What is not known to be pushed is kept.
                await self._snapshots.learn_of_pushes(group)

        async def is_unwanted() -> bool:
            try:
                return bool(
                    tree
                    and group in await self._due()
                    and not await tree.shed_ignored()
                    and group in await self._due()
                )
            except UserError as error:
                log.warning("The workspace of %s is kept, as git cannot read it: %s", group, error)
                return False

        gone = await self._parts.launcher.worksites.workspaces.discard(group, is_unwanted)
        async with self._parts.db.write() as tx:
            await tx.run("UPDATE endings SET freed_at = ? WHERE group_id = ?", (time.time(), group))
            if gone:
                await snapshots.forget_all(tx, group)


class Endings:
    def __init__(self, parts: Parts, drivers: Drivers, reaper: Reaper) -> None:
        self._db = parts.db
        self._journal = parts.journal
        self._workspaces = parts.launcher.worksites.workspaces
        self._drivers = drivers
        self._agents = AgentCommands(parts, drivers)
        self._reaper = reaper
        parts.ledger.after_end.append(self._dispose)
        parts.ledger.after_no_sequel.append(self._dispose_unanswered)

    async def end_group(self, command: EndGroup) -> None:
        group = command.group
        if (await roster.group_row(self._db, group))["declared"]:
            raise UserError(f"`{group}` is a standing group, which does not end.")
        if await self._db.one("SELECT 1 FROM endings WHERE group_id = ?", (group,)):
            return
        await self._agents.stop_group(StopGroup(group))
        async with self._db.write() as tx:
            for row in await families.groups(tx, group):
                if not await tx.one(_ENDED_OR_A_SUBTASK, (row["id"],)):
                    await self._end(tx, row["id"])

    async def shelve_group(self, command: ShelveGroup) -> None:
        group = command.group
        if (await roster.group_row(self._db, group))["parent"] is None:
            raise UserError(f"`{group}` is no side group.")
        await self._agents.stop_group(StopGroup(group))
        checkout, _ = await roster.workspace_of(self._db, group)
        if command.commit and checkout:
            await self._workspaces.mirror(checkout.repository).keep(group, command.commit)
        async with self._db.write() as tx:
            await tx.run("UPDATE groups SET disposable = 1 WHERE id = ?", (group,))
            await self._end(tx, group)

    async def reopen_group(self, command: ReopenGroup) -> None:
        async with self._db.write() as tx:
            await roster.group_row(tx, command.group)
            for row in await families.groups(tx, command.group):
                if not row["disposable"]:
                    await self._reopen(tx, row["id"])

    async def _reopen(self, tx: Transaction, group: str) -> None:
        if await tx.one("DELETE FROM endings WHERE group_id = ? RETURNING 1", (group,)):
            agents = await roster.addresses(tx, group)
            stopped = [row["id"] for row in agents if row["wanted"] == Wanted.STOPPED]
            for agent in stopped:
                await roster.want(tx, agent, Wanted.ON_DEMAND)
            await self._journal.append(tx, GroupChanged(group))
            self._drivers.wake_on_commit(tx, stopped)

    async def _end(self, tx: Transaction, group: str) -> None:
        await tx.run("REPLACE INTO endings VALUES (?, ?, 0)", (group, time.time()))
        await end_standing_leave(tx, group)
        await self._journal.append(tx, GroupChanged(group))
        tx.on_commit(self._reaper.woken.set)

    async def _dispose_unanswered(self, tx: Transaction, group: str) -> None:
        last = await tx.one(
            "SELECT * FROM tasks WHERE group_id = ?1"
            " AND NOT EXISTS (SELECT 1 FROM endings WHERE group_id = ?1) ORDER BY id DESC LIMIT 1",
            (group,),
        )
        if last and last["state"] == TaskState.DONE:
            await self._dispose(tx, task_from(last))

    async def _dispose(self, tx: Transaction, task: Task) -> None:
        """A disposable group ends with its last task, unless an answer is to bring another."""
        agents = await tx.all(
            "SELECT a.id FROM groups g JOIN agents a ON group_id = g.id"
            " WHERE g.id = ? AND disposable AND NOT EXISTS"
            " (SELECT 1 FROM tasks WHERE group_id = g.id AND ended_at IS NULL)",
            (task.group,),
        )
        if not agents:
            return
        asked = [each for each in await open_decisions(tx, task.group) if each.group == task.group]
        if task.state is TaskState.DONE and any(
            each.kind in ("question", "plan") for each in asked
        ):
            return
        for [agent] in agents:
            await roster.want(tx, agent, Wanted.STOPPED)
            self._drivers.reconsider_on_commit(tx, agent)
        # A subtask's workspace is freed by whoever has saved its work.
        if task.parent is None:
            await self._end(tx, task.group)
