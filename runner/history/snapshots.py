"""Records a clone between turns, so that a request finds its snapshot already taken."""

import asyncio
import logging
import os
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from crewline.runner.errors import NotFound, UserError
from crewline.runner.history.work_tree import WorkTree
from crewline.runner.locks import Locks
from crewline.runner.pool import roster
from crewline.runner.pool.worksites import Worksites
from crewline.runner.storage import Database, Schema, Transaction
from crewline.runner.values import Checkout

log = logging.getLogger(__name__)

SCHEMA = Schema(
    "snapshots",
    [
        """
        CREATE TABLE snapshots (
            id INTEGER PRIMARY KEY,
            group_id TEXT NOT NULL REFERENCES groups,
            at REAL NOT NULL,
            commit_id TEXT,
            problem TEXT
        );
        CREATE INDEX snapshots_of_group ON snapshots (group_id, at);
        """
    ],
)

KEPT = 100
_FILE_CLOCK_TICK = 0.01


@dataclass
class _Taking:
    pristine: bool
    at: float = field(default_factory=time.time)
    overtaken_at: float | None = None
    """When an agent was given work, if that came before the snapshot was complete."""


class Snapshots:
    def __init__(self, db: Database, worksites: Worksites) -> None:
        self._db = db
        self._worksites = worksites
        self._taking: dict[str, dict[asyncio.Task[None], _Taking]] = {}
        self._turns = Locks()
        self.restoring = Locks()
        """Held while a group's files are being replaced."""
        self.after_each: list[Callable[[str], object]] = []
        """Each is called with the group, once a snapshot of it is on record."""

    async def work_tree(self, group: str) -> WorkTree | None:
        checkout, _ = await roster.workspace_of(self._db, group)
        return self.tree_of(group, checkout)

    def tree_of(self, group: str, checkout: Checkout | None) -> WorkTree | None:
        workspaces = self._worksites.workspaces
        if checkout is None or not workspaces.path(group).is_dir():
            return None
        borrowed = workspaces.borrowed(checkout)
        return WorkTree(workspaces.path(group), borrowed, self._worksites.sandbox)

    def begin(self, group: str, *, pristine: bool = False) -> None:
        taking = _Taking(pristine)
        task = asyncio.create_task(self._take(group, taking), name=f"snapshot of {group}")
        self._taking.setdefault(group, {})[task] = taking
        task.add_done_callback(partial(self._forget, group))

    def _forget(self, group: str, task: asyncio.Task[None]) -> None:
        del self._taking[group][task]
        if not self._taking[group]:
            del self._taking[group]

    async def taken(self, group: str) -> None:
        if tasks := self._taking.get(group):
            await asyncio.wait(list(tasks))

    async def newest(self, group: str) -> str | None:
        row = await self._db.one(
            "SELECT commit_id FROM snapshots WHERE group_id = ? AND commit_id NOT NULL"
            " ORDER BY at DESC LIMIT 1",
            (group,),
        )
        return str(row[0]) if row else None

    async def learn_of_pushes(self, group: str) -> None:
        """Call before asking a clone what is unpushed. Another machine may do the pushing."""
        checkout = await roster.last_checkout(self._db, group)
        if checkout and self._worksites.workspaces.borrowed(checkout):
            await self._worksites.workspaces.mirror(checkout.repository).catch_up()

    async def make_way(self, group: str) -> None:
        """Call before a paste. It waits for a restore, but never for a snapshot."""
        async with self.restoring[group]:
            for taking in self._taking.get(group, {}).values():
                taking.overtaken_at = taking.overtaken_at or time.time()

    async def close(self) -> None:
        tasks = [task for each in self._taking.values() for task in each]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _take(self, group: str, taking: _Taking) -> None:
        try:
            async with self._turns[group]:
                await self._record(group, taking)
        except NotFound:
            pass  # The group has been removed.
        except Exception:
            log.exception("The workspace of %s could not be recorded", group)

    async def _record(self, group: str, taking: _Taking) -> None:
        if not (tree := await self.work_tree(group)):
            return
        commit: str | None
        try:
            commit, problem = await tree.snapshot(pristine=taking.pristine), None
            if taking.overtaken_at and await _changed_since(tree, taking.overtaken_at):
                commit, problem = None, "it changed files while they were being recorded"
        except UserError as error:
            commit, problem = None, str(error)
        async with self._db.write() as tx:
            await tx.run(
                "INSERT INTO snapshots VALUES (NULL, ?, ?, ?, ?)",
                (group, taking.at, commit, problem),
            )
            await tx.run(
                "DELETE FROM snapshots WHERE id IN (SELECT id FROM snapshots WHERE group_id = ?"
                " ORDER BY at DESC LIMIT -1 OFFSET ?)",
                (group, KEPT),
            )
        for listener in self.after_each if commit else ():
            listener(group)


async def forget_all(tx: Transaction, group: str) -> None:
    await tx.run("DELETE FROM snapshots WHERE group_id = ?", (group,))


async def forget_before(tx: Transaction, group: str, moment: float) -> None:
    await tx.run("DELETE FROM snapshots WHERE group_id = ? AND at < ?", (group, moment))


async def _changed_since(tree: WorkTree, moment: float) -> bool:
    stamp = tree.path.with_name(f".{tree.path.name}.stamp")
    stamp.touch()
    os.utime(stamp, (moment, moment - _FILE_CLOCK_TICK))
    return await tree.changed_since(stamp)
