"""The plain data of memory. `MemoryAccess` is with the runner's other values."""

from dataclasses import field

from crewline.runner.lazy import dataclass
from crewline.runner.values import Checkout, MemoryAccess

SHARED = "shared"
"""The audience that every task reads by default, and that only operators write."""
PUBLIC = ".public"
"""Ends the audience that a repository has while it is public."""
NOTE = "note:"
"""Starts the `group` of an account that an operator wrote. No group's id has a colon."""

MAX_BODY_CHARACTERS = 16_000
MAX_SUMMARY_BYTES = 1024
MAX_TITLE_CHARACTERS = 120
MAX_TOPICS = 20
MAX_TOPIC_CHARACTERS = 60
MAX_FILES = 100
"""In one import, and in one page of an export."""


def repository_audience(key: str, asked_in: str | None = None, *, public: bool = False) -> str:
    """By `Checkout.repository`, not by name, since a name can pass to another repository.

    A public one has an audience apart, so that making it public publishes nothing of its memory.
    """
    if asked_in:
        return f"repository:{key}@{asked_in}"
    return f"repository:{key}{PUBLIC if public else ''}"


def group_audience(group: str) -> str:
    return f"group:{group}"


@dataclass(frozen=True)
class Audiences:
    """What a task may do with memory, with the defaults filled in."""

    read: tuple[str, ...] = ()
    write: str | None = None


@dataclass(frozen=True)
class Circumstances:
    """What a task's audiences follow from, besides the settings."""

    task: int
    group: str
    top: str
    """Its top group, which may be its own."""
    title: str = ""
    """The top group's."""
    checkout: Checkout | None = None
    asked: MemoryAccess = field(default_factory=MemoryAccess)
    lasting: bool = True
    isolated: bool = False
    parent: "Circumstances | None" = None


@dataclass(frozen=True)
class Want:
    """A task that is about to be pasted, and may do with notes."""

    circumstances: Circumstances
    agent: str
    session: str
    tag: str
    request: str
    context: str
    """The host's, which says what the task is about where the request only points."""


@dataclass(frozen=True)
class Recount:
    """A task that has ended. A subtask, or one that never started, has no request and no result."""

    circumstances: Circumstances
    requester: str
    request: str = ""
    result: str = ""
    by_person: bool = False
    """The request is an operator's own words."""


@dataclass(frozen=True)
class Draft:
    """An account's next content. Its tasks and sources join those that it has."""

    audience: str
    group: str
    title: str
    body: str
    topics: tuple[str, ...] = ()
    tasks: tuple[int, ...] = ()
    sources: tuple[str, ...] = ()


@dataclass(frozen=True)
class Account:
    """What one group's work taught one audience, or an operator's note. Untrusted."""

    id: str
    audience: str
    group: str
    title: str
    body: str
    topics: tuple[str, ...]
    tasks: tuple[int, ...]
    sources: tuple[str, ...]
    """Links or names, such as that of the comment that a correction came from."""
    revision: int
    fingerprint: str
    """Of its title, topics and body."""
    summary: str | None
    """None while it has none, or only a stale one."""
    updated_at: float
    audience_name: str = ""
    """What a person calls the audience. Only the answers to commands have it."""

    @property
    def is_note(self) -> bool:
        return self.group.startswith(NOTE)


@dataclass(frozen=True)
class Hit:
    id: str
    audience: str
    group: str
    title: str
    topics: tuple[str, ...]
    excerpt: str
    revision: int
    updated_at: float
    audience_name: str = ""


@dataclass(frozen=True)
class Audience:
    id: str
    name: str
    accounts: int


@dataclass(frozen=True)
class Consideration:
    account: str
    audience: str
    group: str
    title: str
    revision: int
    why: str
    """What made it a candidate."""
    left_out: str | None
    """Why it was not given, if it was not."""


@dataclass(frozen=True)
class Injection:
    """What memory added to one paste of a task."""

    at: float
    audiences: tuple[str, ...]
    text: str
    """Exactly as it was pasted. Empty if all was left out."""
    considered: tuple[Consideration, ...]
    received: bool = False
    """Whether the CLI confirmed the paste."""


@dataclass(frozen=True)
class TaskMemory:
    task: int
    read: tuple[str, ...]
    """The names of the audiences that it may read."""
    write: str | None
    injections: tuple[Injection, ...]
    """One for each session that it was given to. None if there was nothing to consider."""


@dataclass(frozen=True)
class Dropped:
    account: str
    title: str
    text: str
    """What was removed."""
    whole: bool


@dataclass(frozen=True)
class MemoryFile:
    name: str
    text: str


@dataclass(frozen=True)
class Exported:
    files: tuple[MemoryFile, ...]
    next: str | None
    """The `after` of the next page."""


@dataclass(frozen=True)
class Imported:
    added: int
    changed: int
    unchanged: int
