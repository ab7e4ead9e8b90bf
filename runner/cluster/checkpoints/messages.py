"""What hub and runner ask each other about checkpoints. A `file` is in the link's object store."""

from dataclasses import dataclass

from crewline.runner.commands import Command
from crewline.runner.values import Checkout

MAX_CHECKPOINT_MIB = 512


@dataclass(frozen=True)
class Checkpoint:
    """What goes with the file that `history/parcel.py` makes."""

    group: str
    snapshot: str
    checkout: Checkout
    """Untrusted if the workspace has ever held an outsider's code."""
    start: str | None
    """The commit that the work tree was last put at."""
    foundations: tuple[str, ...]
    """Commits that the file may build on, and that the hub's refs may no longer reach."""
    at: float = 0
    """When the hub got it, by its own clock."""


@dataclass(frozen=True)
class KeepCheckpoint(Command[None]):
    """To the hub: keep this in the place of the group's last one."""

    checkpoint: Checkpoint
    file: str


@dataclass(frozen=True)
class DropCheckpoint(Command[None]):
    """To the hub: the group's clone has been freed."""

    group: str


@dataclass(frozen=True)
class SendCheckpoint(Command[None]):
    """To a runner: record the group's clone as it is now, if it has one, and send that."""

    group: str


@dataclass(frozen=True)
class OpenCheckpoint(Command[None]):
    """To a runner: make the group's workspace from this."""

    checkpoint: Checkpoint
    file: str
