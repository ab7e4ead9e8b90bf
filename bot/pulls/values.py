"""What is kept of a group's pull request, and of each set of commits on its way there."""

from dataclasses import replace
from enum import StrEnum

from crewline.bot.github import Thread
from crewline.runner.checks.commands import CheckResult
from crewline.runner.lazy import dataclass
from crewline.runner.shipping.values import Refusal
from crewline.runner.values import Checkout


@dataclass(frozen=True)
class Proof:
    commit: str
    check: CheckResult | None = None
    """None if the repository has no check, or if there was a `problem`."""
    problem: str = ""
    """Why the check could not be run. Untrusted."""

    @property
    def is_red(self) -> bool:
        return not self.check.passed if self.check else bool(self.problem)


@dataclass(frozen=True)
class Proposal:
    """One for each group that has been asked for a pull request. It outlasts each of those."""

    group: str
    home: Thread
    """The issue, which may be in the control repository."""
    checkout: Checkout
    """Of the base branch."""
    title: str = ""
    description: str = ""
    """With `title`, the agent's words that are not on GitHub yet. They have passed the filter."""
    owed: bool = False
    """The task that was to open it failed or asked a question, so the next one's commits do."""
    branches: int = 0
    """How many names of branches are used up."""
    pushed: str | None = None
    """The tip of the next branch, if that was pushed but got no pull request."""
    refused: str | None = None
    """The commit that could not be pushed. Only another `/crew pr` tries it again."""
    number: int | None = None
    branch: str | None = None
    """With `number`, of the newest pull request."""
    merged: int | None = None
    """The number of the last that was merged."""
    written: str = ""
    """Its description as Crewline left it, which tells whether a person has edited it."""
    drafted: bool = False
    """Crewline made it a draft, and so may mark it ready."""
    proof: Proof | None = None
    """Of the last commit that was pushed."""
    is_theirs: bool = False
    """`home` is no issue, but a pull request that somebody else opened."""
    vouched: str | None = None
    """Its head at the last `/crew fix`. An outsider's later commits are not taken in."""
    allowed: str | None = None
    """The commit of it that an operator has decided to open a new pull request from."""

    @classmethod
    def around(cls, group: str, pull: Thread, head: Checkout) -> "Proposal":
        """For somebody else's pull request."""
        return cls(group, pull, replace(head, ref=None, commit=None), is_theirs=True)

    @property
    def is_merged(self) -> bool:
        return self.number is not None and self.number == self.merged

    @property
    def repository(self) -> int:
        return int(self.checkout.repository)


class Stage(StrEnum):
    WORKING = "working"
    """The agent has it. In every other stage but the last, the next step is the service's."""
    COLLECTING = "collecting"
    CHECKING = "checking"
    RETURNING = "returning"
    PUSHING = "pushing"
    OPENING = "opening"
    TELLING = "telling"
    ENDED = "ended"


class Ending(StrEnum):
    OPENED = "opened"
    UPDATED = "updated"
    NO_CHANGE = "no_change"
    ANSWERED = "answered"
    """A plain request brought nothing to push."""
    REFUSED = "refused"
    """The commits could not be pushed."""
    NOT_OPENED = "not_opened"
    """They were pushed, but GitHub would not open or edit the pull request."""
    CLOSED = "closed"
    """The pull request was closed or merged meanwhile."""
    STOPPED = "stopped"
    ASKED = "asked"
    """The agent put a question to the operator."""
    FAILED = "failed"


@dataclass(frozen=True)
class Complaint:
    """Why commits go back to the agent. `kind` picks a part of the skill that says so."""

    kind: str
    detail: str = ""
    """Untrusted."""


@dataclass(frozen=True)
class Change:
    """From the base branch to a commit."""

    head: str
    messages: tuple[str, ...] = ()
    files: int = 0
    added: int = 0
    removed: int = 0


@dataclass(frozen=True)
class Shipment:
    """One request's way through collecting, checking, pushing and opening. It has one outcome."""

    key: str
    """That of its first task."""
    group: str
    task: str
    """The key of the task that it waits for, or last waited for."""
    asked: bool
    """By `/crew pr`, and not only by a request in a group that has a pull request."""
    stage: Stage = Stage.WORKING
    tasks: tuple[int, ...] = ()
    """Those that are done, in order."""
    rounds: int = 0
    """How often it has gone back to the agent."""
    complaint: Complaint | None = None
    """The last reason for that."""
    mends: int | None = None
    """The number of the pull request that it is a round on. It never opens another."""
    is_theirs: bool = False
    """It goes to somebody else's pull request, of which only the branch is changed."""
    tips: tuple[str, ...] = ()
    """Where the branch stood at its earlier rounds."""
    overtaken: int = 0
    """How often the branch moved between collecting and pushing."""
    pull: int | None = None
    """The number of the open pull request that it goes to."""
    checkout: Checkout | None = None
    """What is on GitHub already: that one's branch, a merged one's head, or the base branch."""
    change: Change | None = None
    uncommitted: int = 0
    proof: Proof | None = None
    ending: Ending | None = None
    refusal: Refusal | None = None
    problem: str = ""
    """The details of an ending that is no success. Untrusted."""
