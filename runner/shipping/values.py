"""Commits and diffs as plain data.

A path is the file's name as it is. Only one that is not UTF-8 is quoted, as git does it:
`"caf\\351.txt"`. Commands take it back in that form.
"""

from collections.abc import Iterator
from enum import StrEnum
from typing import Literal, NamedTuple

from crewline.runner.errors import UserError
from crewline.runner.lazy import dataclass
from crewline.runner.values import Checkout


class Refusal(StrEnum):
    SECRET = "secret"
    """A commit holds a secret, or a file that was copied into the workspace."""
    MESSAGE = "message"
    """A commit message would close another issue or skip CI, or names a local path."""
    CONTENT = "content"
    """Too large, malformed, unrelated to the base, or pointing at what nobody else could get."""
    OVERWRITES = "overwrites"
    """The branch would lose commits that Crewline did not push."""
    WORKFLOWS = "workflows"
    PROTECTED = "protected"
    """A default branch, or one whose rules forbid the push."""
    MOVED = "moved"
    GONE = "gone"
    DENIED = "denied"
    EMPTY = "empty"
    """The repository has no commits, so the branch would become its default one."""


class PushRefused(UserError):
    """Trying again is no use. Any other `UserError` of a push may pass, as a network fault does."""

    def __init__(self, reason: Refusal, message: str) -> None:
        super().__init__(message)
        self.reason = reason

    @property
    def mendable(self) -> bool:
        """Whether the agent can put it right by changing its commits, once given the message."""
        return self.reason in {Refusal.SECRET, Refusal.MESSAGE, Refusal.CONTENT, Refusal.OVERWRITES}


@dataclass(frozen=True)
class Commit:
    id: str
    subject: str
    message: str
    """All of it, with the subject."""
    author: str
    """`Name <email>`."""


@dataclass(frozen=True)
class FileChange:
    path: str
    added: int
    removed: int


@dataclass(frozen=True)
class Collected:
    head: str | None
    """None if the workspace has no commit that the checkout and its base branch lack."""
    base: str | None
    """Where `head` leaves the base branch. None in a repository that has no commits."""
    commits: tuple[Commit, ...] = ()
    """From `base` to `head`, oldest first."""
    files: tuple[FileChange, ...] = ()
    """From `base` to `head`."""
    uncommitted: tuple[str, ...] = ()
    """Changed or new, and not ignored. A new folder is one entry."""


@dataclass(frozen=True)
class Pushed:
    commit: str
    branch: str
    already: bool = False
    """The branch had the commit, as it does if the service died just after pushing it."""


@dataclass(frozen=True)
class Revisions:
    base: str | None
    """The tip of the base branch. All three are None in a repository that has no commits."""
    head: str | None
    merge_base: str | None
    """Also None if the two share no history."""


@dataclass(frozen=True)
class Comparison:
    checkout: Checkout
    merge_base: str
    title: str
    messages: str
    """Of the newest commits since the merge base."""


class Line(NamedTuple):
    old: int | None
    """Its number before the change. None if it was added."""
    new: int | None
    """Its number after the change. None if it was removed."""
    text: str
    """Without the line feed, but with a carriage return if the file has one."""


@dataclass(frozen=True, slots=True)
class Hunk:
    """With three lines of context. A side of no lines starts at the line before it."""

    old_start: int
    old_lines: int
    new_start: int
    new_lines: int
    text: str
    """As in a patch, from its `@@` line on. Bytes that are not UTF-8 are replaced."""

    def lines(self) -> Iterator[Line]:
        old, new = self.old_start, self.new_start
        for line in self.text.split("\n")[1:]:
            before, after = line.startswith((" ", "-")), line.startswith((" ", "+"))
            if before or after:
                yield Line(old if before else None, new if after else None, line[1:])
            old, new = old + before, new + after


Status = Literal["added", "removed", "modified", "renamed"]


@dataclass(frozen=True, slots=True)
class FileDiff:
    path: str
    """After the change, unless the file was removed."""
    old_path: str | None
    """Only if it was renamed."""
    status: Status
    old_mode: str | None
    new_mode: str | None
    """`100644`, `100755`, `120000` for a link, `160000` for a submodule, or None for no file."""
    old_blob: str | None
    new_blob: str | None
    added: int = 0
    removed: int = 0
    binary: bool = False
    """By its content alone. No attribute makes it so."""
    too_large: bool = False
    """Its hunks were left out."""
    hunks: tuple[Hunk, ...] = ()


@dataclass(frozen=True)
class Diff:
    files: tuple[FileDiff, ...]
