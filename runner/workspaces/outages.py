"""Waiting out a bad moment of a git server, or of the way to it."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable

from crewline.runner.workspaces.git import GitError

log = logging.getLogger(__name__)

PAUSES: tuple[float, ...] = (0.5, 1, 2, 4, 8, 15, 30, 60)

# In the words of git and curl, and of Git LFS.
_PASSING = re.compile(
    r"(returned error:|HTTP) (429|5\d\d)|empty reply from server|connection reset|early EOF"
    r"|unexpected disconnect|could not resolve host|failed to connect|timed out|too slow"
    r"|server error:? https?:|rate limit|dial tcp"
    # A token that has lapsed. A later try gets another.
    r"|could not read username",
    re.IGNORECASE,
)


async def patiently(fetch: Callable[[], Awaitable[None]]) -> None:
    """A refusal is raised at once, and any other failure once the pauses are used up."""
    for pause in PAUSES:
        try:
            return await fetch()
        except GitError as error:
            if not _PASSING.search(str(error)):
                raise
            log.warning("Will fetch again in %g s: %s", pause, error)
        await asyncio.sleep(pause)
    return await fetch()
