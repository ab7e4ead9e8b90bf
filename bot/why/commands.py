"""Asking why. Every CLI verb loads this, so it stays light."""

from crewline.runner.commands import Command
from crewline.runner.lazy import dataclass


@dataclass(frozen=True)
class Step:
    at: float | None
    text: str
    """May quote untrusted text."""
    url: str | None = None


@dataclass(frozen=True)
class Story:
    verdict: str
    trace: str | None = None
    """Its id in the log."""
    steps: tuple[Step, ...] = ()


@dataclass(frozen=True)
class Why(Command[Story]):
    """Explain what became of a comment, a review or an issue, or why nothing did."""

    url: str
    """As GitHub's "Copy link" gives it, or `owner/name#12`."""
