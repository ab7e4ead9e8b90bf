"""What can be asked about threads. Every CLI verb loads this, so it stays light."""

from crewline.runner.commands import Command
from crewline.runner.lazy import dataclass


@dataclass(frozen=True)
class ThreadLink:
    group: str
    name: str
    """`owner/name#12`."""
    title: str
    """Untrusted."""
    url: str
    is_pull: bool
    is_open: bool


@dataclass(frozen=True)
class ListThreads(Command[tuple[ThreadLink, ...]]):
    """Show the issues and pull requests that have had a command, with the group of each."""

    group: str | None = None
    """Only this group's."""
