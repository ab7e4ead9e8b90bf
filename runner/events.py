"""What the runner reports. Events are numbered and stored, so a reader can resume."""

from dataclasses import dataclass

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
