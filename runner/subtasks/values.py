"""A subtask, as every surface sees it."""

from typing import Literal

from crewline.runner.lazy import dataclass
from crewline.runner.values import Task

PATCH = "changes.patch"
"""The evidence file that holds all that a subtask changed."""


@dataclass(frozen=True)
class Evidence:
    name: str
    size: int
    path: str | None = None
    """Where the agent that asked can read it."""


@dataclass(frozen=True)
class Subtask:
    task: Task
    role: str | None
    is_ready: bool
    """It has ended, and what it changed has been saved."""
    evidence: tuple[Evidence, ...] = ()
    commits: str | None = None
    """The range of its commits, if they were put in its parent's repository."""
    problem: str | None = None
    """Why its changes were not saved, or its commits not brought back. Untrusted."""


@dataclass(frozen=True)
class EvidenceFile:
    name: str
    encoding: Literal["utf-8", "base64"]
    content: str
    """Untrusted."""


@dataclass(frozen=True)
class Awaited:
    is_over: bool
    subtasks: tuple[Subtask, ...]


@dataclass(frozen=True)
class Lineage:
    """Where a group stands among subtasks."""

    may_delegate: bool
    root: Task | None = None
    """For a subtask's group, the task at the top of its tree."""
    isolated: bool = False
