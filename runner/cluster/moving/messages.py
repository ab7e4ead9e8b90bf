"""What the hub asks of the two machines of a move. Each is safe to repeat."""

from dataclasses import dataclass

from crewline.runner.cluster.moving.luggage import Luggage
from crewline.runner.commands import Command


@dataclass(frozen=True)
class HoldBack(Command[None]):
    """Begin no further task in these groups, and let all others go on."""

    groups: tuple[str, ...]


@dataclass(frozen=True)
class Seal(Command[bool]):
    """If the group and its side groups are at rest, keep them so until the next `HoldBack`."""

    group: str


@dataclass(frozen=True)
class Evict(Command[None]):
    """The group has gone elsewhere: stop its agents, and free its clones as if it had ended."""

    group: str


@dataclass(frozen=True)
class Unpack(Command[None]):
    """Make a group and its side groups, with their members and as yet no work."""

    move: str
    family: tuple[Luggage, ...]
    """Parents come first."""


@dataclass(frozen=True)
class Resume(Command[None]):
    """Give them their tasks and messages, and say so with `Landed`."""

    move: str
    family: tuple[Luggage, ...]
