"""The commands on subtasks that exist."""

import asyncio
import base64
import json
from dataclasses import dataclass

from crewline.runner.errors import NotFound, TooLarge, UserError
from crewline.runner.messages.envelope import check_text
from crewline.runner.names import unknown
from crewline.runner.outputs.commands import ReadWorkspaceFile
from crewline.runner.outputs.handlers import OutputCommands
from crewline.runner.pool import roster
from crewline.runner.pool.drivers import Drivers
from crewline.runner.pool.parts import Parts
from crewline.runner.pool.sites import site_of
from crewline.runner.storage import Reader, Row, is_row_id
from crewline.runner.subtasks import evidence, table
from crewline.runner.subtasks.commands import (
    AwaitSubtasks,
    CancelSubtask,
    CompleteSubtask,
    GetLineage,
    GetSubtask,
    ListSubtasks,
    ReadEvidence,
)
from crewline.runner.subtasks.in_hand import task_in_hand
from crewline.runner.subtasks.values import Awaited, Evidence, EvidenceFile, Lineage, Subtask
from crewline.runner.tasks import ledger
from crewline.runner.values import TaskState
from crewline.runner.workspaces.folder_instructions import visible_name

_LISTED = 100
_BELOW_GROUP = """
    WITH RECURSIVE below(id) AS (
        SELECT c.id FROM tasks t JOIN tasks c ON c.parent = t.id WHERE t.group_id = ?
        UNION ALL SELECT c.id FROM below JOIN tasks c ON c.parent = below.id
    )
"""
# A parent that waits is owed the outcome even if its agent hears of it in another task's turn.
_HEARD = """
    UPDATE subtasks SET owed = 0 WHERE id = ?1 AND EXISTS (
        SELECT 1 FROM tasks c JOIN tasks p ON p.id = c.parent
        WHERE c.id = ?1 AND p.agent = ?2 AND NOT p.waiting
    )
"""


@dataclass(frozen=True)
class SubtaskCommands:
    parts: Parts
    drivers: Drivers

    async def get_subtask(self, command: GetSubtask) -> Subtask:
        row = await _visible(self.parts.db, command.subtask, command.agent)
        return await self._shown(row, command.agent)

    async def list_subtasks(self, command: ListSubtasks) -> tuple[Subtask, ...]:
        db, latest = self.parts.db, f"ORDER BY id DESC LIMIT {_LISTED}"
        if command.parent is not None:
            rows = await table.children(db, command.parent) if is_row_id(command.parent) else []
        elif command.group is not None:
            await roster.group_row(db, command.group)
            below = f"{_BELOW_GROUP} {table.ROWS} WHERE id IN below {latest}"
            rows = await db.all(below, (command.group,))
        else:
            rows = await db.all(f"{table.ROWS} {latest}")
        return tuple(map(table.subtask_from, sorted(rows, key=lambda row: row["id"])))

    async def await_subtasks(self, command: AwaitSubtasks) -> Awaited:
        parent = await task_in_hand(self.parts, self.drivers, command.agent)
        async with self.parts.db.write() as tx:
            children = {row["id"]: row for row in await table.children(tx, parent)}
            for subtask in command.subtasks:
                if subtask not in children:
                    raise NotFound(f"Your present task has no subtask {subtask}.")
            ids = command.subtasks or [each for each, row in children.items() if row["owed"]]
            named = [children[each] for each in dict.fromkeys(ids)]
            is_over = not named or (any if command.until == "any" else all)(
                row["saved"] for row in named
            )
            if not is_over:
                await tx.run_many(
                    "UPDATE subtasks SET awaited = ?1, owed = owed OR (?1 NOT NULL AND NOT saved)"
                    " WHERE id = ?2",
                    [(command.until if each in ids else None, each) for each in children],
                )
        if not is_over:
            return Awaited(False, tuple(map(table.subtask_from, named)))
        return Awaited(True, tuple([await self._shown(row, command.agent) for row in named]))

    async def cancel_subtask(self, command: CancelSubtask) -> Subtask:
        async with self.parts.db.write() as tx:
            row = await _visible(tx, command.subtask, command.agent)
            above = [each["agent"] for each in await table.ancestors(tx, row["id"])]
            if command.agent not in (None, *above):
                raise UserError(f"Subtask {row['id']} is another agent's.")
            why = f"Cancelled by {command.agent or 'the operator'}."
            if await self.parts.ledger.end(tx, row["id"], TaskState.CANCELLED, why):
                await tx.run(_HEARD, (row["id"], command.agent))
            return table.subtask_from(await table.row_of(tx, row["id"]))

    async def complete_subtask(self, command: CompleteSubtask) -> None:
        parts, agent = self.parts, command.agent
        check_text(command.result)
        if len(command.evidence) > evidence.MAX_FILES:
            raise TooLarge(f"A subtask keeps up to {evidence.MAX_FILES} evidence files.")
        row = await table.row_of(parts.db, await task_in_hand(parts, self.drivers, agent))
        children = await table.children(parts.db, row["id"])
        if open_ones := [str(each["id"]) for each in children if not each["ended_at"]]:
            raise UserError(
                f"You have subtasks that have not ended: {', '.join(open_ones)}."
                " End your turn to wait for them, or cancel them."
            )
        paths, files = list(dict.fromkeys(command.evidence)), list[Evidence]()
        for path in paths:
            reading = ReadWorkspaceFile(agent, path, evidence.MAX_FILE_BYTES)
            content = await OutputCommands(parts).read_workspace_file(reading)
            name = evidence.name_for(path, [each.name for each in files])
            files.append(await evidence.keep(parts, row, name, content))
        folder = (await site_of(parts, agent)).folder.resolve()
        sources = [visible_name(folder, path, parts.launcher.worksites.private) for path in paths]
        async with parts.db.write() as tx:
            if (await table.row_of(tx, row["id"]))["ended_at"]:
                raise UserError("What you were working on has been cancelled.")
            await tx.run(
                "UPDATE subtasks SET conclusion = ?, gave_up = ?, evidence = ?, sources = ?"
                " WHERE id = ?",
                (
                    *(command.result, command.failed, table.EVIDENCE.dump_json(tuple(files))),
                    *(json.dumps(list(filter(None, sources))), row["id"]),
                ),
            )

    async def read_evidence(self, command: ReadEvidence) -> EvidenceFile:
        row, name = await table.row_of(self.parts.db, command.subtask), command.name
        if name not in (names := [each.name for each in table.subtask_from(row).evidence]):
            raise unknown("evidence file", name, names)
        file = table.evidence_folder(self.parts.launcher.places, row) / name
        try:
            content = await asyncio.to_thread(file.read_bytes)
        except FileNotFoundError:
            raise NotFound(f"{file} has been deleted.") from None
        try:
            return EvidenceFile(name, "utf-8", content.decode())
        except UnicodeDecodeError:
            return EvidenceFile(name, "base64", base64.b64encode(content).decode())

    async def get_lineage(self, command: GetLineage) -> Lineage:
        db, deepest = self.parts.db, self.parts.settings.limits.subtask_depth
        if not (row := await db.one(f"{table.ROWS} WHERE group_id = ?", (command.group,))):
            return Lineage(may_delegate=deepest > 0)
        above, isolated = await table.ancestors(db, row["id"]), bool(row["isolated"])
        return Lineage(len(above) < deepest and not isolated, ledger.task_from(above[-1]), isolated)

    async def _shown(self, row: Row, agent: str | None) -> Subtask:
        subtask = table.subtask_from(row)
        if agent is None or not subtask.is_ready:
            return subtask
        subtask = await evidence.hand_to(self.parts, agent, row, subtask)
        if row["owed"]:
            async with self.parts.db.write() as tx:
                await tx.run(_HEARD, (row["id"], agent))
        return subtask


async def _visible(db: Reader, subtask: int, agent: str | None) -> Row:
    """An agent sees what lies below any task of its group, and nothing beside or above that."""
    if agent is None:
        return await table.row_of(db, subtask)
    group = (await roster.member(db, agent)).group
    above = await table.ancestors(db, subtask) if is_row_id(subtask) else []
    if not any(each["group_id"] == group for each in above):
        raise NotFound(f"You have no subtask {subtask}.")
    return await table.row_of(db, subtask)
