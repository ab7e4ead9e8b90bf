"""Sees a new run through its first screens, until it takes keys."""

import asyncio
import re
import time
from contextlib import suppress
from dataclasses import replace

from crewline.runner.integrations.base import TOOLS_LISTED
from crewline.runner.pool.parts import Parts
from crewline.runner.pool.process import Process
from crewline.runner.pool.records import Run
from crewline.runner.pool.steps import Wait

_SCREEN_SECONDS = 0.01
_SILENT_START_SECONDS = 0.5
"""How long a plain command that prints nothing is given to start."""
_BUSY_START_SECONDS = 15
"""The same, while it is still computing or reading from the disk."""
_NOTICE_SECONDS = 0.05


class StartUp:
    def __init__(self, parts: Parts, agent: str, process: Process) -> None:
        self._parts = parts
        self._agent = agent
        self._process = process
        self.tools_listed = False
        self._listed_at = 0.0
        self._rested_run: int | None = None

    async def note_tools(self) -> None:
        process = self._process
        if self.tools_listed and process.run:
            self.tools_listed, self._listed_at = False, time.time()
            if signals := list(process.kind.from_hook(TOOLS_LISTED, None)):
                await process.change(process.run, signals)

    async def pass_notices(self, run: Run) -> Wait:
        patience, panes = self._parts.patience, self._parts.panes
        if not (notices := self._process.kind.start_notices):
            return Wait(min(run.started_at + patience.start, time.time() + patience.transcript))
        screen = await panes.screen(self._agent)
        for pattern, key in notices:
            if re.search(pattern, screen, re.MULTILINE):
                await panes.press(self._agent, key)
                # A second key would land in whatever comes next.
                with suppress(TimeoutError):
                    async with asyncio.timeout(patience.interrupt):
                        while re.search(pattern, await panes.screen(self._agent), re.MULTILINE):
                            await asyncio.sleep(_SCREEN_SECONDS)
                break
        return Wait(time.time() + _NOTICE_SECONDS)

    async def find_input_box(self, run: Run) -> Wait | None:
        """None once the run is ready."""
        patience = self._parts.patience
        until = run.started_at + patience.tools
        if self._listed_at > run.started_at:
            until = self._listed_at + patience.taking_tools
        if self._process.kind.awaits_tools and time.time() < until:
            return Wait(min(until, time.time() + patience.transcript))
        screen, now = await self._parts.panes.screen(self._agent), time.time()
        found = run.input_box in screen
        if not (run.input_box or self._process.kind.has_hooks):
            found = bool(screen) or await self._has_started_silently(run, now)
            pane = found and await self._parts.panes.look(self._agent)
            found = bool(pane and not pane.dead)
        if not found:
            return Wait(now + max(_SCREEN_SECONDS, min(now - run.heard_at, 1) / 5))
        await self._process.change(replace(run, ready=True))
        return None

    async def _has_started_silently(self, run: Run, now: float) -> bool:
        """On a busy machine the time alone says little, and early keys may be thrown away."""
        if (waited := now - run.started_at) <= _SILENT_START_SECONDS:
            return False
        pid = await self._parts.panes.pid(self._agent)
        rests = pid is not None and await asyncio.to_thread(_is_at_rest, pid)
        # Twice in a row, as one look can miss work that passes from one process to another.
        rested, self._rested_run = self._rested_run == run.id, run.id if rests else None
        return (rests and rested) or waited > _BUSY_START_SECONDS


def _is_at_rest(pid: int) -> bool:
    import psutil

    busy = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
    with suppress(psutil.Error):
        head = psutil.Process(pid)
        return all(each.status() not in busy for each in (head, *head.children(recursive=True)))
    return False
