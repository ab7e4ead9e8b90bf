"""What can be asked about pausing."""

from collections.abc import Iterable

from crewline.runner.commands import PERSON, Command
from crewline.runner.lazy import dataclass

MAX_REASON_CHARACTERS = 200


@dataclass(frozen=True)
class Pause:
    holder: str
    """`operator`, or the part of Crewline that paused work, such as `disk`."""
    reason: str
    since: float
    runner: str | None = None
    """Set if it holds on that machine only."""


def on_all(pauses: Iterable[Pause]) -> list[Pause]:
    return [each for each in pauses if each.runner is None]


@dataclass(frozen=True)
class PauseAll(Command[tuple[Pause, ...]]):
    """Stop all work until `crewline resume`. Nothing is lost, and new requests wait."""

    reason: str = ""
    """Shown wherever work waits."""
    holder: str = PERSON
    """Each holder has one pause, and work goes on once none is left."""


@dataclass(frozen=True)
class ResumeAll(Command[tuple[Pause, ...]]):
    """Let all work go on after `crewline pause`. Answers with the pauses that remain."""

    holder: str = PERSON


@dataclass(frozen=True)
class ListPauses(Command[tuple[Pause, ...]]):
    """Say whether all work is paused, and why."""
