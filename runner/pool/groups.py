"""The commands on groups and their tasks."""

import re
import time
from dataclasses import dataclass

from crewline.runner.commands import (
    CancelTask,
    GetGroup,
    ListGroups,
    LoginChanged,
    OpenGroup,
    StopGroup,
    SubmitTask,
)
from crewline.runner.errors import NotFound, UserError
from crewline.runner.messages.envelope import check_text
from crewline.runner.pool import roster
from crewline.runner.pool.drivers import Drivers
from crewline.runner.pool.parts import Parts
from crewline.runner.pool.records import Member, Wanted
from crewline.runner.settings import RunnerSettings
from crewline.runner.storage import Reader, Transaction
from crewline.runner.tasks import ledger
from crewline.runner.values import Group, Task, TaskState

_GROUP_ID = re.compile(r"[a-z0-9_-]{1,64}")


@dataclass(frozen=True)
class GroupCommands:
    settings: RunnerSettings
    parts: Parts
    drivers: Drivers

    async def open_group(self, command: OpenGroup) -> None:
        if not _GROUP_ID.fullmatch(command.group):
            raise UserError(
                f"`{command.group[:80]}` cannot be a group's id: use up to 64 lower-case letters,"
                " digits, `-` and `_`."
            )
        if await self.parts.db.one("SELECT 1 FROM groups WHERE id = ?", (command.group,)):
            return
        integration = self.settings.defaults.integration
        async with self.parts.db.write() as tx:
            if await tx.one(
                "INSERT OR IGNORE INTO groups (id, title) VALUES (?, ?) RETURNING 1",
                (command.group, command.title),
            ):
                await _add_agent(tx, command.group, integration)

    async def submit_task(self, command: SubmitTask) -> Task:
        check_text(command.text)
        async with self.parts.db.write() as tx:
            if command.key and (task := await ledger.with_key(tx, command.key)):
                return task
            lead, *_ = await _members(tx, command.group)
            if lead.wanted is Wanted.STOPPED or lead.hold:
                await roster.want(tx, lead.id, Wanted.ON_DEMAND)
            tx.on_commit(lambda: self.drivers.wake(lead.id))
            time_limit = self.settings.defaults.timeout_minutes * 60
            return await self.parts.ledger.admit(tx, command, lead.id, time_limit)

    async def cancel_task(self, command: CancelTask) -> Task | None:
        async with self.parts.db.write() as tx:
            await _members(tx, command.group)
            for task in await ledger.open_tasks(tx, command.group):
                if command.task in (None, task.id):
                    self._reconsider(tx, task.agent)
                    return await self.parts.ledger.end(tx, task.id, TaskState.CANCELLED)
        return None

    async def stop_group(self, command: StopGroup) -> tuple[Task, ...]:
        async with self.parts.db.write() as tx:
            for member in await _members(tx, command.group):
                await roster.want(tx, member.id, Wanted.STOPPED)
                await roster.retire_run(tx, member.id)
                self._reconsider(tx, member.id)
            ended = [
                await self.parts.ledger.end(tx, task.id, TaskState.CANCELLED)
                for task in await ledger.open_tasks(tx, command.group)
            ]
        return tuple(filter(None, ended))

    async def get_group(self, command: GetGroup) -> Group:
        db = self.parts.db
        members = await _members(db, command.group)
        [[title]] = await db.all("SELECT title FROM groups WHERE id = ?", (command.group,))
        return Group(
            id=command.group,
            title=title,
            agents=tuple(member.view() for member in members),
            open_tasks=await ledger.open_tasks(db, command.group),
            last_task=await ledger.last_task(db, command.group),
        )

    async def list_groups(self, command: ListGroups) -> tuple[Group, ...]:
        rows = await self.parts.db.all("SELECT id FROM groups ORDER BY rowid")
        return tuple([await self.get_group(GetGroup(row["id"])) for row in rows])

    async def login_changed(self, command: LoginChanged) -> None:
        self.parts.launcher.logins.kind(command.integration)
        async with self.parts.db.write() as tx:
            held = await roster.release_holds(tx, command.integration)
        for agent in held:
            self.drivers.wake(agent)

    def _reconsider(self, tx: Transaction, agent: str) -> None:
        tx.on_commit(lambda: self.drivers.wake(agent).reconsider())


async def _members(db: Reader, group: str) -> list[Member]:
    if members := await roster.members(db, group):
        return members
    raise NotFound(f"There is no group `{group}`.")


async def _add_agent(tx: Transaction, group: str, integration: str) -> None:
    from coolname import generate_slug  # Its word lists take a while to load.

    while True:
        agent = f"{integration}.{generate_slug(2)}"
        if await tx.one(
            "INSERT OR IGNORE INTO agents (id, group_id, position, name, integration, since)"
            " VALUES (?, ?, 0, ?, ?, ?) RETURNING 1",
            (agent, group, agent, integration, time.time()),
        ):
            return
