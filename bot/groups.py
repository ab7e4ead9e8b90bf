"""Asks the runner for a group that may not have been opened yet, or may have been pruned."""

from crewline.runner.commands import GetGroup
from crewline.runner.errors import NotFound
from crewline.runner.ports import Runner
from crewline.runner.values import Group


async def find_group(runner: Runner, name: str) -> Group | None:
    try:
        return await runner.execute(GetGroup(name))
    except NotFound:
        return None
