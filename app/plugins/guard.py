"""Every call into a plugin passes here, so that its faults stay its own."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from crewline.app.plugins.commands import Fault
from crewline.app.plugins.loading import described
from crewline.runner import pulse
from crewline.runner.errors import Unreachable, UserError

log = logging.getLogger(__name__)

FIRST_PAUSE = 0.5
LONGEST_PAUSE = 300.0
ABSENCE_PAUSE = 5.0
UNWIND_SECONDS = 1.0

Answer = TypeVar("Answer")


class PluginFailed(UserError):
    """Its words may reach a public thread, so they leave the cause out."""

    def __init__(self, plugin: str) -> None:
        super().__init__(f"The plugin `{plugin}` failed. `crewline plugins` shows the cause.")


class NotRunning(UserError):
    """The plugin is off, has failed to start, or was stopped during the call."""


class Faults:
    """Each lasts until its part next succeeds."""

    def __init__(self, plugin: str) -> None:
        self.plugin = plugin
        self._by_part: dict[str, Fault] = {}

    def all(self) -> tuple[Fault, ...]:
        return tuple(self._by_part.values())

    def note(self, part: str, error: BaseException) -> None:
        last, cause = self._by_part.get(part), described(error)
        self._by_part[part] = Fault(part, cause, time.time(), last.times + 1 if last else 1)
        if last is None or last.cause != cause:
            trace = error.__cause__ if isinstance(error, UserError) else error
            log.error("The plugin %s failed (%s): %s", self.plugin, part, cause, exc_info=trace)

    def clear(self, part: str) -> None:
        self._by_part.pop(part, None)

    def clear_all(self, but: str = "") -> None:
        self._by_part = {part: fault for part, fault in self._by_part.items() if part == but}


class Guard:
    """For one run of a plugin."""

    def __init__(self, faults: Faults) -> None:
        self.faults = faults
        self._calls: set[asyncio.Task[Any]] = set()
        self._closed = False

    async def call(
        self,
        part: str,
        function: Callable[[], Awaitable[Answer]],
        limit: float | None,
        expected: tuple[type[Exception], ...] = (),
    ) -> Answer:
        """Raises only `PluginFailed`, `NotRunning`, or what is `expected` and so no fault."""
        if self._closed:
            raise self._stopped()
        # In a task of its own, which can be left behind if it ignores being cancelled.
        call = asyncio.create_task(_contained(function))
        self._calls.add(call)
        call.add_done_callback(self._forget)
        try:
            with pulse.allowing(limit or pulse.SLOW_SECONDS):
                await asyncio.wait([call], timeout=limit)
        finally:
            is_late = call.cancel()
        if is_late:
            error: BaseException | None = UserError(f"It did not finish within {limit:g} s.")
        else:
            error = asyncio.CancelledError() if call.cancelled() else call.exception()
        if error and self._closed:
            raise self._stopped()
        if error is None or (isinstance(error, expected) and not is_late):
            self.faults.clear(part)
            return call.result()
        self.faults.note(part, error)
        raise PluginFailed(self.faults.plugin)

    async def insist(
        self, part: str, function: Callable[[], Awaitable[object]], limit: float | None
    ) -> None:
        """Call it until it succeeds."""
        pause = FIRST_PAUSE
        while True:
            began = time.monotonic()
            try:
                await self.call(part, function, limit, (Unreachable,))
                return
            except Unreachable:  # No fault of the plugin's.
                pause = min(pause, ABSENCE_PAUSE)
            except PluginFailed:
                if time.monotonic() - began > LONGEST_PAUSE:
                    pause = FIRST_PAUSE
            await asyncio.sleep(pause)
            pause = min(pause * 2, LONGEST_PAUSE)

    async def close(self) -> None:
        self._closed = True
        for call in self._calls:
            if not call.cancelling():
                call.cancel()
        if self._calls:
            await asyncio.wait(self._calls, timeout=UNWIND_SECONDS)

    def _forget(self, call: asyncio.Task[Any]) -> None:
        self._calls.discard(call)
        if not call.cancelled():
            call.exception()  # Its caller may have gone, and asyncio would then log it.

    def _stopped(self) -> NotRunning:
        return NotRunning(f"The plugin `{self.faults.plugin}` was stopped meanwhile. Try again.")


async def _contained(function: Callable[[], Awaitable[Answer]]) -> Answer:
    try:
        return await function()
    except (SystemExit, KeyboardInterrupt) as error:  # These would end the event loop.
        raise RuntimeError(f"It raised {described(error)}") from error
