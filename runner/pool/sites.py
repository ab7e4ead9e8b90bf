"""Finds an agent's workspace."""

from crewline.runner.pool import roster
from crewline.runner.pool.parts import Parts
from crewline.runner.pool.worksites import Site


async def site_of(parts: Parts, agent: str) -> Site:
    member = await roster.member(parts.db, agent)
    checkout, _ = await roster.workspace_of(parts.db, member.group)
    return await parts.launcher.worksites.site(member, member.assignment(parts.settings), checkout)
