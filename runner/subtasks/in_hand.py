"""Finds the task that an agent has in hand."""

from crewline.runner.errors import UserError
from crewline.runner.pool import backlog, roster
from crewline.runner.pool.drivers import Drivers
from crewline.runner.pool.parts import Parts


async def task_in_hand(parts: Parts, drivers: Drivers, agent: str) -> int:
    await drivers.catch_up(agent)
    run = (await roster.live_runs(parts.db, agent)).get(agent)
    work = run and run.paste and await backlog.next_work(parts.db, agent, only=run.paste.delivery)
    if not (work and work.task):
        raise UserError("You have no task in hand. Only a task can have subtasks, or be one.")
    return work.task
