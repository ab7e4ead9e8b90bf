"""What a program may reach, and the command line that holds it to that."""

import re
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from crewline.runner.errors import UserError

PROXY_SOCKET = "proxy"
"""The proxy's name in `Confinement.sockets`."""
PROXY_PORT = 18118
"""Its loopback port inside. The same in every sandbox, since it is also in the agents' MCP URL."""

# Only once it is set up does bubblewrap's inner process arrange to die with the outer one, and as
# a process 1 it ignores a hang-up. So a shell stays to kill the pane's whole process group.
_GUARDED = """\
trap 'kill -s KILL 0' HUP TERM
trap '' INT QUIT
exec 9<&0
{} <&9 9<&- &
wait $! 2>/dev/null"""


@dataclass(frozen=True)
class Confinement:
    """Every path is absolute, and is the same inside as outside."""

    workdir: Path
    home: Path | None = None
    """Writable. By default, an empty one that ends with the program."""
    workdir_writable: bool = True
    start_in: Path | None = None
    """By default, `workdir`."""
    write: tuple[Path, ...] = ()
    read: tuple[Path, ...] = ()
    masked: tuple[Path, ...] = ()
    """Folders and files that appear empty."""
    devices: tuple[Path, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    """On top of PATH, HOME, LANG, TERM, and the proxy and certificate variables."""
    sockets: Path | None = None
    """The run's folder, mounted read-only. Without one there is no way out at all."""
    ports: Mapping[int, str] = field(default_factory=dict)
    """Loopback ports inside, each with the name of the socket in `sockets` that it leads to."""
    name: str | None = None
    """Its pane's, if it has one. With a name it is held to the limits on memory and disk."""


def named_paths(names: Iterable[str]) -> tuple[Path, ...]:
    """From a setting, where they may start with `~`."""
    return tuple(Path(name).expanduser() for name in names)


@dataclass(frozen=True)
class Launch:
    argv: tuple[str, ...]
    env: Mapping[str, str] = field(repr=False)
    """The whole environment. Nothing may be inherited on top of it."""

    def __post_init__(self) -> None:
        for name, value in self.env.items():
            if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
                raise UserError(f"{name!r} is not a valid name for an environment variable.")
            if "\0" in value:
                raise UserError(f"The environment variable {name} holds a NUL character.")

    def script(self, *, guarded: bool = False) -> str:
        """Text to run as `env -i /bin/sh FILE`, which keeps secrets out of every argument list.

        `guarded` is for a sandbox that has a pane to itself.
        """
        exports = [f"export {name}={shlex.quote(value)}" for name, value in self.env.items()]
        start = _GUARDED if guarded else "exec {}"
        return "\n".join([*exports, start.format(shlex.join(self.argv)), ""])
