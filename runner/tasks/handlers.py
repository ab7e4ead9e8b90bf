"""The commands that submit and show tasks."""

import sys
from dataclasses import replace

from crewline.runner.assignments import assign, parse_target
from crewline.runner.commands import SubmitTask
from crewline.runner.errors import NotFound, UserError
from crewline.runner.pool import backlog, roster
from crewline.runner.pool.drivers import Drivers
from crewline.runner.pool.parts import Parts
from crewline.runner.storage import is_row_id
from crewline.runner.tasks import admission, ledger, listing
from crewline.runner.tasks.commands import ExplainRole, FindTask, GetTask, ListTasks
from crewline.runner.tasks.gate import unserved
from crewline.runner.tasks.values import Explanation, Resolved
from crewline.runner.values import Activity, Task, TaskState

MAX_PAGE = 200


def check_page(command: ListTasks) -> None:
    if not 1 <= command.limit <= MAX_PAGE:
        raise UserError(f"A page holds from 1 to {MAX_PAGE} tasks.")
    if command.before is not None and not 1 <= command.before <= sys.maxsize:
        raise UserError("Tasks are numbered from 1.")


class TaskCommands:
    def __init__(self, parts: Parts, drivers: Drivers) -> None:
        self._parts = parts
        self._drivers = drivers

    async def submit_task(self, command: SubmitTask) -> Task:
        admission.check(command)
        parts, drivers = self._parts, self._drivers
        return await parts.db.write_together(
            lambda tx: admission.admit(tx, parts, drivers, command)
        )

    async def get_task(self, command: GetTask) -> Task:
        row = is_row_id(command.task) and await self._parts.db.one(
            "SELECT * FROM tasks WHERE id = ?", (command.task,)
        )
        if not row:
            raise NotFound(f"There is no task {command.task}.")
        return await self._explained(ledger.task_from(row))

    async def find_task(self, command: FindTask) -> Task | None:
        return await ledger.with_key(self._parts.db, command.key)

    async def list_tasks(self, command: ListTasks) -> tuple[Task, ...]:
        check_page(command)
        if command.group is not None:
            await roster.group_row(self._parts.db, command.group)
        where = listing.conditions(command, "tasks", "id < :before" if command.before else None)
        # The plus has the few open ones sorted, where SQLite would walk all tasks to find them.
        order = "+id" if command.open else "id"
        rows = await self._parts.db.all(
            f"SELECT * FROM tasks WHERE {where} ORDER BY {order} DESC LIMIT :limit", vars(command)
        )
        return tuple([await self._explained(ledger.task_from(row)) for row in reversed(rows)])

    async def explain_role(self, command: ExplainRole) -> Explanation:
        admission.check_timeout(command.timeout_minutes)
        integration, choice = parse_target(command.target)
        found = assign(
            self._parts.settings, "", "", integration, replace(choice, role=command.role)
        )
        minutes, sources = found.time_limit / 60, dict(found.sources)
        if command.timeout_minutes:
            minutes, sources["timeout_minutes"] = command.timeout_minutes, "request"
        values = {
            "integration": found.integration,
            "model": found.model,
            "effort": found.effort,
            "timeout_minutes": f"{minutes:g}",
        }
        settings = (Resolved(name, value, sources[name]) for name, value in values.items())
        return Explanation(found.role_id, tuple(settings))

    async def _explained(self, task: Task) -> Task:
        if task.state is not TaskState.QUEUED:
            # One that has waited for a job queues again.
            return replace(task, queued_for=self._drivers.scheduler.obstacle(task.agent, task.id))
        return replace(task, queued_for=await self._obstacle(task))

    async def _obstacle(self, task: Task) -> str | None:
        db = self._parts.db
        if not self._parts.owners.serves(task.owner):
            return unserved(task.owner)
        member, head = await roster.member(db, task.agent), await backlog.next_work(db, task.agent)
        if not member.hold and head and head.task != task.id:
            return "its agent's earlier work"
        own = member.reason if member.activity is Activity.WAITING else None
        return self._drivers.scheduler.obstacle(task.agent, task.id) or own
