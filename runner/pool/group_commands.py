"""The commands on groups and their tasks."""

import re
from dataclasses import dataclass

from crewline.runner.commands import (
    CancelTask,
    GetGroup,
    ListGroups,
    OpenGroup,
    ResumeGroup,
    SkimGroups,
)
from crewline.runner.errors import UserError
from crewline.runner.jobs.table import with_jobs
from crewline.runner.messages.handlers import resume
from crewline.runner.pool import roster, views
from crewline.runner.pool.drivers import Drivers
from crewline.runner.pool.membership import open_group
from crewline.runner.pool.parts import Parts
from crewline.runner.settings import GROUP_ID
from crewline.runner.subtasks.table import with_subtasks
from crewline.runner.tasks import ledger
from crewline.runner.tasks.gate import with_obstacles
from crewline.runner.values import Group, Task, TaskState


@dataclass(frozen=True)
class GroupCommands:
    parts: Parts
    drivers: Drivers

    async def open_group(self, command: OpenGroup) -> None:
        group = command.group
        if not re.fullmatch(GROUP_ID, group) or group.endswith("\n"):
            raise UserError(
                f"`{group[:80]}` cannot be a group's id: use up to 64 lower-case letters,"
                " digits, `-` and `_`."
            )
        if await self.parts.db.one("SELECT 1 FROM groups WHERE id = ?", (group,)):
            return
        async with self.parts.db.write() as tx:
            await open_group(tx, self.parts, self.drivers, command)

    async def cancel_task(self, command: CancelTask) -> Task | None:
        async with self.parts.db.write() as tx:
            await roster.group_row(tx, command.group)
            for task in await ledger.open_tasks(tx, command.group):
                if command.task in (None, task.id):
                    self.drivers.reconsider_on_commit(tx, task.agent)
                    return await self.parts.ledger.end(tx, task.id, TaskState.CANCELLED)
        return None

    async def resume_group(self, command: ResumeGroup) -> Group:
        async with self.parts.db.write() as tx:
            await resume(tx, self.parts, self.drivers, command.group)
            return await views.group(tx, command.group)

    async def get_group(self, command: GetGroup) -> Group:
        db, places = self.parts.db, self.parts.launcher.places
        [group] = await with_jobs(
            db, places, await with_subtasks(db, [await views.group(db, command.group)])
        )
        return self._with_obstacles(group)

    def _with_obstacles(self, group: Group) -> Group:
        return with_obstacles(self.parts.owners, self.drivers.scheduler, group)

    async def list_groups(self, command: ListGroups) -> tuple[Group, ...]:
        db = self.parts.db
        return await self._listed(
            await roster.group_ids(db, sides=command.sides, active=command.active)
        )

    async def skim_groups(self, command: SkimGroups) -> tuple[tuple[Group, ...], int]:
        db = self.parts.db
        ids = await roster.group_ids(db, active=True)
        quiet = await views.quiet_threads(db, ids)
        passed_over = {*quiet[: max(0, len(quiet) - command.newest)]} - command.also
        return await self._listed([id for id in ids if id not in passed_over]), len(passed_over)

    async def _listed(self, ids: list[str]) -> tuple[Group, ...]:
        db = self.parts.db
        groups = [self._with_obstacles(group) for group in await views.groups(db, ids)]
        return await with_jobs(db, self.parts.launcher.places, await with_subtasks(db, groups))
