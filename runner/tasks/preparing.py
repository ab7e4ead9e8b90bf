"""Gives a task its final text, just before it runs."""

import asyncio
import logging

from crewline.runner.errors import UserError
from crewline.runner.messages.envelope import check_text
from crewline.runner.owners import Dropped, Preparation, Revised
from crewline.runner.pool import backlog
from crewline.runner.pool.parts import Parts
from crewline.runner.pool.records import Work
from crewline.runner.storage import Transaction
from crewline.runner.tasks import inputs, ledger
from crewline.runner.values import Cause, TaskState

log = logging.getLogger(__name__)


async def prepare(parts: Parts, agent: str, work: Work) -> None:
    preparer = parts.owners.preparer(work.owner)
    async with parts.db.write() as tx:
        if not (parts.owners.serves(work.owner) and (given := await _seal(tx, agent, work))):
            return
        if preparer is None:
            texts = dict.fromkeys((given.text, *(each.text for each in given.merged)))
            await _revise(tx, given, Revised("\n\n".join(texts)))
            return
    try:
        async with asyncio.timeout(None if parts.owners.are_remote else parts.patience.preparer):
            outcome = await preparer(given)
        if not isinstance(outcome, Dropped):
            check_text(outcome.text)
            inputs.check_documents(outcome.documents or ())
    except Exception as error:
        # A plugin that is being shut down has not failed, and its task waits.
        if parts.owners.preparer(work.owner) is preparer:
            await _fail(parts, given, error)
        return
    async with parts.db.write() as tx:
        if isinstance(outcome, Dropped):
            await parts.ledger.end(tx, given.task.id, TaskState.CANCELLED, outcome.reason)
        else:
            await _revise(tx, given, outcome)


async def _seal(tx: Transaction, agent: str, work: Work) -> Preparation | None:
    """From here on nothing joins it, and nothing overtakes it."""
    if not (fresh := await backlog.next_work(tx, agent, only=work.delivery)):
        return None
    assert fresh.task
    await tx.run("UPDATE deliveries SET rank = 0 WHERE id = ?", (fresh.delivery,))
    [row] = await tx.all(
        "UPDATE tasks SET coalesce_key = NULL WHERE id = ? RETURNING *", (fresh.task,)
    )
    merged = await inputs.merged_into(tx, fresh.task)
    documents = await inputs.documents_of(tx, fresh.task)
    return Preparation(ledger.task_from(row), fresh.text, fresh.checkout, merged, documents)


async def _revise(tx: Transaction, given: Preparation, revised: Revised) -> None:
    task = given.task.id
    await tx.run(
        "UPDATE tasks SET provisional = 0, checkout = coalesce(?, checkout) WHERE id = ?",
        (ledger.stored(revised.checkout), task),
    )
    await tx.run(
        "UPDATE messages SET text = ? WHERE id = (SELECT message FROM tasks WHERE id = ?)",
        (revised.text, task),
    )
    if revised.documents is not None:
        await tx.run("DELETE FROM task_documents WHERE task = ?", (task,))
        await inputs.add_documents(tx, task, revised.documents)


async def _fail(parts: Parts, given: Preparation, error: Exception) -> None:
    task = given.task
    if isinstance(error, UserError):
        why = str(error)
    elif isinstance(error, TimeoutError):
        why = "It took too long."
    else:
        log.error("The plugin %s could not prepare task %d", task.owner, task.id, exc_info=error)
        why = "See `crewline logs`."
    detail = f"The plugin `{task.owner}` could not prepare the task. {why}"
    async with parts.db.write() as tx:
        await parts.ledger.end(tx, task.id, TaskState.FAILED, detail, Cause.INTERNAL)
