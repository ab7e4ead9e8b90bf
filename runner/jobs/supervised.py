"""One command under its keeper, in a pane. All that is known of it is on disk or in tmux."""

import asyncio
import json
import math
import os
import shutil
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from crewline.runner.files import replace_file
from crewline.runner.jobs import keeper
from crewline.runner.network.visitors import Visitor
from crewline.runner.pausing.freezing import freeze
from crewline.runner.pool import channels
from crewline.runner.pool.parts import Parts
from crewline.runner.pool.sentry import LOOK_SECONDS, Lapse
from crewline.runner.sandbox import PYTHON, Launch
from crewline.runner.waking import woken_or_after

LAPSED = "the git settings of its folder were replaced, which lifts their protection in a sandbox"
_LONGEST_WAIT = 300
"""A keeper that is killed rings no bell."""


class Supervised:
    def __init__(self, parts: Parts, kind: str, name: str) -> None:
        places = parts.launcher.places
        self.pane = f"+{kind}-{name}"  # No agent's session starts with a plus.
        self.folder = places.state / kind / name
        self.sockets = places.runtime / kind / name
        self.woken = asyncio.Event()
        self._panes = parts.panes
        self._pause = parts.pause
        self._sandbox = parts.launcher.worksites.sandbox
        self._guard = parts.launcher.guard
        self._script = self.folder / "launch.sh"
        self._frozen = self.folder / "frozen.json"
        self._lapse: Lapse | None = None
        self._is_frozen = False

    def make_folders(self) -> None:
        for folder in (self.folder, self.sockets):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def prepare(self, launch: Launch, frozen: Sequence[Path], seconds: float = 0) -> None:
        """`frozen` is what it must not write in a folder of the user's."""
        (self.folder / keeper.OUTCOME).unlink(missing_ok=True)
        replace_file(self._frozen, json.dumps([time.time(), list(map(str, frozen))]))
        self._lapse = None
        kept = (str(PYTHON), "-IS", keeper.__file__, str(self.folder), str(math.ceil(seconds)))
        script = replace(launch, argv=(*kept, *launch.argv)).script()
        replace_file(self._script, f'/bin/rm -f -- "$0"\n{script}')

    async def connect(self, opened: ExitStack, visitor: Visitor) -> None:
        """Its keeper's bell, and a guarded way out that leads to no model and no MCP tool."""
        self.make_folders()
        channels.open_bell(self.folder, self.woken.set, opened)
        await channels.open_proxy(self.sockets, self._guard.gate(visitor), opened)

    async def start(self) -> None:
        """Safe to repeat: the script removes itself as it starts."""
        if await self._panes.look(self.pane) is None and self._script.exists():
            await self._panes.open(self.pane, self._script)

    async def alive(self) -> bool:
        pane = await self._panes.look(self.pane)
        return pane is not None and not pane.dead and self.outcome() is None

    async def follow_pause(self) -> bool:
        """Freeze it or thaw it, as is due. True while work is paused."""
        paused = self._pause.is_on
        await self._set_frozen(paused)
        return paused

    async def _set_frozen(self, frozen: bool) -> None:
        mark = self.folder / keeper.PAUSED
        if not (frozen or self._is_frozen or mark.exists()):
            return
        if frozen:
            with suppress(OSError):  # On a full disk only its clock goes on.
                mark.touch()
        await freeze(self._panes, self.pane, frozen=frozen)
        self._is_frozen = frozen
        if not frozen:
            mark.unlink(missing_ok=True)
        if pid := await self._panes.pid(self.pane):
            with suppress(ProcessLookupError):
                os.kill(pid, keeper.LOOK_AT_PAUSE)

    def outcome(self) -> str | None:
        """Its exit status or `keeper.TIMED_OUT`. None if it was ended from outside."""
        with suppress(FileNotFoundError):
            return (self.folder / keeper.OUTCOME).read_text() or None
        return None

    def breach(self) -> str | None:
        """The limit that has ended it. Only the first to ask is told."""
        return self._sandbox.release(self.pane)

    async def wait(self, seconds: float = math.inf) -> bool:
        """Until it is woken, or for that long. False as soon as its read-only mounts lapse."""
        if self._lapse is None:
            since, paths = json.loads(self._frozen.read_text())
            self._lapse = Lapse(tuple(map(Path, paths)), since)
        until = time.monotonic() + min(seconds, _LONGEST_WAIT)
        pace = LOOK_SECONDS if self._lapse.paths else math.inf
        while not self._lapse.happened():
            if (left := until - time.monotonic()) <= 0 or await self.nap(min(left, pace)):
                return True
        return False

    async def nap(self, seconds: float) -> bool:
        """True if it was woken."""
        return await woken_or_after(self.woken, seconds)

    async def end(self, *, gently: bool = True) -> None:
        self._script.unlink(missing_ok=True)
        await self._set_frozen(False)
        until = time.monotonic() + keeper.GRACE_SECONDS * 2
        if await self.alive():
            await self._panes.press(self.pane, "C-c" if gently else "C-\\")
        while await self.alive() and time.monotonic() < until:
            await asyncio.sleep(0.05)
        await self._panes.end(self.pane)

    def clear(self) -> None:
        self.breach()
        shutil.rmtree(self.sockets, ignore_errors=True)
