"""The CLI loads this for every verb, so it imports nothing slow."""

from crewline.runner.commands import Command
from crewline.runner.lazy import dataclass
from crewline.runner.values import Document, Task


@dataclass(frozen=True)
class RunRequest(Command[Task]):
    """Run one request with an agent and a workspace of its own."""

    text: str
    """The request. On the command line, also the name of a file that holds it."""
    role: str | None = None
    """By default, `defaults.role`."""
    target: str | None = None
    """`integration[/model[:effort]]`. By default, the role's."""
    repository: str | None = None
    """`owner/name`, to work in a clone of its default branch."""
    folder: str | None = None
    """Or else a repository on this machine, to work in a clone of its present commit."""
    timeout_minutes: float | None = None
    """By default, the role's."""
    documents: tuple[Document, ...] = ()
    """Instructions for this task alone."""
    key: str | None = None
    """Using a key again returns the first task and starts nothing."""
