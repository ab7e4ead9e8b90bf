"""The CI of pull requests that have a dashboard, where the App may read it."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import NoReturn

from crewline.bot.commands.order import Parts
from crewline.bot.github import GitHubError, Json, Refused, Thread
from crewline.bot.publish.dashboard import Checks

log = logging.getLogger(__name__)

LOOK_SECONDS = 60.0
_WATCH_SECONDS = 600
"""After a sign of life. Checks appear a while after their push."""
_WATCH_PENDING_SECONDS = 6 * 3600
_REFUSAL_HOLDS = 3600
_HARMLESS = ("success", "neutral", "skipped")
_PAGE, _PAGES = 100, 10


class CheckWatcher:
    def __init__(self, parts: Parts, redraw: Callable[[Thread], Awaitable[None]]) -> None:
        self.known: dict[Thread, Checks] = {}
        self._parts = parts
        self._redraw = redraw
        self._woken = asyncio.Event()
        self._alive_at: dict[Thread, float] = {}
        self._due: dict[Thread, float] = {}
        self._refused_until: dict[int, float] = {}

    def watch(self, thread: Thread) -> None:
        now = time.monotonic()
        if now >= self._refused_until.get(thread.repository, 0):
            self._alive_at[thread] = now
            if thread not in self._due:
                self._due[thread] = now
                self._woken.set()

    async def run(self) -> NoReturn:
        while True:
            self._woken.clear()
            for thread in [each for each, due in self._due.items() if due <= time.monotonic()]:
                self._due[thread] = time.monotonic() + LOOK_SECONDS
                try:
                    await self._look(thread)
                except GitHubError as error:
                    log.warning("Could not read the checks of #%d: %s", thread.number, error)
                except Exception:
                    log.exception("Could not show the checks of #%d", thread.number)
                is_pending = thread in self.known and self.known[thread].pending
                patience = _WATCH_PENDING_SECONDS if is_pending else _WATCH_SECONDS
                is_refused = time.monotonic() < self._refused_until.get(thread.repository, 0)
                if is_refused or time.monotonic() - self._alive_at[thread] > patience:
                    del self._due[thread], self._alive_at[thread]
            pause = min(self._due.values()) - time.monotonic() if self._due else None
            with suppress(TimeoutError):
                async with asyncio.timeout(pause):
                    await self._woken.wait()

    async def _look(self, thread: Thread) -> None:
        try:
            runs = await self._runs(thread)
        except Refused as refusal:
            if refusal.status == 403:
                self._refused_until[thread.repository] = time.monotonic() + _REFUSAL_HOLDS
            runs = []
        ended = [run for run in runs if run["status"] == "completed"]
        failed = tuple(sorted(run["name"] for run in ended if run["conclusion"] not in _HARMLESS))
        checks = Checks(len(runs), len(runs) - len(ended), failed)
        if checks != self.known.get(thread, Checks()):
            self.known[thread] = checks
            await self._redraw(thread)

    async def _runs(self, thread: Thread) -> list[Json]:
        if (repository := self._parts.repositories.get(thread.repository)) is None:
            return []
        request, installation = self._parts.github.request, repository.installation
        path = f"{repository.path}/pulls/{thread.number}"
        head = (await request("GET", path, installation=installation)).json()["head"]["sha"]
        path = f"{repository.path}/commits/{head}/check-runs"
        runs: list[Json] = []
        for page in range(1, _PAGES + 1):
            params = {"per_page": _PAGE, "page": page}
            found = (await request("GET", path, installation=installation, params=params)).json()
            runs += found["check_runs"]
            if len(runs) >= found["total_count"]:
                break
        return runs
