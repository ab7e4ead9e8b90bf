"""Finds an agent's workspace, and the task that it has in hand."""

from crewline.runner.assignments import Assignment, assign
from crewline.runner.errors import UserError
from crewline.runner.pool import backlog, roster
from crewline.runner.pool.drivers import Drivers
from crewline.runner.pool.parts import Parts
from crewline.runner.pool.records import Member
from crewline.runner.pool.worksites import Site


def assignment_of(parts: Parts, member: Member) -> Assignment:
    return assign(parts.settings, member.group, member.id, member.integration, member.choice)


async def site_of(parts: Parts, agent: str) -> Site:
    member = await roster.member(parts.db, agent)
    checkout, _ = await roster.workspace_of(parts.db, member.group)
    return await parts.launcher.worksites.site(member, assignment_of(parts, member), checkout)


async def task_in_hand(parts: Parts, drivers: Drivers, agent: str) -> int:
    await drivers.settle([agent])  # The paste that began this turn is on record.
    run = (await roster.live_runs(parts.db, agent)).get(agent)
    work = run and run.paste and await backlog.next_work(parts.db, agent, only=run.paste.delivery)
    if not (work and work.task):
        raise UserError("You have no task in hand. Only a task can have subtasks, or be one.")
    return work.task
