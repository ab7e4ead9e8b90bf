"""Looking at tasks. `SubmitTask` and `CancelTask` are with the runner's other commands."""

from crewline.runner.commands import Command
from crewline.runner.lazy import dataclass
from crewline.runner.tasks.values import Explanation
from crewline.runner.values import Task


@dataclass(frozen=True)
class GetTask(Command[Task]):
    """Show one task: how it runs, what it waits for, and its result."""

    task: int


@dataclass(frozen=True)
class FindTask(Command[Task | None]):
    """Find the task that a key was submitted with, or was merged into."""

    key: str


@dataclass(frozen=True)
class ListTasks(Command[tuple[Task, ...]]):
    """Show the newest tasks, oldest first."""

    group: str | None = None
    """Only this group's."""
    owner: str | None = None
    """Only this plugin's."""
    open: bool = False
    """Only those that have not ended."""
    subtasks: bool = False
    """Also the subtasks below them."""
    before: int | None = None
    """Only tasks numbered below this, for the page before."""
    limit: int = 20
    """At most 200."""


@dataclass(frozen=True)
class ExplainRole(Command[Explanation]):
    """Show the integration, model, effort and time limit that a task would get, and from where."""

    role: str | None = None
    """By default, `defaults.role`."""
    target: str | None = None
    """As a request would give it: `integration[/model[:effort]]`."""
    timeout_minutes: float | None = None
    """As a request would give it."""


@dataclass(frozen=True)
class RetryTask(Command[Task]):
    """Give a task's text to its agent again, or to the lead if that agent has left."""

    task: int
    requester: str
    key: str | None = None
