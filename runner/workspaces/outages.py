"""Waiting out a bad moment of a git server, or of the way to it."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable
from typing import TypeVar

from crewline.runner.errors import UserError
from crewline.runner.workspaces.git import GitError

log = logging.getLogger(__name__)

PAUSES: tuple[float, ...] = (0.5, 1, 2, 4, 8, 15, 30, 60)
NEW_TOKEN_PAUSES: tuple[float, ...] = (0.5, 1, 2, 4, 8)

# In the words of git and curl, and of Git LFS.
_PASSING = re.compile(
    r"(returned error:|HTTP) (429|5\d\d)|empty reply from server|connection reset|early EOF"
    r"|unexpected disconnect|could not resolve host|failed to connect|timed out|too slow"
    r"|server error:? https?:|rate limit|dial tcp"
    # A token that has lapsed. A later try gets another.
    r"|could not read username",
    re.IGNORECASE,
)
_TURNED_AWAY = re.compile(r"fatal: repository '[^']*' not found|returned error: 403")

T = TypeVar("T")


async def once_admitted(step: Callable[[], Awaitable[T]]) -> T:
    """For some seconds, a git server can treat a new token as one that has no access."""
    for pause in NEW_TOKEN_PAUSES:
        try:
            return await step()
        except UserError as error:
            if not _TURNED_AWAY.search(str(error)):
                raise
        await asyncio.sleep(pause)
    return await step()


async def patiently(fetch: Callable[[], Awaitable[None]]) -> None:
    """A refusal that lasts is raised, and any other failure once the pauses are used up."""
    for pause in PAUSES:
        try:
            return await once_admitted(fetch)
        except GitError as error:
            if not _PASSING.search(str(error)):
                raise
            log.warning("Will fetch again in %g s: %s", pause, error)
        await asyncio.sleep(pause)
    return await once_admitted(fetch)
