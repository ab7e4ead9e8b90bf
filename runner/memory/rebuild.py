"""The commands that give the learner work: new evidence, and old evidence again."""

from dataclasses import dataclass

from crewline.runner.errors import UserError
from crewline.runner.memory import evidence, receipts
from crewline.runner.memory.learner import SWITCHED_OFF, Learner, task_in_hand
from crewline.runner.memory.learning_commands import (
    GetRebuilding,
    Rebuilding,
    RebuildMemory,
    RecordEvidence,
    Setback,
    WithdrawEvidence,
)
from crewline.runner.memory.values import Audiences, Recount
from crewline.runner.pool.parts import Parts
from crewline.runner.storage import Transaction
from crewline.runner.tasks.commands import GetTask
from crewline.runner.tasks.handlers import TaskCommands

# A model could word what was dropped anew, so what it may have come from is never read again.
_READ_AGAIN = """
    UPDATE memory_evidence AS e SET waiting = 1 WHERE NOT EXISTS (
        SELECT 1 FROM memory_dropped d
        WHERE (d.audience, d.group_id) = (e.audience, e.group_id) AND d.at >= e.learnt_at
    )
"""


@dataclass(frozen=True)
class LearningCommands:
    parts: Parts
    learner: Learner
    tasks: TaskCommands

    async def record_evidence(self, command: RecordEvidence) -> None:
        if self.learner.is_on:
            async with self.parts.db.write() as tx:
                await evidence.record(tx, command)
                tx.on_commit(self.learner.woken.set)

    async def withdraw_evidence(self, command: WithdrawEvidence) -> None:
        async with self.parts.db.write() as tx:
            await evidence.withdraw(tx, command.key)
            tx.on_commit(self.learner.woken.set)

    async def rebuild(self, command: RebuildMemory) -> Rebuilding:
        if not self.learner.is_on:
            raise UserError(SWITCHED_OFF)
        if command.all and command.task is not None:
            raise UserError("Rebuild one task's account or all of them, not both.")
        task = None if command.task is None else await self.parts.records.recount(command.task)
        async with self.parts.db.write() as tx:
            earlier = "UPDATE memory_backlog SET urgent = 0 WHERE failures >= ?"
            await tx.run(earlier, (receipts.MOST_FAILURES,))
            accounts = await (_of_task(tx, *task) if task else _of_all(tx, anew=command.all))
            for group, audience in accounts:
                await receipts.note(tx, group, audience, urgent=True)
            tx.on_commit(self.learner.woken.set)
        return Rebuilding(len(accounts), (), None)

    async def get_rebuilding(self, command: GetRebuilding) -> Rebuilding:
        rows = await self.parts.db.all(
            "SELECT group_id, problem, failures >= ? FROM memory_backlog WHERE urgent = 1",
            (receipts.MOST_FAILURES,),
        )
        failed = tuple(Setback(group, problem) for group, problem, is_over in rows if is_over)
        left = len(rows) - len(failed)
        if left and not self.learner.is_on:
            raise UserError(SWITCHED_OFF)
        waits_for = self.learner.paused_by
        if id := await task_in_hand(self.parts.db):
            task = await self.tasks.get_task(GetTask(id))
            obstacle = task.queued_for or task.cause
            waits_for = f"Task {id} waits for: {obstacle}." if obstacle else None
        return Rebuilding(left, failed, waits_for if left else None)


async def _of_task(
    tx: Transaction, recount: Recount, audiences: Audiences
) -> list[tuple[str, str]]:
    if not (account := await evidence.record_task(tx, recount, audiences.write)):
        raise UserError(f"Task {recount.circumstances.task} contributes nothing to memory.")
    await tx.run(f"{_READ_AGAIN} AND (group_id, audience) = (?, ?)", account)
    return [account]


async def _of_all(tx: Transaction, *, anew: bool) -> list[tuple[str, str]]:
    if anew:
        await tx.run(_READ_AGAIN)
    await receipts.list_unsummarised(tx)
    rows = await tx.all(
        "SELECT group_id, audience FROM memory_backlog"
        " UNION SELECT group_id, audience FROM memory_evidence WHERE waiting"
    )
    return [(group, audience) for group, audience in rows]
