"""Finds or opens the issue for a request that came from a schedule, the CLI or REST."""

import asyncio
import math
from itertools import count

from crewline.bot.commands.order import Parts
from crewline.bot.commands.retrying import pause_after
from crewline.bot.github import Json, Repository
from crewline.bot.publish import writes
from crewline.runner.errors import NotFound, UserError


async def installed(parts: Parts, name: str) -> Repository:
    if parts.repositories.named(name) is None:
        await parts.repositories.refresh()
    if (repository := parts.repositories.named(name)) is None:
        raise NotFound(f"The App is not installed on {name}.")
    return repository


async def read(parts: Parts, repository: Repository, path: str) -> Json:
    """It does not wait for GitHub to come back: the bot may be reopened meanwhile."""
    response = await parts.github.request("GET", path, installation=repository.installation)
    found: Json = response.json()
    return found


async def open_issue(
    parts: Parts,
    repository: Repository,
    key: str,
    title: str,
    body: str,
    longest_pause: float = math.inf,
) -> int:
    """Its number, once GitHub has it. A key opens one issue."""
    async with parts.db.write() as tx:
        await parts.publisher.outbox.issue(tx, repository.id, key, title, body)
    for looks in count():
        await asyncio.sleep(min(pause_after(looks), longest_pause))
        is_pending, number = await writes.issue_number(parts.db, key)
        if not is_pending:
            break
    if number is None:
        raise UserError(f"GitHub would not open an issue in {repository.full_name}.")
    return number
