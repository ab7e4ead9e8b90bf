"""What the CLI and REST can ask of pull requests. Every CLI verb loads this, so it stays light."""

from crewline.runner.checks.commands import CheckResult
from crewline.runner.commands import Command
from crewline.runner.lazy import dataclass


@dataclass(frozen=True)
class PullState:
    group: str
    issue: str
    """The address of the issue where the work is reported."""
    stage: str
    """`working`, `collecting`, `checking`, `returning`, `pushing`, `opening`, `telling` or
    `ended`."""
    outcome: str | None
    """Of the last request: `opened`, `updated`, `no_change`, `refused`, `not_opened`, `closed`,
    `stopped`, `asked` or `failed`."""
    problem: str
    """Why, for an outcome that is no success. Untrusted."""
    rounds: int
    """How often the commits went back to the agent."""
    number: int | None
    url: str | None
    branch: str | None
    is_open: bool
    is_merged: bool
    is_draft: bool
    """Crewline made it one, because its check fails."""
    commit: str | None
    """The last that was pushed."""
    check: CheckResult | None
    """Of that commit. None if none ran."""


@dataclass(frozen=True)
class AskForPull(Command[PullState]):
    """Have an agent make a change and open a pull request, as `/crew pr` does."""

    where: str
    """An issue, as `owner/name#12` or its address. With only `owner/name`, an issue is opened."""
    text: str = ""
    """The request. For an issue that says it all, leave it empty."""
    key: str | None = None
    """Asking again with the same key starts nothing more."""


@dataclass(frozen=True)
class GetPull(Command[PullState]):
    """Show how far a group's pull request is, and what its check said."""

    group: str


@dataclass(frozen=True)
class ListPulls(Command[tuple[PullState, ...]]):
    """Show the 100 newest groups that were asked for a pull request."""
