"""What the trees of processes on this machine hold, from one pass over them all."""

import os
import signal
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")
_IN_MEMORY = ("", "tmp", "dev")
"""The file systems that bubblewrap makes for a sandbox."""


class Counted(NamedTuple):
    pid: int
    parent: int
    threads: int
    resident: int


class Census:
    def __init__(self) -> None:
        self._by_pid = {each.pid: each for each in _everyone()}
        self._children: defaultdict[int, list[Counted]] = defaultdict(list)
        for each in self._by_pid.values():
            self._children[each.parent].append(each)

    def tree(self, root: int) -> list[Counted]:
        """Parents come before their children."""
        found = [self._by_pid[root]] if root in self._by_pid else []
        for each in found:
            found += (child for child in self._children[each.pid] if child.pid != root)
        return found


def holds_more_than(tree: list[Counted], limit: int) -> bool:
    """Counts memory as a cgroup does: shared pages once, and files in `/tmp` too."""
    files = _scratch_bytes(tree)
    if files + sum(each.resident for each in tree) <= limit:
        return False
    return files + sum(map(_own_share, tree)) > limit


def kill(tree: list[Counted]) -> None:
    """None may see another die: a CLI that loses its terminal reports that as an interrupt."""
    # tmux would wake the whole group if it found the first one stopped.
    for number, processes in ((signal.SIGSTOP, tree[1:]), (signal.SIGKILL, tree[::-1])):
        for each in processes:
            with suppress(ProcessLookupError, PermissionError):
                os.kill(each.pid, number)


def _everyone() -> Iterator[Counted]:
    if sys.platform != "linux":
        import psutil

        for process in psutil.process_iter(["ppid", "num_threads", "memory_info"]):
            parent, threads, memory = map(process.info.get, ("ppid", "num_threads", "memory_info"))
            yield Counted(process.pid, parent or 0, threads or 1, memory.rss if memory else 0)
        return
    # Several times faster than psutil, which reads three files for these.
    for name in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208
        with suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb", 0) as file:  # noqa: PTH123
            fields = file.read(1024).rpartition(b")")[2].split()
            yield Counted(int(name), int(fields[1]), int(fields[17]), int(fields[21]) * _PAGE_BYTES)


def _own_share(process: Counted) -> int:
    """Slow for a large process. Mapped files are left out, as the kernel can drop those."""
    try:
        lines = Path(f"/proc/{process.pid}/smaps_rollup").read_text().splitlines()[1:]
    except PermissionError:
        return process.resident
    except OSError:
        return 0 if sys.platform == "linux" else process.resident
    kib = {name: int(size) for name, size, *_ in map(str.split, lines)}
    return (kib.get("Pss:", 0) - kib.get("Pss_File:", 0)) * 1024


def _scratch_bytes(tree: list[Counted]) -> int:
    with suppress(OSError):
        ours = Path("/proc/self/ns/mnt").readlink()
        for each in tree:
            inside = Path(f"/proc/{each.pid}")
            if (inside / "ns/mnt").readlink() != ours:
                # Until it is set up, a sandbox still sees the machine's own.
                sizes = [
                    os.statvfs(inside / "root" / name)
                    for name in _IN_MEMORY
                    if (inside / "root" / name).stat().st_dev != Path("/", name).stat().st_dev
                ]
                return sum((size.f_blocks - size.f_bfree) * size.f_frsize for size in sizes)
    return 0
