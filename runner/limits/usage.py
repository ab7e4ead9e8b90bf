"""How much disk folders take, and whether that is too much."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from crewline.runner.errors import TooLarge
from crewline.runner.sandbox import Launch, run_to_end

_MEASURING_SECONDS = 120
STEPS = 100
"""Growth counts, and is looked for, in this fraction of the limit."""


async def bytes_in(folders: Iterable[str]) -> int | None:
    """No link is followed, and a file counts once. None if that could not be found out."""
    launch = Launch(("/usr/bin/env", "nice", "du", "-skcx", "--", *folders), {"PATH": os.defpath})
    with suppress(TimeoutError, TooLarge, IndexError, ValueError):
        measured = await run_to_end(launch, timeout=_MEASURING_SECONDS)
        return int(measured.stdout.splitlines()[-1].split()[0]) * 1024
    return None


@dataclass
class Usage:
    """Of one launch."""

    least: int | None
    """Its smallest size. None until it is measured, if an earlier launch left it too large."""
    disk_used: int = 0
    """All that the disk held when it was last measured."""
    measured_at: float = 0

    def outgrows(self, size: int, limit: int) -> bool:
        """One that starts over the limit may go on, and so clean up, while it adds nothing."""
        self.least = size if self.least is None else min(self.least, size)
        return size > max(limit, self.least + limit // STEPS)
