"""What the hub can be asked about checkpoints. No surface offers these to a person."""

from crewline.runner.cluster.checkpoints.messages import Checkpoint
from crewline.runner.commands import Command
from crewline.runner.lazy import dataclass


@dataclass(frozen=True)
class TakeCheckpoint(Command[Checkpoint | None]):
    """Record a group's clone as it is now, on any machine. None if it has no clone."""

    group: str


@dataclass(frozen=True)
class RestoreCheckpoint(Command[Checkpoint | None]):
    """Make a group's workspace from its last checkpoint. None if it has none. Safe to repeat.

    That happens where the directory places the group now. It must be open there, with no agent
    running and no task. A workspace that is in the way is set aside if it holds unpushed work.
    """

    group: str
