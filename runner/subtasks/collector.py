"""Sees to a subtask that has ended: saves its work, tells its parent, and frees its workspace."""

import asyncio
import json
import logging
from dataclasses import dataclass, replace

from crewline.runner import waiting
from crewline.runner.errors import UserError
from crewline.runner.history import snapshots
from crewline.runner.pool import roster
from crewline.runner.pool.drivers import Drivers
from crewline.runner.pool.parts import Parts
from crewline.runner.pool.sites import site_of
from crewline.runner.sandbox import read_file
from crewline.runner.storage import Row, Transaction
from crewline.runner.subtasks import evidence, parcels, table
from crewline.runner.subtasks.parcels import Parcel
from crewline.runner.subtasks.values import PATCH, Evidence
from crewline.runner.values import Task, TaskState

log = logging.getLogger(__name__)

_KEPT = "Its workspace is kept for the operator."


@dataclass(frozen=True)
class _Saved:
    patch: Evidence | None = None
    commits: str | None = None
    problem: str | None = None
    keeps_workspace: bool = False


class Collector:
    def __init__(self, parts: Parts, drivers: Drivers) -> None:
        self._parts = parts
        self._drivers = drivers
        self._workspaces = parts.launcher.worksites.workspaces
        self._drafts = parts.launcher.places.workspaces / parcels.DRAFTS
        self._collecting: dict[int, asyncio.Task[None]] = {}
        self._is_open = False
        parts.ledger.after_end.append(self._task_ended)

    async def adopt(self) -> None:
        await parcels.throw_away(self._drafts)
        self._is_open = True
        for row in await self._parts.db.all(f"{table.ROWS} WHERE NOT cleared AND ended_at"):
            self._begin(row["id"])

    async def close(self) -> None:
        self._is_open = False
        for each in self._collecting.values():
            each.cancel()
        await asyncio.gather(*self._collecting.values(), return_exceptions=True)

    async def _task_ended(self, tx: Transaction, task: Task) -> None:
        why = "was cancelled" if task.state is TaskState.CANCELLED else "has ended"
        below = "SELECT id FROM tasks WHERE parent = ? AND ended_at IS NULL"
        for [child] in await tx.all(below, (task.id,)):
            await self._parts.ledger.end(tx, child, TaskState.CANCELLED, f"Task {task.id} {why}.")
        if task.parent:
            tx.on_commit(lambda: self._begin(task.id))

    def _begin(self, subtask: int) -> None:
        if self._is_open and subtask not in self._collecting:
            self._collecting[subtask] = collecting = asyncio.create_task(self._collect(subtask))
            collecting.add_done_callback(lambda _: self._collecting.pop(subtask))

    async def _collect(self, subtask: int) -> None:
        """Safe to repeat."""
        db = self._parts.db
        try:
            row = await table.row_of(db, subtask)
            await self._drivers.settle([row["agent"]])
            if not row["saved"]:
                await self._record(row, await self._save(row))
            if not (await table.row_of(db, subtask))["cleared"]:
                await self._clear(row)
        except Exception:
            log.exception("Subtask %d could not be cleared away", subtask)

    async def _save(self, row: Row) -> _Saved:
        """Whatever goes wrong, the parent must be woken."""
        parcel = Parcel(self._parts.launcher.worksites.sandbox, self._drafts / str(row["id"]))
        try:
            saved = await self._bring_back(row, parcel)
        except Exception as error:
            if not isinstance(error, UserError | OSError):
                log.exception("The work of subtask %d could not be saved", row["id"])
            problem = f"Its changes could not be saved ({error}). {_KEPT}"
            saved = _Saved(problem=problem, keeps_workspace=True)
        await parcels.throw_away(parcel.folder)
        return saved

    async def _bring_back(self, row: Row, parcel: Parcel) -> _Saved:
        parts, workspace = self._parts, self._workspaces.path(row["group_id"])
        if not (row["started_at"] and workspace.is_dir()):
            return _Saved()
        child = (await site_of(parts, row["agent"])).confinement({}, writable=False)
        start, tip = await parcel.pack_for_parent(
            *(child, f"Uncommitted work of subtask {row['id']}"),
            *(row["start"] or "", row["shared"] or "", json.loads(row["sources"])),
        )
        limit = evidence.MAX_FILE_BYTES
        patch = await asyncio.to_thread(read_file, parcel.folder, PATCH, limit=limit + 1)
        saved, missing = _Saved(), None
        if len(patch) > limit:
            missing = f"Its patch is over {limit >> 20} MiB"
        elif patch:
            saved = _Saved(await evidence.keep(parts, row, PATCH, patch))
        try:
            if patch and await self._give_commits(row, parcel):
                saved = replace(saved, commits=f"{start}..{tip}")
        except UserError as error:
            saved = replace(saved, problem=f"Its commits could not be brought back: {error}")
        if parcel.lacks_submodules:
            missing = "What it changed in a submodule cannot be brought back"
        elif parcel.has_large_files and not saved.commits:
            missing = "Its patch has only the pointers of its LFS files"
        if missing:
            return replace(saved, problem=f"{missing}. {_KEPT}", keeps_workspace=True)
        return saved

    async def _give_commits(self, row: Row, parcel: Parcel) -> bool:
        """Only to a parent that is at work on the same history."""
        parent, *_ = await table.ancestors(self._parts.db, row["id"])
        checkout, _ = await roster.workspace_of(self._parts.db, row["group_id"])
        if parent["ended_at"] or (not row["start"] and (checkout is None or checkout.export)):
            return False
        site = await site_of(self._parts, parent["agent"])
        if has_repository := (site.folder / ".git").exists():
            await parcel.add_commits(site.confinement({}, writable=True))
        return has_repository

    async def _record(self, row: Row, saved: _Saved) -> None:
        parts, subtask = self._parts, table.subtask_from(row)
        files = (*subtask.evidence, *([saved.patch] if saved.patch else []))
        parent, *_ = await table.ancestors(parts.db, row["id"])
        if not parent["ended_at"]:
            try:
                await evidence.hand_to(
                    parts, parent["agent"], row, replace(subtask, evidence=files)
                )
            except OSError as error:
                saved = replace(saved, problem=f"Its files could not be handed over: {error}")
        async with parts.db.write() as tx:
            await tx.run(
                "UPDATE subtasks SET saved = 1, evidence = ?, commits = ?, problem = ?, cleared = ?"
                " WHERE id = ?",
                (
                    *(table.EVIDENCE.dump_json(files), saved.commits, saved.problem),
                    *(saved.keeps_workspace, row["id"]),
                ),
            )
            self._drivers.wake_on_commit(tx, await waiting.wake(tx, parts, parent["id"]))

    async def _clear(self, row: Row) -> None:
        db, group = self._parts.db, row["group_id"]
        await self._parts.snapshots.taken(group)
        await parcels.throw_away(parcels.waiting_at(self._workspaces.path(group)))

        async def is_unwanted() -> bool:
            # A person may have given its agent other work since.
            return self._workspaces.path(group).is_dir() and not await db.one(
                "SELECT 1 FROM tasks WHERE group_id = ? AND id != ?", (group, row["id"])
            )

        await self._workspaces.discard(group, is_unwanted)
        async with db.write() as tx:
            await tx.run("UPDATE subtasks SET cleared = 1 WHERE id = ?", (row["id"],))
            await snapshots.forget_all(tx, group)
