"""A file system put together from an allow-list, as arguments for bubblewrap."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import Self

_MAX_LINKS = 40


class Access(StrEnum):
    OPTIONAL = "--ro-bind-try"
    """Read-only, and no loss if it has been uninstalled since."""
    READ = "--ro-bind"
    WRITE = "--bind"
    DEVICE = "--dev-bind"


@dataclass
class Mounts:
    """Everything appears at its real path, and the links that lead there are made anew."""

    shown: dict[str, Access] = field(default_factory=dict)
    hidden: set[str] = field(default_factory=set)
    links: dict[str, str] = field(default_factory=dict)

    def copy(self) -> Self:
        return type(self)(dict(self.shown), set(self.hidden), dict(self.links))

    def follow(self, path: Path) -> Path:
        """The real path. Each link on the way will exist inside too."""
        # In strings, since a first launch follows each of the thousand links on PATH.
        real, pending = "", str(path).split("/")
        followed = 0
        while pending:
            name = pending.pop(0)
            if name in ("", "."):
                continue
            step = real.rpartition("/")[0] if name == ".." else f"{real}/{name}"
            if followed < _MAX_LINKS and os.path.islink(step):  # noqa: PTH114 (never raises)
                followed += 1
                target = self.links[step] = os.readlink(step)  # noqa: PTH115
                pending[:0] = target.split("/")
                real = "" if target.startswith("/") else real
            else:
                real = step
        return Path(real or "/")

    def show(self, path: Path, access: Access = Access.OPTIONAL) -> None:
        real = str(self.follow(path))
        if access is not Access.OPTIONAL or (os.access(real, os.R_OK) and not self.shows(real)):
            self.shown[real] = access

    def hide(self, real: Path) -> None:
        """Make it appear empty, except for what is shown further down."""
        self.hidden.add(str(real))

    def shows(self, real: str | Path) -> bool:
        return self._access(_upwards(str(real))) is not None

    def writable(self, real: Path) -> bool:
        return self._access(_upwards(str(real))) is Access.WRITE

    def arguments(self) -> list[str]:
        shows = cache(self.shows)  # The thousand links on PATH lie in a few folders.

        def covered(path: str) -> bool:
            return shows(path.rpartition("/")[0])

        steps: list[tuple[str, tuple[str, ...]]] = []
        for path, access in self.shown.items():
            if path not in self.hidden and not (access is Access.OPTIONAL and covered(path)):
                steps.append((path, (access.value, path, path)))
        for path in self.hidden:
            if covered(path) or path in self.shown:
                steps.append((path, _cover(path)))
        for path, target in self.links.items():
            if not covered(path) and not path.startswith(("/dev/", "/proc/")):
                steps.append((path, ("--symlink", target, path)))
        # A folder sorts before its contents, so the deeper rule wins.
        return [argument for _, step in sorted(steps) for argument in step]

    def _access(self, paths: Iterable[str]) -> Access | None:
        for path in paths:
            if path in self.hidden:
                return None
            if path in self.shown:
                return self.shown[path]
        return None


def _upwards(path: str) -> Iterator[str]:
    while path:
        yield path
        path = path.rpartition("/")[0]


def _cover(path: str) -> tuple[str, ...]:
    if os.path.lexists(path) and not Path(path).is_dir():
        return ("--dev-bind", os.devnull, path)
    return ("--tmpfs", path)
