"""Noticing that `config.yaml`, or a file that it names, was saved."""

import asyncio
from collections.abc import Iterable
from pathlib import Path

LOOK_SECONDS = 0.7
SETTLE_SECONDS = 0.2

_Stamp = tuple[int, ...] | None


class Watch:
    """By `stat`, which unlike inotify sees through links, renames and network shares."""

    def __init__(self, files: Iterable[Path]) -> None:
        self.follow(files)

    def follow(self, files: Iterable[Path]) -> None:
        """Call it before reading them, so that no later change is missed."""
        self._seen = {file: _stamp(file) for file in files}

    def add(self, files: Iterable[Path]) -> None:
        self._seen = {file: _stamp(file) for file in files} | self._seen

    async def changed(self) -> None:
        """Returns once a file has changed and then come to rest: an editor saves in steps."""
        while (now := self._look()) == self._seen:
            await asyncio.sleep(LOOK_SECONDS)
        while True:
            await asyncio.sleep(SETTLE_SECONDS)
            before, now = now, self._look()
            if now == before:
                return

    def _look(self) -> dict[Path, _Stamp]:
        return {file: _stamp(file) for file in self._seen}


def _stamp(file: Path) -> _Stamp:
    try:
        found = file.stat()
    except (OSError, ValueError):
        return None
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns
