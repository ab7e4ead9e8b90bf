"""Which tasks `/crew retry` can repeat."""

from crewline.bot.commands import ledger
from crewline.bot.commands.order import Parts
from crewline.bot.github import Thread
from crewline.runner.decisions.values import NEXT_TASK
from crewline.runner.values import Task


async def call_behind(parts: Parts, task: Task) -> ledger.Record | None:
    key = task.key and task.key.partition("/")[0]
    return (await ledger.find(parts.db, key)).get(key) if key else None


async def is_offered(parts: Parts, thread: Thread, task: Task) -> bool:
    """A standing group serves others too, so there it must be this thread's own request."""
    if record := await call_behind(parts, task):
        return record.is_task and record.thread == thread
    binding = parts.threads.find(thread)
    return bool(binding and not binding.standing and (task.key or "").startswith(NEXT_TASK))
