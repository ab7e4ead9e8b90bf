"""The free space where the state lies, and a reserve that lets a full disk still be reported."""

import asyncio
import errno
import logging
import math
import os
import sqlite3
from contextlib import suppress
from pathlib import Path

from crewline.runner import pulse

log = logging.getLogger(__name__)

MIB = 2**20
RESERVE_BYTES = 16 * MIB
FLOOR_BYTES = 4 * MIB
"""With less than this, a write to the database waits."""
FEWEST_FILES = 500
_RETRY_SECONDS = 0.5


def is_full_disk(error: BaseException) -> bool:
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    return getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL


class Room:
    def __init__(self, folder: Path) -> None:
        self.wanted = 0
        """With fewer bytes free than this, `short` is set."""
        self.short = asyncio.Event()
        self._folder = folder
        self._reserve = folder / "reserve"

    @property
    def enough(self) -> int:
        """To go on after a pause. Well above `wanted`, or work would pause again at once."""
        return self.wanted * 3 // 2 + RESERVE_BYTES

    def free(self) -> int:
        """In bytes. There are none to use where hardly a file more can be made."""
        disk = os.statvfs(self._folder)
        return 0 if disk.f_files and disk.f_favail < FEWEST_FILES else disk.f_bavail * disk.f_frsize

    def used(self) -> int:
        disk = os.statvfs(self._folder)
        return (disk.f_blocks - disk.f_bfree) * disk.f_frsize

    def is_short(self) -> bool:
        if is_short := self.free() < self.wanted:
            self.short.set()
        return is_short

    def can_write(self) -> bool:
        """Gives the reserve up, if that is what it takes."""
        if not self.is_short() and self.wanted >= FLOOR_BYTES:
            return True
        if self.free() < FLOOR_BYTES:
            self._reserve.unlink(missing_ok=True)
        disk = os.statvfs(self._folder)
        return disk.f_bavail * disk.f_frsize >= FLOOR_BYTES

    async def for_writing(self) -> None:
        """A writer that waits loses nothing, where one that fails would have to retry."""
        if self.can_write():
            return
        log.warning("The disk of %s is full, so a write waits for room.", self._folder)
        with pulse.allowing(math.inf):
            while not self.can_write():
                await asyncio.sleep(_RETRY_SECONDS)

    def keep_reserve(self) -> None:
        if not self._reserve.exists() and self.free() > 2 * RESERVE_BYTES:
            with suppress(OSError):
                self._reserve.touch(mode=0o600)
                # Zeros would take no space on a file system that compresses.
                self._reserve.write_bytes(os.urandom(MIB) * (RESERVE_BYTES // MIB))
