"""A cluster's machines as the surfaces see and command them. It does not load `cluster/`."""

from typing import Literal

from crewline.runner.commands import Command
from crewline.runner.errors import UserError
from crewline.runner.lazy import dataclass

RunnerState = Literal["ready", "draining", "lost", "revoked"]
"""Only a machine that is `ready` is given new groups."""


@dataclass(frozen=True)
class Stay:
    """A group that has yet to leave its machine."""

    group: str
    why: str


@dataclass(frozen=True)
class Machine:
    """One runner of a cluster."""

    name: str
    present: bool
    """It has been heard lately."""
    state: RunnerState
    labels: tuple[str, ...]
    logins: tuple[str, ...]
    """The integrations that are logged in there."""
    capacity: int
    """Its `limits.running_tasks`. 0 until it has joined, and for a hub that takes no work."""
    tasks: int
    """Those that are open, without subtasks."""
    groups: int
    """Those that have not ended, without side groups."""
    problem: str | None = None
    """Why it refused the hub's settings. Untrusted."""
    paused: bool = False
    """Its work is paused for a cause of its own, such as a full disk."""
    away_since: float | None = None
    """Set once it has been silent for longer than a restart takes."""
    is_emptied: bool = False
    """Its groups are being moved."""
    stays: tuple[Stay, ...] = ()
    """The first 50 of those, and what each waits for."""
    condition: str = ""
    """Its state and its presence in one word, which may also be `invited`, `away` or `drained`."""


@dataclass(frozen=True)
class ListRunners(Command[tuple[Machine, ...]]):
    """Show the machines of the cluster, the hub first. Without a cluster there are none."""


@dataclass(frozen=True)
class DrainRunner(Command[Machine]):
    """Give a machine no new groups, and move each of its own once its task in hand has ended."""

    runner: str
    """Its name, or `hub`."""


@dataclass(frozen=True)
class EvacuateRunner(Command[Machine]):
    """Move a machine's groups now, from their last checkpoints. Begun tasks start again."""

    runner: str
    """Its name, or `hub`."""
    without_files: bool = False
    """Give them new clones instead, as when a checkpoint cannot be opened."""


@dataclass(frozen=True)
class ResumeRunner(Command[Machine]):
    """Take back a drain or an evacuation. Groups that have moved stay where they are."""

    runner: str
    """Its name, or `hub`."""


_NO_HUB = "Only the hub of a cluster moves groups between machines, and this is none."


class OneMachine:
    """The answers of a runner that is no hub."""

    async def list_runners(self, command: ListRunners) -> tuple[Machine, ...]:
        return ()

    async def drain_runner(self, command: DrainRunner) -> Machine:
        raise UserError(_NO_HUB)

    async def evacuate_runner(self, command: EvacuateRunner) -> Machine:
        raise UserError(_NO_HUB)

    async def resume_runner(self, command: ResumeRunner) -> Machine:
        raise UserError(_NO_HUB)
