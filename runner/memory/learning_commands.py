"""The commands that feed memory's learning, and look after it."""

from crewline.runner.commands import Command
from crewline.runner.lazy import dataclass

OWNER = "crewline.memory"
"""Of the tasks that extract and summarise. No plugin's name has a dot."""
GROUP_PREFIX = "_memory-"


def is_learning(group: str) -> bool:
    """Whether the group was made for one of those tasks."""
    return group.startswith(GROUP_PREFIX)


@dataclass(frozen=True)
class Setback:
    group: str
    problem: str
    """Untrusted."""


@dataclass(frozen=True)
class Rebuilding:
    left: int
    """Accounts that are not finished, besides those that have failed."""
    failed: tuple[Setback, ...]
    waits_for: str | None


@dataclass(frozen=True)
class RecordEvidence(Command[None]):
    """Keep what somebody said, to learn from once the group is idle."""

    group: str
    """It need not exist."""
    audience: str
    author: str
    trusted: bool
    """An operator wrote it. Only then can it become a rule, and never its lines that start `>`."""
    text: str
    source: str
    """A link to where it was said."""
    key: str
    """Other text with the same key replaces it."""


@dataclass(frozen=True)
class WithdrawEvidence(Command[None]):
    """For what was deleted. The rules that quote it go too."""

    key: str
    """Keys that start with this and a colon are of its parts."""


@dataclass(frozen=True)
class RebuildMemory(Command[Rebuilding]):
    """Learn now from the work that is waiting, and try again what has failed."""

    task: int | None = None
    """Instead, read again all that this task's account was made from."""
    all: bool = False
    """Instead, do that for every account."""


@dataclass(frozen=True)
class GetRebuilding(Command[Rebuilding]):
    """Show how far a rebuild of memory is."""
