"""What is kept of a race."""

from dataclasses import field
from enum import StrEnum

from crewline.bot.github import Thread
from crewline.bot.pulls.values import Change, Proof
from crewline.runner.lazy import dataclass
from crewline.runner.values import Cause, Checkout, Usage


class Leg(StrEnum):
    WORKING = "working"
    REMINDING = "reminding"
    """It left its work uncommitted, and is about to be told so."""
    COLLECTING = "collecting"
    CHECKING = "checking"
    FINISHED = "finished"


class Mishap(StrEnum):
    FAILED = "failed"
    CANCELLED = "cancelled"
    HELD = "held"
    """It waited for a login, a usage limit or a budget while the others finished."""
    LATE = "late"
    UNREADABLE = "unreadable"
    """Its commits could not be taken out of its workspace."""


@dataclass(frozen=True)
class Entrant:
    number: int
    """Never used again in its thread, so a box of an earlier race cannot pick it."""
    target: str
    group: str
    task: str
    """The key of the task that it waits for, or last waited for."""
    leg: Leg = Leg.WORKING
    tasks: tuple[int, ...] = ()
    """Those that have ended, in order."""
    mishap: Mishap | None = None
    cause: Cause | None = None
    """Why it failed, or what holds it."""
    problem: str = ""
    """The details of a mishap. Untrusted, and not for a public thread."""
    answer: str = ""
    """The start of the agent's. It has passed the filter."""
    seconds: float = 0
    usage: Usage = field(default_factory=Usage)
    change: Change | None = None
    uncommitted: tuple[str, ...] = ()
    proof: Proof | None = None
    finished_at: float = 0
    resumed_at: float = 0
    title: str = ""
    description: str = ""
    """With `title`, for the pull request. They have passed the filter."""

    @property
    def can_win(self) -> bool:
        return self.leg is Leg.FINISHED and self.mishap is None and self.change is not None


class Stage(StrEnum):
    RUNNING = "running"
    COMPARED = "compared"
    """It waits for a pick."""
    CLEARING = "clearing"
    ENDED = "ended"


class Ending(StrEnum):
    PICKED = "picked"
    NOTHING = "nothing"
    """No entrant has a change to pick."""
    STOPPED = "stopped"
    CLOSED = "closed"


@dataclass(frozen=True)
class Race:
    key: str
    """That of the call that began it."""
    entry: int
    """That call's place in the inbox."""
    group: str
    home: Thread
    login: str
    checkout: Checkout
    """With the commit that all start from."""
    entrants: tuple[Entrant, ...]
    stage: Stage = Stage.RUNNING
    ending: Ending | None = None
    elsewhere: str | None = None
    """Set with the comparison. In a public thread, a line on where its private parts went."""
    winner: int | None = None
    had_work: bool = False
    """Before the pick, the thread's own lead had been given a task."""
    ended_by: str | None = None
    """The key of the call that picked or stopped it."""

    @property
    def is_open(self) -> bool:
        return self.ending is None

    def entrant(self, number: int) -> Entrant | None:
        return next((each for each in self.entrants if each.number == number), None)
