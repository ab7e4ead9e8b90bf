"""Routine changes that come faster than dashboards are worth drawing, as on a large cluster."""

import asyncio
import itertools

AT_ONCE_IN_A_SECOND = 50
_BATCH = 10
_PAUSE_SECONDS = 0.2


class Rush:
    def __init__(self) -> None:
        self._second = 0
        self._count = 0
        self._put_off: dict[str, None] = {}
        self._grown = asyncio.Event()

    def puts_off(self, group: str, now: float) -> bool:
        """If so, `next_groups` gives that group later, once for all its changes."""
        self._count = self._count + 1 if int(now) == self._second else 1
        self._second = int(now)
        if self._put_off or self._count > AT_ONCE_IN_A_SECOND:
            self._put_off[group] = None
            self._grown.set()
        return group in self._put_off

    async def next_groups(self) -> list[str]:
        """Those that have waited longest."""
        await self._grown.wait()
        await asyncio.sleep(_PAUSE_SECONDS)
        groups = list(itertools.islice(self._put_off, _BATCH))
        for group in groups:
            del self._put_off[group]
        if not self._put_off:
            self._grown.clear()
        return groups
