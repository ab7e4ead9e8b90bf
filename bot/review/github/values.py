"""What is kept of a pull request's reviews."""

from enum import StrEnum
from typing import Literal, NamedTuple

from crewline.bot.github import Thread
from crewline.bot.intake import Kind
from crewline.bot.publish import Subject
from crewline.bot.publish.pull_values import Verdict
from crewline.bot.review.values import Reported
from crewline.runner.lazy import dataclass
from crewline.runner.values import Checkout


class Stage(StrEnum):
    WAITING = "waiting"
    RUNNING = "running"
    POSTING = "posting"
    POSTED = "posted"
    DROPPED = "dropped"
    """It has ended, and the pull request shows none of its findings."""


@dataclass(frozen=True)
class Asker:
    subject: Subject
    login: str

    @property
    def gets_reactions(self) -> bool:
        return self.subject.kind is not Kind.TICK


@dataclass(frozen=True)
class Run:
    """One review's way from its trigger to GitHub."""

    key: str
    thread: Thread
    checkout: Checkout
    askers: tuple[Asker, ...] = ()
    """Empty if it began by itself. A run that overtakes another takes these over."""
    focus: str = ""
    description: str | None = None
    """The title and body as they stood when an operator asked. By default, as they are."""
    starts_at: float = 0
    settles_at: float = 0
    """It is not posted sooner, since another push may follow."""
    stage: Stage = Stage.WAITING
    has_check: bool = False
    """Its check run is shown as running."""
    verdict: Verdict = "COMMENT"
    is_outdated: bool = False
    """The pull request has another head or base by now."""
    url: str = ""
    mending: Literal["handed over", "called"] | None = None

    @property
    def head(self) -> str:
        return self.checkout.commit or ""

    def covers(self, head: str | None, base: str) -> bool:
        """Against another base, the same head is another change."""
        return (self.head, self.checkout.base) == (head, base)

    def is_like(self, other: "Run") -> bool:
        return self.covers(other.head, other.checkout.base)

    @property
    def subject(self) -> str:
        return f"pull:{self.thread.repository}:{self.thread.number}"


class Board(NamedTuple):
    """A pull request's part of its dashboard, as Markdown."""

    notice: str = ""
    """Of a later review that was not posted."""
    text: str = ""
    """Of the last one that was."""


@dataclass(frozen=True)
class Dismissal:
    how: Literal["resolved", "disliked"]
    login: str
    is_operator: bool


@dataclass(frozen=True)
class Note:
    """A finding that has been posted, and what became of it."""

    reported: Reported
    review: int
    url: str = ""
    comment: int | None = None
    """With `thread`, known once it has been seen on its lines."""
    thread: str | None = None
    is_resolved: bool = False
    dismissal: Dismissal | None = None
    is_fixed: bool = False

    @property
    def is_open(self) -> bool:
        return not (self.is_fixed or self.dismissal)

    @property
    def stands(self) -> bool:
        """An author can resolve a thread and anyone can give 👎. Neither earns an approval."""
        return not (self.is_fixed or (self.dismissal and self.dismissal.is_operator))
