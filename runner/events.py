"""What the runner reports. Events are numbered and stored, so a reader can resume."""

from dataclasses import dataclass

from crewline.runner.values import Agent, Cause, Recipient, Task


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


@dataclass(frozen=True)
class TaskEnded(Event):
    """Done, failed or cancelled. Comes exactly once for each task."""

    task: Task


@dataclass(frozen=True)
class AgentChanged(Event):
    agent: Agent


@dataclass(frozen=True)
class PromptOpened(Event):
    """The CLI shows a dialog that only a person can answer. Messages wait until it closes."""

    agent: Agent
    prompt: str


@dataclass(frozen=True)
class SessionLost(Event):
    """The native session could not be resumed, so a new one began in the same workspace."""

    agent: Agent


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
class GroupPaused(Event):
    """Agents went on answering each other, so their messages are held until a person speaks."""

    agents: tuple[str, ...]
    hops: int


@dataclass(frozen=True)
class GroupChanged(Event):
    """It was made, edited, resumed or removed."""
