"""What hub and runner ask each other about repositories.

A `file` is a name in the link's object store, and a commit is named by its full id.
"""

from dataclasses import dataclass

from crewline.runner.commands import Command
from crewline.runner.shipping.commands import CollectCommits
from crewline.runner.values import Checkout


@dataclass(frozen=True)
class Refill:
    refs: dict[str, str]
    """The hub's branches and tags, what it has pushed, and the checkout's own ref."""
    file: str | None
    """A thin pack, unless the runner lacks nothing."""
    shallow: str | None
    """Where the history ends, if the hub's does."""
    pins: tuple[str, ...]
    """The commits that were asked for and that no ref names."""
    base: str | None = None
    target: str | None = None


@dataclass(frozen=True)
class FillMirror(Command[Refill]):
    """To the hub: send what a runner's mirror lacks."""

    repository: str
    has: tuple[str, ...]
    """The objects that its refs name."""
    checkout: Checkout | None = None
    """With one, the hub first fetches it."""
    commits: tuple[str, ...] = ()
    """Wanted too, as far as the hub holds them."""


@dataclass(frozen=True)
class LocateRepository(Command[str]):
    """To the hub: say its URL, which holds no credential."""

    repository: str


@dataclass(frozen=True)
class FetchLargeFiles(Command[None]):
    """To the hub: download the Git LFS files of these commits into its own mirror."""

    repository: str
    commits: tuple[str, ...]


@dataclass(frozen=True)
class SendLargeFile(Command[str | None]):
    """Either way: send a Git LFS file, if the mirror has it."""

    repository: str
    id: str


@dataclass(frozen=True)
class SendCopies(Command[dict[str, bytes | None]]):
    """To the hub: send the repository's `copy` files, by path. None for one that is unchanged."""

    repository: str
    has: dict[str, str]
    """The digest of each that was sent before."""


@dataclass(frozen=True)
class Offer:
    head: str | None
    uncommitted: tuple[str, ...]
    copied: tuple[str, ...]
    """The paths of the files that were copied into the workspace."""


@dataclass(frozen=True)
class OfferCommits(Command[Offer]):
    """To a runner: vet what a group has committed, and bring it into its own mirror."""

    request: CollectCommits


@dataclass(frozen=True)
class SendCommits(Command[str]):
    """To a runner: send a bundle of what it offered."""

    repository: str
    head: str
