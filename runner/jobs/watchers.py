"""One task for each supervised command that needs watching, and none for the rest."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from crewline.runner.jobs.supervised import Supervised
from crewline.runner.pool.parts import Parts

log = logging.getLogger(__name__)

_RETRY_SECONDS = 2


class Watchers:
    """`watch` returns when nothing is left to do, and is called again after a fault."""

    def __init__(
        self, parts: Parts, kind: str, watch: Callable[[str, Supervised], Awaitable[None]]
    ) -> None:
        self._parts = parts
        self._kind = kind
        self._watch = watch
        self._watched: dict[str, tuple[Supervised, asyncio.Task[None]]] = {}

    def wake(self, name: str) -> asyncio.Task[None]:
        if name not in self._watched:
            process = Supervised(self._parts, self._kind, name)
            task = asyncio.create_task(self._keep_watching(name, process), name=process.pane)
            self._watched[name] = process, task
        process, task = self._watched[name]
        process.woken.set()
        return task

    def wake_all(self) -> None:
        for process, _ in self._watched.values():
            process.woken.set()

    def count(self) -> int:
        return len(self._watched)

    def doubt_pane(self, pane: str) -> None:
        for process, _ in self._watched.values():
            if process.pane == pane:
                process.woken.set()

    async def close(self) -> None:
        """The commands run on."""
        tasks = [task for _, task in self._watched.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _keep_watching(self, name: str, process: Supervised) -> None:
        try:
            while process.woken.is_set():
                process.woken.clear()
                try:
                    await self._watch(name, process)
                except Exception:
                    log.exception("Watching %s failed, and will be tried again", process.pane)
                    await asyncio.sleep(_RETRY_SECONDS)
                    process.woken.set()
        finally:
            del self._watched[name]
