"""The commands on groups and their tasks."""

import re
from dataclasses import dataclass

from crewline.runner.assignments import assign
from crewline.runner.commands import (
    CancelTask,
    GetGroup,
    ListGroups,
    OpenGroup,
    ResumeGroup,
    SubmitTask,
)
from crewline.runner.errors import UserError
from crewline.runner.events import GroupChanged
from crewline.runner.jobs.table import with_jobs
from crewline.runner.messages import timeline
from crewline.runner.messages.commands import resume
from crewline.runner.messages.envelope import check_text
from crewline.runner.messages.timeline import Draft
from crewline.runner.pool import roster, topology, views
from crewline.runner.pool.drivers import Drivers
from crewline.runner.pool.parts import Parts
from crewline.runner.pool.records import Wanted
from crewline.runner.settings import GROUP_ID
from crewline.runner.tasks import ledger
from crewline.runner.values import Delivery, Group, Task, TaskState

MAX_KEY_CHARACTERS = 256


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
            if await tx.one(
                "INSERT OR IGNORE INTO groups (id, title) VALUES (?, ?) RETURNING 1",
                (group, command.title),
            ):
                await topology.add_lead(tx, self.parts.settings, group)
                await self.parts.journal.append(tx, GroupChanged(group))

    async def submit_task(self, command: SubmitTask) -> Task:
        check_text(command.text)
        if len(command.key or "") > MAX_KEY_CHARACTERS:
            raise UserError(f"A task's key has up to {MAX_KEY_CHARACTERS} characters.")
        group, settings = command.group, self.parts.settings
        async with self.parts.db.write() as tx:
            if command.key and (task := await ledger.with_key(tx, command.key)):
                if task.group != group:
                    raise UserError(f"That key belongs to task {task.id}, in another group.")
                return task
            agents = await roster.addresses(tx, group)
            lead = roster.pick(agents, command.agent) if command.agent else agents[0]
            agent = lead["id"]
            if lead["wanted"] in (Wanted.STOPPED, Wanted.GIVEN_UP) or lead["hold"]:
                await roster.want(tx, agent, Wanted.ON_DEMAND)
            if lead["paused"]:
                await resume(tx, self.parts, self.drivers, group)
            draft, kept = (
                Draft(group, command.requester, command.text),
                settings.limits.kept_messages,
            )
            posted = await timeline.post(tx, draft, [agent], Delivery.QUEUED, kept)
            choice = lead["choice"] and roster.CHOICE.validate_json(lead["choice"])
            time_limit = assign(settings, group, agent, choice=choice).time_limit
            self.drivers.wake_on_commit(tx, [agent])
            return await self.parts.ledger.admit(tx, command, posted.id, agent, time_limit)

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
        [group] = await with_jobs(db, places, [await views.group(db, command.group)])
        return group

    async def list_groups(self, command: ListGroups) -> tuple[Group, ...]:
        db = self.parts.db
        groups = [await views.group(db, group) for group in await roster.group_ids(db)]
        return await with_jobs(db, self.parts.launcher.places, groups)
