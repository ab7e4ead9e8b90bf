"""Holds each agent, job, service and check to its memory and processes, and remembers why not.

A cgroup does that where there is one. Elsewhere `look` counts them. No rlimit bounds memory, since
runtimes and sanitizers map far more than they use.
"""

import asyncio
import logging
import os
import re
import secrets
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic_core import from_json, to_json

from crewline.runner.sandbox import census
from crewline.runner.sandbox.cgroups import Cgroups
from crewline.runner.sandbox.confinement import Launch
from crewline.runner.settings import Limits

log = logging.getLogger(__name__)

GIB = 2**30
# If it cannot join, as under a tmux server from before the unit, it is counted instead.
_JOIN = ("/bin/sh", "-c", '{ echo $$ >"$0"; } 2>/dev/null; exec "$@"')


@dataclass
class Charge:
    """One launch. It is kept in a file too, as what it describes outlives the service."""

    memory: int
    processes: int
    folders: list[str] = field(default_factory=list)
    """What it can write in Crewline's state."""
    cgroup: str = ""
    breach: str | None = None

    @property
    def too_much_memory(self) -> str:
        return f"it took more than {self.memory / GIB:.3g} GiB of memory (`limits.memory_gib`)"

    @property
    def too_many_processes(self) -> str:
        return f"it reached {self.processes:,} processes and threads (`limits.processes`)"


def memory_limit(limits: Limits) -> int:
    if limits.memory_gib:
        return int(limits.memory_gib * GIB)
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2


def rlimit_counts_by_sandbox() -> bool:
    """Before Linux 5.14 it counts all of a user's processes together. It never binds root."""
    release = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))
    return sys.platform == "linux" and release >= (5, 14) and os.getuid() != 0


class Enforcer:
    def __init__(self, limits: Limits, state: Path, notes: Path) -> None:
        self.limits = limits
        self.cgroups = Cgroups.delegated()
        self.charges: dict[str, Charge] = {}
        self.children: dict[str, int] = {}
        """The first process of each that runs outside tmux."""
        self.admitted = asyncio.Event()
        self._state = state
        self._notes = notes

    def recall(self) -> None:
        for note in self._notes.glob("*"):
            with suppress(OSError, ValueError):
                self.charges[note.name] = Charge(**from_json(note.read_bytes()))

    def preamble(self) -> list[str]:
        """Shell lines for the start of a sandbox."""
        # When the machine itself runs out, the kernel should pick a sandbox before the service.
        lines = ["{ echo 500 >/proc/self/oom_score_adj; } 2>/dev/null"]
        if rlimit_counts_by_sandbox():
            most = self.limits.processes  # bash has one letter for it, and dash another.
            lines.append(f"{{ ulimit -u {most} || ulimit -p {most}; }} 2>/dev/null")
        return lines

    def admit(self, name: str, launch: Launch, writable: Iterable[Path]) -> Launch:
        folders = [str(path) for path in writable if path.is_relative_to(self._state)]
        charge = Charge(memory_limit(self.limits), self.limits.processes, folders)
        self.charges[name] = charge
        if self.cgroups:
            charge.cgroup = f"{name}-{secrets.token_hex(4)}"
            try:
                door = self.cgroups.make(charge.cgroup, charge.memory, charge.processes)
                launch = replace(launch, argv=(*_JOIN, str(door), *launch.argv))
            except OSError as error:
                log.warning("%s gets no cgroup, and is counted instead: %s", name, error)
        self._note(name, charge)
        self.admitted.set()
        return launch

    def release(self, name: str) -> str | None:
        """Once it has ended. Answers with the limit that ended it, worded to follow "as"."""
        self.children.pop(name, None)
        if (charge := self.charges.pop(name, None)) is None:
            return None
        (self._notes / name).unlink(missing_ok=True)
        breach = charge.breach or self._kernel_saw(charge)
        if self.cgroups:
            self.cgroups.remove_all_but({each.cgroup for each in self.charges.values()})
        return breach

    async def look(self, panes: Mapping[str, int]) -> None:
        """End whatever is past a limit."""
        running = [
            (name, pid, charge)
            for name, pid in {**panes, **self.children}.items()
            if (charge := self.charges.get(name))
        ]
        for name, pid, charge, breach in await asyncio.to_thread(self._survey, running):
            if self.charges.get(name) is charge:
                await self.stop(name, pid, breach)

    async def stop(self, name: str, pid: int, breach: str) -> None:
        if (charge := self.charges.get(name)) and not charge.breach:
            log.warning("%s is stopped, as %s.", name, breach)
            charge.breach = breach
            self._note(name, charge)
        await asyncio.to_thread(lambda: census.kill(census.Census().tree(pid)))

    def _survey(self, running: list[tuple[str, int, Charge]]) -> list[tuple[str, int, Charge, str]]:
        found, everyone = [], None
        for name, pid, charge in running:
            if self.cgroups and self.cgroups.is_populated(charge.cgroup):
                breach = self._kernel_saw(charge)
            else:
                everyone = everyone or census.Census()
                breach = _counted(everyone.tree(pid), charge)
            if breach:
                found.append((name, pid, charge, breach))
        return found

    def _kernel_saw(self, charge: Charge) -> str | None:
        if self.cgroups and self.cgroups.ran_out_of_memory(charge.cgroup):
            return charge.too_much_memory
        if self.cgroups and self.cgroups.ran_out_of_processes(charge.cgroup):
            return charge.too_many_processes
        return None

    def _note(self, name: str, charge: Charge) -> None:
        with suppress(OSError):  # A full disk must not keep a limit from holding.
            self._notes.mkdir(mode=0o700, exist_ok=True)
            (self._notes / name).write_bytes(to_json(charge))


def _counted(tree: list[census.Counted], charge: Charge) -> str | None:
    if sum(each.threads for each in tree) >= charge.processes:
        return charge.too_many_processes
    return charge.too_much_memory if census.holds_more_than(tree, charge.memory) else None
