"""What a person can ask of memory. Agents have tools of their own, and none of those writes.

An `audience` is `shared`, a name from `config.yaml`, a repository's `owner/name` or absolute
folder, or an id. `within` confines a command to some audience ids, such as those of one thread.
"""

from crewline.runner.commands import PERSON, Command
from crewline.runner.lazy import dataclass
from crewline.runner.memory.values import (
    Account,
    Audience,
    Audiences,
    Dropped,
    Exported,
    Hit,
    Imported,
    MemoryFile,
    TaskMemory,
)
from crewline.runner.values import Checkout


@dataclass(frozen=True)
class AddMemory(Command[Account]):
    """Write a note that later tasks are given. Adding the same text again changes nothing."""

    audience: str
    """Who reads it: `owner/name`, a local repository's absolute folder, or `shared` for all."""
    text: str
    title: str = ""
    """By default, the start of the text."""
    topics: tuple[str, ...] = ()
    """A word to file it under."""
    author: str = PERSON
    source: str | None = None
    """A link to where it was said."""


@dataclass(frozen=True)
class DropMemory(Command[Dropped]):
    """Forget an account, or some of its lines. What is dropped is not learnt again."""

    account: str
    """Its id."""
    containing: str | None = None
    """Drop only the lines that hold this text."""
    within: tuple[str, ...] | None = None


@dataclass(frozen=True)
class SearchMemory(Command[tuple[Hit, ...]]):
    """Find accounts by words, or by a group's id or a task's number. No words lists the newest."""

    query: str = ""
    """Words, or the starts of words."""
    audience: str | None = None
    """Only this audience's."""
    topic: str | None = None
    """Only those filed under this."""
    limit: int = 10
    """At most 100."""
    within: tuple[str, ...] | None = None


@dataclass(frozen=True)
class ReadMemory(Command[Account]):
    """Show one account, with its summary and its sources."""

    account: str
    """Its id."""
    within: tuple[str, ...] | None = None


@dataclass(frozen=True)
class ListAudiences(Command[tuple[Audience, ...]]):
    """Show the audiences that have accounts."""


@dataclass(frozen=True)
class GetTaskMemory(Command[TaskMemory]):
    """Show what a task was given from memory, what was left out, and why."""

    task: int


@dataclass(frozen=True)
class GetAudiences(Command[Audiences]):
    """Say what a task of this group would read and contribute to by default."""

    group: str
    """It need not exist yet."""
    checkout: Checkout | None = None
    """By default, what the group's workspace holds."""


@dataclass(frozen=True)
class ExportMemory(Command[Exported]):
    """Give accounts as Markdown files."""

    audience: str | None = None
    """Only this audience's."""
    after: str = ""
    """The `next` of the page before."""


@dataclass(frozen=True)
class ImportMemory(Command[Imported]):
    """Take Markdown files in, all or none. One that was exported replaces its account."""

    files: tuple[MemoryFile, ...]
    audience: str | None = None
    """Where they go. By default, where each file's front matter says."""
    rehearse: bool = False
    """Only check them."""
