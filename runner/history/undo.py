"""The commands that show what has changed in a clone, and take a task back."""

import asyncio
from dataclasses import dataclass

from crewline.runner.errors import UserError
from crewline.runner.history.commands import Changes, ShowChanges, Undone, UndoTask
from crewline.runner.history.snapshots import Snapshots
from crewline.runner.history.work_tree import WorkTree
from crewline.runner.pool import roster
from crewline.runner.pool.parts import Parts
from crewline.runner.storage import Row, Schema
from crewline.runner.tasks import ledger
from crewline.runner.workspaces.git import GitError

SCHEMA = Schema(
    "undos",
    [
        """
        CREATE TABLE undos (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            key TEXT UNIQUE,
            task INTEGER NOT NULL REFERENCES tasks,
            summary TEXT NOT NULL,
            snapshot TEXT NOT NULL,
            pushed TEXT,  -- NULL until it has been looked for
            files TEXT
        );
        CREATE INDEX undos_of_task ON undos (task);
        """
    ],
)

_LOOK_SECONDS = 0.05


@dataclass(frozen=True)
class UndoCommands:
    parts: Parts
    snapshots: Snapshots

    async def show_changes(self, command: ShowChanges) -> Changes:
        tree = await self._work_tree(command.group)
        try:
            return await tree.changes()
        except GitError as error:
            raise UserError(f"The changes could not be read: {error}") from None

    async def undo_task(self, command: UndoTask) -> Undone:
        db, group = self.parts.db, command.group
        tree = await self._work_tree(group)
        async with self.snapshots.restoring[group]:
            row = await db.one("SELECT * FROM undos WHERE key = ?", (command.key,))
            if row is None or row["files"] is None:
                await self._at_rest(group)
                await self.snapshots.taken(group)
                row = await self._restore(group, tree, row or await self._choose(command))
        return Undone(row["task"], row["summary"], row["files"], _ref(row), bool(row["pushed"]))

    async def _work_tree(self, group: str) -> WorkTree:
        if tree := await self.snapshots.work_tree(group):
            return tree
        raise UserError(f"`{group}` has no clone that Crewline made, or it has been freed.")

    async def _at_rest(self, group: str) -> None:
        """The turn of a task that was just cancelled takes a moment to end."""
        db = self.parts.db
        agents = [row["id"] for row in await roster.addresses(db, group)]
        for _ in range(int(5 * self.parts.patience.interrupt / _LOOK_SECONDS)):
            if await ledger.open_tasks(db, group):
                break
            runs = await roster.live_runs(db)
            if not any(runs[each].busy or runs[each].paste for each in agents if each in runs):
                return
            await asyncio.sleep(_LOOK_SECONDS)
        raise UserError("An agent is still at work. Wait for it or stop it, then undo.")

    async def _choose(self, command: UndoTask) -> Row:
        async with self.parts.db.write() as tx:
            task = await tx.one(
                "SELECT id, summary, started_at FROM tasks t WHERE group_id = ? AND started_at"
                " AND NOT EXISTS (SELECT 1 FROM undos WHERE task = t.id AND files IS NOT NULL)"
                " ORDER BY started_at DESC LIMIT 1",
                (command.group,),
            )
            if task is None:
                raise UserError("There is no task left to undo.")
            # One from before an earlier task's end would take that task back too.
            snapshot = await tx.one(
                "SELECT * FROM snapshots s WHERE group_id = ?1 AND at <= ?2 AND NOT EXISTS ("
                " SELECT 1 FROM tasks WHERE group_id = ?1 AND id != ?3 AND started_at < ?2"
                " AND ended_at > s.at) ORDER BY at DESC LIMIT 1",
                (command.group, task["started_at"], task["id"]),
            )
            if not (snapshot and snapshot["commit_id"]):
                why = snapshot["problem"] if snapshot else "it overlapped another, or is too old"
                raise UserError(
                    f"The last task cannot be undone, as it has no snapshot: {why}."
                    " Ask the agent to revert it."
                )
            [row] = await tx.all(
                "INSERT INTO undos (key, task, summary, snapshot) VALUES (?, ?, ?, ?) RETURNING *",
                (command.key, task["id"], task["summary"], snapshot["commit_id"]),
            )
            return row

    async def _pushed(self, group: str, tree: WorkTree, undo: Row) -> str:
        """Stored first, as a restore that was cut short leaves no trace of it."""
        if undo["pushed"] is not None:
            return str(undo["pushed"])
        await self.snapshots.learn_of_pushes(group)
        checkout, _ = await roster.workspace_of(self.parts.db, group)
        pushed = await tree.pushed_since(undo["snapshot"], checkout.base) if checkout else ""
        async with self.parts.db.write() as tx:
            await tx.run("UPDATE undos SET pushed = ? WHERE id = ?", (pushed, undo["id"]))
        return pushed

    async def _restore(self, group: str, tree: WorkTree, undo: Row) -> Row:
        try:
            pushed = await self._pushed(group, tree, undo)
            files = await tree.restore(undo["snapshot"], _ref(undo), pushed)
        except GitError as error:
            raise UserError(f"The workspace could not be restored: {error}") from None
        finally:
            self.snapshots.begin(group)
        await self.snapshots.taken(group)
        async with self.parts.db.write() as tx:
            query = "UPDATE undos SET files = ? WHERE id = ? RETURNING *"
            [row] = await tx.all(query, (files, undo["id"]))
        return row


def _ref(undo: Row) -> str:
    return f"refs/crewline/undone/{undo['id']}"
