"""Reading a workspace's diff a page at a time."""

from dataclasses import dataclass

from crewline.runner.commands import Command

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
