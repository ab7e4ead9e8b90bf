"""A plugin's panels of dashboards. Loaded only with a bot."""

import time

from crewline.app.plugins.guard import Guard, NotRunning, PluginFailed
from crewline.bot.github import Thread
from crewline.bot.plugins import Box, Panel
from crewline.bot.publish.panels import Source

PANEL_SECONDS = 2.0
REST_SECONDS = 300.0
"""Every writer waits for a panel, so one that hung is left out for a while."""


class GuardedPanel:
    def __init__(self, place: int, source: Source, guard: Guard) -> None:
        self._part = f"dashboard {place + 1}" if place else "dashboard"
        self._source = source
        self._guard = guard
        self._resting_until = 0.0

    async def __call__(self, thread: Thread) -> Panel | None:
        if (began := time.monotonic()) < self._resting_until:
            return None
        try:
            return await self._guard.call(self._part, lambda: self._checked(thread), PANEL_SECONDS)
        except (PluginFailed, NotRunning):
            if time.monotonic() - began >= PANEL_SECONDS:
                self._resting_until = began + REST_SECONDS
            return None

    async def _checked(self, thread: Thread) -> Panel | None:
        """One of the wrong shape must fail here, and not in the drawing of every dashboard."""
        if (panel := await self._source(thread)) is None:
            return None
        lines = [panel.lines] if isinstance(panel.lines, str) else [*map(str, panel.lines)]
        boxes = [Box(str(box.label), box.command) for box in panel.boxes]
        return Panel(lines, boxes, str(panel.state), bool(panel.alone))
