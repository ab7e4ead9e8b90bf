"""What the runner's caller can ask about commits. No surface offers these to a person.

`repository` is a `Checkout.repository`, and a commit is named by its full id.
"""

from crewline.runner.commands import Command
from crewline.runner.lazy import dataclass
from crewline.runner.shipping.values import Collected, Commit, Comparison, Diff, Pushed, Revisions
from crewline.runner.values import Checkout


@dataclass(frozen=True)
class CollectCommits(Command[Collected]):
    """Bring what a group has committed into the mirror. Safe to repeat.

    Raises a `PushRefused` that is `mendable` if the commits may not leave the workspace.
    """

    group: str
    checkout: Checkout


@dataclass(frozen=True)
class VetCommits(Command[None]):
    """Raise the `PushRefused` that `PushCommit` would for what the commits say and hold."""

    repository: str
    commit: str
    closes: tuple[str, ...] = ()


@dataclass(frozen=True)
class PushCommit(Command[Pushed]):
    """Put a commit of the mirror on a branch, or raise `PushRefused`. Safe to repeat."""

    repository: str
    commit: str
    branch: str
    expected: str | None
    """The branch's tip as the caller last knew it. None for a new branch."""
    to: str | None = None
    """The key of a fork to push to instead."""
    closes: tuple[str, ...] = ()
    """The issues that a commit message may close, as it would write them: `#12`."""


@dataclass(frozen=True)
class FetchCommits(Command[Revisions]):
    """Bring the mirror up to date, and say which commits a checkout stands for."""

    checkout: Checkout


@dataclass(frozen=True)
class ReadDiff(Command[Diff]):
    """Compare two commits directly. For a proposed change, `old` is the merge base."""

    repository: str
    old: str | None
    """None compares with nothing."""
    new: str
    paths: tuple[str, ...] | None = None
    """Only these files, by their old or new path."""
    hunks: bool = True


@dataclass(frozen=True)
class ListCommits(Command[tuple[Commit, ...]]):
    """List the commits that `new` has and `old` lacks, oldest first."""

    repository: str
    old: str | None
    new: str


@dataclass(frozen=True)
class ListFiles(Command[tuple[str, ...]]):
    """List the paths of a commit's files."""

    repository: str
    commit: str
    folder: str = ""
    """Only those below it."""
    recursive: bool = True


@dataclass(frozen=True)
class ReadFile(Command[bytes | None]):
    """Read a file of a commit, or None if there is none. Of a link, read where it points."""

    repository: str
    commit: str
    path: str
    limit: int = 8 * 1024 * 1024
    """A file of more bytes is refused."""


@dataclass(frozen=True)
class TryMerge(Command[tuple[str, ...]]):
    """List the paths that would conflict if two commits were merged."""

    repository: str
    base: str
    head: str


@dataclass(frozen=True)
class MakePatch(Command[bytes]):
    """Write the change from one commit to another for `git apply`, binary files too."""

    repository: str
    old: str | None
    new: str


@dataclass(frozen=True)
class CompareLocally(Command[Comparison]):
    """Find what the current branch of a repository on this machine adds to a base."""

    folder: str
    base: str | None = None
    """Any name that git has there for a commit. By default, its default branch."""
