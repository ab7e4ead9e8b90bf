"""A control group for each sandbox, where cgroup v2 is delegated to us.

Nothing is moved and nobody else's group is written: the service must have been started in a leaf
named `crewline`, as its systemd unit arranges, and the sandboxes' groups are made beside that.
"""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

LEAF = "crewline"
_CONTROLLERS = {"memory", "pids"}
_PREFIX = "sandbox-"


@dataclass(frozen=True)
class Cgroups:
    root: Path

    @classmethod
    def delegated(
        cls, process: Path = Path("/proc/self"), mount: Path = Path("/sys/fs/cgroup")
    ) -> Self | None:
        """Those of a process, if it may make some. This only reads."""
        with suppress(OSError):
            own = mount / (process / "cgroup").read_text().rpartition("0::/")[2].strip()
            root = own.parent
            if (
                own.name == LEAF
                and root != mount
                and {*(root / "cgroup.controllers").read_text().split()} >= _CONTROLLERS
                and os.access(root / "cgroup.subtree_control", os.W_OK)
            ):
                return cls(root)
        return None

    def make(self, name: str, memory: int, processes: int) -> Path:
        """Returns the file that a process joins it by."""
        (self.root / "cgroup.subtree_control").write_text("+memory +pids")
        group = self.root / f"{_PREFIX}{name}"
        group.mkdir()
        (group / "memory.max").write_text(str(memory))
        (group / "memory.oom.group").write_text("1")
        (group / "pids.max").write_text(str(processes))
        with suppress(OSError):  # A kernel may keep no account of swap.
            (group / "memory.swap.max").write_text("0")
        return group / "cgroup.procs"

    def is_populated(self, name: str) -> bool:
        return self._counted(name, "cgroup.events", "populated")

    def ran_out_of_memory(self, name: str) -> bool:
        # `oom_kill` alone also counts when the whole machine ran out.
        return all(self._counted(name, "memory.events", key) for key in ("oom", "oom_kill"))

    def ran_out_of_processes(self, name: str) -> bool:
        return self._counted(name, "pids.events", "max")

    def remove_all_but(self, names: set[str]) -> None:
        """The kernel refuses while one still holds a process."""
        for group in self.root.glob(f"{_PREFIX}*"):
            if group.name.removeprefix(_PREFIX) not in names:
                with suppress(OSError):
                    group.rmdir()

    def _counted(self, name: str, file: str, key: str) -> bool:
        try:
            lines = (self.root / f"{_PREFIX}{name}" / file).read_text().splitlines()
        except OSError:
            return False
        return dict(map(str.split, lines)).get(key, "0") != "0"
