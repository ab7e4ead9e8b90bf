"""What the runner reports. Events are numbered and stored, so a reader can resume."""

from dataclasses import dataclass

from crewline.runner.decisions.values import Decision
from crewline.runner.jobs.values import Job
from crewline.runner.memory.values import Recount
from crewline.runner.messages.values import Recipient
from crewline.runner.values import Agent, Cause, Task


@dataclass(frozen=True)
class Event:
    group: str


@dataclass(frozen=True)
class TaskQueued(Event):
    task: Task


@dataclass(frozen=True)
class TaskStarted(Event):
    """The agent has confirmed that it got the task."""

    task: Task


@dataclass(frozen=True)
class TaskHeld(Event):
    """The task is kept, and goes on by itself once the cause (such as a missing login) is gone."""

    task: Task
    cause: Cause
    detail: str
    is_told: bool = False
    """A decision has said so already."""
    is_local: bool = False
    """The pause that holds it is of its own machine alone."""


@dataclass(frozen=True)
class TaskEnded(Event):
    """Done, failed or cancelled. Comes exactly once for each task."""

    task: Task


@dataclass(frozen=True)
class AgentChanged(Event):
    agent: Agent


@dataclass(frozen=True)
class PromptOpened(Event):
    """The CLI shows a dialog that only its keyboard can answer. Messages wait until it closes."""

    agent: Agent
    prompt: str


@dataclass(frozen=True)
class DecisionOpened(Event):
    decision: Decision


@dataclass(frozen=True)
class DecisionSettled(Event):
    """Allowed, denied, answered or withdrawn. Comes exactly once for each that was opened."""

    decision: Decision


@dataclass(frozen=True)
class SessionLost(Event):
    """The native session could not be resumed, so a new one began in the same workspace."""

    agent: Agent


@dataclass(frozen=True)
class LoginRestored(Event):
    """A login file that one of its agents shares was changed by more than a refresh."""

    integration: str


@dataclass(frozen=True)
class MessageSent(Event):
    number: int
    sender: str
    to: tuple[str, ...]
    summary: str


@dataclass(frozen=True)
class DeliveryEnded(Event):
    """A message reached one recipient, was interrupted there, or became a dead letter."""

    number: int
    recipient: Recipient


@dataclass(frozen=True)
class MessagesCleared(Event):
    pass


@dataclass(frozen=True)
class MessagesRead(Event):
    pass


@dataclass(frozen=True)
class GroupPaused(Event):
    """Agents went on answering each other, so their messages are held until a person speaks."""

    agents: tuple[str, ...]
    hops: int


@dataclass(frozen=True)
class PauseChanged(Event):
    """All work was paused or resumed. Its group is empty."""

    paused: bool


@dataclass(frozen=True)
class GroupChanged(Event):
    """It was made, edited, resumed, ended, reopened or removed."""


@dataclass(frozen=True)
class GroupMoved(Event):
    """It goes on on another machine. Its agents and its open tasks have new ids there."""

    origin: str
    target: str
    is_whole: bool
    """It was at rest, and its checkpoint was taken for the move."""
    has_clone: bool
    files_at: float | None
    """When the checkpoint was taken that its clone was made from, if there was one."""
    tasks: int
    restarted: int
    """Those of its `tasks` that had begun."""
    withdrawn: int
    """Decisions."""
    is_over: bool


@dataclass(frozen=True)
class RunnerChanged(Event):
    """A machine went, came back or was lost, or its drain got further. Its group is empty."""

    runner: str
    state: str


@dataclass(frozen=True)
class JobChanged(Event):
    """It has started, or ended."""

    job: Job


@dataclass(frozen=True)
class TaskWaits(Event):
    """The agent has ended its turn, and goes on with the task when a job or a subtask ends."""

    task_id: int


@dataclass(frozen=True)
class BellRang(Event):
    """The task's agent rang its terminal's bell. Comes at most once for each task."""

    task: Task


@dataclass(frozen=True)
class NotesReceived(Event):
    """The CLI has confirmed a paste for which the hub chose notes."""

    task_id: int
    session: str


@dataclass(frozen=True)
class TaskRecounted(Event):
    """What the hub's memory may learn from. It follows `TaskEnded`."""

    recount: Recount


@dataclass(frozen=True)
class Landed(Event):
    """A group that was moved here has been given its work, or one of its tasks a new id."""

    move: str
    task: tuple[int, int] | None = None


FOR_THE_HUB = (Landed, NotesReceived, TaskRecounted)
"""Only a joined machine has these. The hub acts on them, and its readers never see them."""
