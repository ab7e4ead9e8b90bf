"""Submits an ended task again, as it was."""

from dataclasses import dataclass

from crewline.runner.commands import SubmitTask
from crewline.runner.errors import UserError
from crewline.runner.pool import roster
from crewline.runner.pool.drivers import Drivers
from crewline.runner.pool.parts import Parts
from crewline.runner.tasks import admission, inputs, ledger
from crewline.runner.tasks.commands import RetryTask
from crewline.runner.values import Task


@dataclass(frozen=True)
class Retries:
    parts: Parts
    drivers: Drivers

    async def retry_task(self, command: RetryTask) -> Task:
        async with self.parts.db.write() as tx:
            row = await tx.one(
                "SELECT t.*, text FROM tasks t JOIN messages m ON m.id = message WHERE t.id = ?",
                (command.task,),
            )
            if row is None:
                raise UserError("The text of that task is no longer kept. Write it again.")
            group = row["group_id"]
            present = [agent["id"] for agent in await roster.addresses(tx, group)]
            again = SubmitTask(
                *(group, row["text"], command.requester, row["summary"], command.key),
                agent=row["agent"] if row["agent"] in present else None,
                plan=bool(row["is_plan"]),
                documents=await inputs.documents_of(tx, command.task),
                memory=ledger.memory_of(row),
            )
            return await admission.admit(tx, self.parts, self.drivers, again)
