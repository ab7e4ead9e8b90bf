"""What can be asked of the runner. Every surface builds these and calls `Runner.execute`."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from crewline.runner.values import Checkout, Group, Task

Result = TypeVar("Result", covariant=True)

MAX_TEXT_BYTES = 1024 * 1024


class Command(Generic[Result]):
    """A request whose answer is a `Result`. One that cannot be met raises `UserError`."""


@dataclass(frozen=True)
class OpenGroup(Command[None]):
    """Create a group with a lead agent, unless it exists. Nothing starts until it has work."""

    group: str
    """Lower-case letters, digits, `-` and `_`; at most 64."""
    title: str


@dataclass(frozen=True)
class SubmitTask(Command[Task]):
    """Give the group's lead a request that owes a result."""

    group: str
    text: str
    requester: str
    summary: str = ""
    """One line for lists. By default, the start of `text`."""
    key: str | None = None
    """Submitting a key again returns the first task and changes nothing."""
    checkout: Checkout | None = None
    """Brought into the workspace before the task runs, if it differs from the last one."""


@dataclass(frozen=True)
class CancelTask(Command[Task | None]):
    """Cancel a task and keep the agent. Answers with the task, or nothing if none was open."""

    group: str
    task: int | None = None
    """By default, the oldest open one."""


@dataclass(frozen=True)
class StopGroup(Command[tuple[Task, ...]]):
    """Stop a group's agents and keep their work. Answers with the tasks that this cancelled."""

    group: str


@dataclass(frozen=True)
class GetGroup(Command[Group]):
    """Show one group: its agents and their tasks."""

    group: str


@dataclass(frozen=True)
class ListGroups(Command[tuple[Group, ...]]):
    """Show every group."""


@dataclass(frozen=True)
class LoginChanged(Command[None]):
    """Say that an integration's login was renewed, so that tasks held for it go on."""

    integration: str
