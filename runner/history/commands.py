"""What can be asked about a clone over time: its changes, an undo, and its end."""

from crewline.runner.commands import Command
from crewline.runner.lazy import dataclass
from crewline.runner.values import Agent

FILES_IN_PAGE = 30
LINES_OF_EACH = 200
LINES_OF_ONE = 3000


@dataclass(frozen=True)
class ChangedFile:
    """Untrusted."""

    path: str
    old_path: str | None
    """Only if it was renamed."""
    status: str
    """`added`, `modified`, `removed` or `renamed`."""
    added: int
    removed: int
    note: str | None
    """What its lines do not show: that it is binary, or has another mode."""
    patch: str
    """Hunks. One that a page starts within has a header for that place."""
    more: bool
    """The patch goes on."""


@dataclass(frozen=True)
class DiffPage:
    base: str
    """The commit's short id and subject. Empty where there is none. Untrusted."""
    changed: int
    """With `added` and `removed`, it counts all pages."""
    added: int
    removed: int
    files: tuple[ChangedFile, ...]
    more: bool


@dataclass(frozen=True)
class ReadDiff(Command[DiffPage]):
    """Compare a workspace, committed or not, with its base, a page at a time and at any size."""

    group: str
    agent: str | None = None
    """The id of an agent with `workspace: own`, for its clone."""
    path: str | None = None
    """One file, to page through its lines."""
    old_path: str | None = None
    """That file's earlier name, if it was renamed."""
    page: int = 1


@dataclass(frozen=True)
class Changes:
    """Untrusted."""

    files: str
    """As `git diff --stat` lists them. Empty if nothing has changed."""
    patch: str
    """Its first MiB."""


@dataclass(frozen=True)
class Undone:
    task: int
    summary: str
    files: str
    """Those that were restored, as `git diff --stat` lists them. Untrusted."""
    ref: str
    """In the clone. It holds the files and the commits as they were until now."""
    was_pushed: bool = False
    """So the branch kept its history, and a new commit takes the work back."""


@dataclass(frozen=True)
class ShowChanges(Command[Changes]):
    """Compare a group's clone, committed or not, with where its work began."""

    group: str


@dataclass(frozen=True)
class UndoTask(Command[Undone]):
    """Put a group's clone back to before its last task that has not been undone."""

    group: str
    key: str | None = None
    """Using a key again undoes nothing more."""


@dataclass(frozen=True)
class EndGroup(Command[None]):
    """Stop a group's agents, and free its clone after `limits.ended_days`."""

    group: str


@dataclass(frozen=True)
class ReopenGroup(Command[None]):
    """Take `EndGroup` back. Its agents resume their sessions when they have a message."""

    group: str


@dataclass(frozen=True)
class AdoptGroup(Command[Agent]):
    """Make a side group's lead, with its session and clone, that of its parent. Safe to repeat.

    The parent must have no open task. Its own lead and workspace go to the side group.
    """

    group: str


@dataclass(frozen=True)
class ShelveGroup(Command[None]):
    """End a side group for good. Its clone is freed at once, unless it holds unsaved work."""

    group: str
    commit: str | None = None
    """One that was collected from it. The mirror keeps it as `refs/crewline/kept/<group>`."""
