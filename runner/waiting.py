"""How a task waits for its jobs and subtasks. Its agent ends the turn, and so holds nothing."""

import time

from crewline.runner.events import TaskWaits
from crewline.runner.jobs import outcomes as jobs
from crewline.runner.messages import deliveries
from crewline.runner.phrases import quoted
from crewline.runner.pool import roster
from crewline.runner.pool.parts import Parts
from crewline.runner.pool.records import Work
from crewline.runner.skills import skill_text
from crewline.runner.storage import Transaction
from crewline.runner.subtasks import outcomes as subtasks

_QUOTED_CHARACTERS = 4000


async def put_off(tx: Transaction, parts: Parts, agent: str, work: Work) -> bool:
    """At the end of a turn. True if its answer is not the result, as an outcome is to come."""
    task = work.task
    if not (task and (await jobs.is_owed(tx, task) or await subtasks.is_owed(tx, task))):
        return False
    # The stored run is from before the turn's end, so it still has the deadline.
    left = (await roster.live_runs(tx, agent))[agent].time_left(time.time())
    await tx.run(
        "UPDATE tasks SET waiting = 1, workspace_note = '',"
        " spent = coalesce(time_limit - ?, spent) WHERE id = ?",
        (left, task),
    )
    await subtasks.unconclude(tx, task)
    await deliveries.requeue(tx, work.delivery, work.number, None, misses=0, reminders=0)
    if not await wake(tx, parts, task):
        await parts.journal.append(tx, TaskWaits(work.group, task))
    return True


async def wake(tx: Transaction, parts: Parts, task: int) -> list[str]:
    """Have a waiting task go on if an outcome is due. Answers with its agent, if so.

    A task that is in a turn is left alone: `put_off` comes to it later.
    """
    row = await tx.one(
        "SELECT agent, text FROM tasks t JOIN messages m ON m.id = t.message"
        " WHERE t.id = ? AND waiting AND ended_at IS NULL",
        (task,),
    )
    due = row and [*await jobs.take(tx, parts, task), *await subtasks.take(tx, parts, task)]
    if not (row and due):
        return []
    lead_in = skill_text("go-on", parts.launcher.places.texts)
    sequel = "\n\n".join((*due, lead_in, quoted(row["text"][:_QUOTED_CHARACTERS])))
    await tx.run("UPDATE tasks SET waiting = 0, sequel = ? WHERE id = ?", (sequel, task))
    return [row["agent"]]
