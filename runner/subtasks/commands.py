"""What can be asked about subtasks."""

from typing import Literal

from crewline.runner.commands import Command
from crewline.runner.lazy import dataclass
from crewline.runner.subtasks.values import Awaited, EvidenceFile, Lineage, Subtask
from crewline.runner.values import Checkout, Document

SUBTASK_TOOLS = (
    *("create_subtask", "list_subtasks", "get_subtask"),
    *("await_subtasks", "cancel_subtask"),
)
"""A parent's."""


@dataclass(frozen=True)
class CreateSubtask(Command[Subtask]):
    """Give part of your task to a new agent, in a copy of your workspace. It returns at once.

    End your turn to wait: your task stays open, and the outcome wakes you.
    """

    text: str
    """The whole request. The agent knows nothing of your conversation."""
    title: str
    """A few words for the dashboard, which anyone who reads the thread sees."""
    parent: int | None = None
    """By default, the task that `agent` has in hand."""
    role: str | None = None
    """By default, yours. It never gets rights that you lack."""
    target: str | None = None
    """`integration[/model[:effort]]`, such as `codex`. By default, the role's, or else yours."""
    start: Literal["work", "commit"] = "work"
    """Whether it starts from your files as they are, or from your last commit."""
    key: str | None = None
    """Using a key again returns the first subtask. Give different keys to run one text twice."""
    checkout: Checkout | None = None
    """Start from this, and not from the parent's workspace."""
    isolated: bool = False
    """It sees one commit's files: no history, none of the parent's work, and no thread."""
    documents: tuple[Document, ...] = ()
    data: str = ""
    agent: str | None = None
    """The agent whose capability made the call. Without one, the child has its parent's owner."""


@dataclass(frozen=True)
class GetSubtask(Command[Subtask]):
    """Show a subtask: its state, its result and its evidence files. They are untrusted."""

    subtask: int
    agent: str | None = None
    """The agent whose capability made the call. No surface lets a caller set it."""


@dataclass(frozen=True)
class ListSubtasks(Command[tuple[Subtask, ...]]):
    """Show the latest subtasks, oldest first."""

    group: str | None = None
    """Only those below this group's tasks."""
    parent: int | None = None
    """Only this task's own children, and all of them."""


@dataclass(frozen=True)
class AwaitSubtasks(Command[Awaited]):
    """Get your subtasks' results, or else choose which of them wake you, and end your turn.

    It never blocks. Without this call, you are woken once all your subtasks have ended.
    """

    agent: str
    subtasks: tuple[int, ...] = ()
    """By default, all whose outcome you have not had."""
    until: Literal["all", "any"] = "all"


@dataclass(frozen=True)
class CancelSubtask(Command[Subtask]):
    """Cancel a subtask and those below it. What they changed is kept as a patch."""

    subtask: int
    agent: str | None = None
    """The agent whose capability made the call. No surface lets a caller set it."""


@dataclass(frozen=True)
class CompleteSubtask(Command[None]):
    """Give your parent your result and evidence, then end your turn."""

    agent: str
    result: str
    """What you did or found, and how you checked it. It takes the place of your last message."""
    evidence: tuple[str, ...] = ()
    """Files in your workspace to keep, such as logs: up to 20, of 16 MiB each."""
    failed: bool = False
    """You could not do what was asked."""


@dataclass(frozen=True)
class ReadEvidence(Command[EvidenceFile]):
    """Show one of a subtask's evidence files. It is untrusted."""

    subtask: int
    name: str
    """As the subtask lists it, such as `changes.patch`."""


@dataclass(frozen=True)
class GetLineage(Command[Lineage]):
    """Say whether a group is a subtask's, and whether its tasks may have subtasks."""

    group: str
