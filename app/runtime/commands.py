"""What can be asked about the traffic with GitHub. Every CLI verb loads this, so it stays light."""

from crewline.runner.commands import Command
from crewline.runner.lazy import dataclass


@dataclass(frozen=True)
class Arrival:
    id: int
    at: float
    kind: str
    thread: str
    """`owner/name#12`."""
    url: str | None
    actor: str | None
    excerpt: str
    """Untrusted."""
    outcome: str
    """`pending`, `ran`, `ran before`, `mistyped`, `late`, `ignored`, `refused` or `undecided`."""
    reason: str | None
    """Why it did not run."""


@dataclass(frozen=True)
class Departure:
    id: int
    at: float
    form: str
    thread: str
    url: str | None
    excerpt: str
    """Untrusted. A comment's text is not kept once it is sent."""
    state: str
    """`pending`, `sent`, `shed` or `refused`."""
    reason: str | None
    """Why it has not been sent."""
    failures: int


@dataclass(frozen=True)
class Allowance:
    name: str
    used: int
    limit: int
    resets_at: float | None = None
    """None for a window that slides."""
    held_until: float | None = None
    """GitHub has asked for a pause until then."""


@dataclass(frozen=True)
class ListInbox(Command[tuple[Arrival, ...]]):
    """Show what came from GitHub, newest first, and why each thing that did not run did not."""

    ignored: bool = False
    """Only what did not run."""
    before: int | None = None
    """Only entries numbered below this, for the next page."""
    limit: int = 30
    """At most 200."""


@dataclass(frozen=True)
class ListOutbox(Command[tuple[Departure, ...]]):
    """Show the writes to GitHub, newest first, and what became of each."""

    unsent: bool = False
    """Only those that wait, or were shed or refused."""
    before: int | None = None
    """Only writes numbered below this, for the next page."""
    limit: int = 30
    """At most 200."""


@dataclass(frozen=True)
class GetBudget(Command[tuple[Allowance, ...]]):
    """Show how much of GitHub's rate limits is used. It is empty while GitHub is not connected."""


TrafficCommand = ListInbox | ListOutbox | GetBudget
