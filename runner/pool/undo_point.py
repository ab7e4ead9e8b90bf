"""Has a clone recorded between an agent's turns, so that its next task can be taken back."""

import asyncio
import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from crewline.runner import pulse
from crewline.runner.history.snapshots import Snapshots
from crewline.runner.pool.records import Run, Work

_QUICK_SECONDS = 1
_LONGEST_HOLD_SECONDS = 20
"""Claude Code gives its prompt hook 30."""


class UndoPoint:
    def __init__(self, snapshots: Snapshots) -> None:
        self._snapshots = snapshots
        self.is_stale = False
        """The workspace may have changed since its last snapshot."""
        self.is_awaited = False
        self._began: float | None = None
        self._was_quick = False

    def follow(self, group: str, run: Run | None, queued: Work | None) -> None:
        if run and (run.busy or run.paste):
            self.is_stale = True
        elif self.is_stale:
            self.is_stale, self._began = False, time.monotonic()
            self._snapshots.begin(group)
            # Work that was queued anyway can wait for it. A new request must not.
            self.is_awaited = queued is not None

    def prepared(self, group: str, *, pristine: bool) -> None:
        self.is_stale = not pristine
        if pristine:
            self._snapshots.begin(group, pristine=True)
            self.is_awaited, self._began = True, None

    async def taken(self, group: str) -> None:
        self._was_quick = False
        await self._snapshots.taken(group)
        if self._began is not None:  # That of a new clone reads no file, and tells nothing.
            self._was_quick = time.monotonic() - self._began < _QUICK_SECONDS

    def can_wait_in_a_hook(self, group: str) -> bool:
        """A hook's time is limited, so that is no place to wait for a large clone or a restore."""
        return self._was_quick and not self._snapshots.restoring[group].locked()

    async def wait_in_a_hook(self, group: str) -> None:
        self.is_awaited = False
        with suppress(TimeoutError), pulse.allowing(pulse.SLOW_SECONDS):
            async with asyncio.timeout(_LONGEST_HOLD_SECONDS):
                await self.taken(group)
        await self._snapshots.make_way(group)


@contextmanager
def holding_prompts(channels: Path) -> Iterator[bool]:
    """If it gives True, the run's prompt hook waits until this ends or the service dies."""
    folder = os.open(channels, os.O_RDONLY)
    try:
        yield _lock(folder)
    finally:
        os.close(folder)


def _lock(folder: int) -> bool:
    with suppress(OSError):
        fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False
