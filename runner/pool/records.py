"""What is known of an agent, of its run and of the message at the head of its queue."""

from dataclasses import dataclass
from enum import StrEnum

from crewline.runner.messages.deliveries import Reminder
from crewline.runner.values import Activity, Agent, Cause, Checkout


class Wanted(StrEnum):
    STOPPED = "stopped"
    ON_DEMAND = "on_demand"
    """It runs when it has a message."""


@dataclass(frozen=True)
class Session:
    """The CLI's own conversation."""

    id: str
    transcript: str | None = None
    """Relative to the agent's home."""
    transcript_offset: int = 0
    prompted: bool = False
    """A CLI cannot resume a session that never had a prompt."""
    last_task_key: str | None = None


@dataclass(frozen=True)
class Member:
    id: str
    group: str
    name: str
    integration: str
    wanted: Wanted
    hold: Cause | None
    """Why it may not be launched for now."""
    activity: Activity
    reason: str | None
    since: float
    generation: int
    retired: int
    """Runs up to this generation must end."""
    session: Session | None
    """The last one that had a prompt."""

    def view(self) -> Agent:
        return Agent(
            id=self.id,
            group=self.group,
            name=self.name,
            integration=self.integration,
            activity=self.activity,
            reason=self.reason,
            since=self.since,
            generation=self.generation,
            session=self.session.id if self.session else None,
        )


@dataclass(frozen=True)
class Paste:
    """The message that a run has in hand."""

    delivery: int
    tag: str
    at: float
    received: bool = False
    enters: int = 1
    deadline: float | None = None


@dataclass(frozen=True)
class Run:
    id: int
    generation: int
    started_at: float
    heard_at: float
    session: Session
    resumed: bool
    endpoints: tuple[str, ...] = ()
    spool_offset: int = 0
    announced: bool = False
    """The CLI has said that it is ready."""
    ready: bool = False
    busy: bool = False
    turn: str | None = None
    dialog: str | None = None
    dialog_at: float = 0
    paste: Paste | None = None
    interrupted_at: float | None = None


@dataclass(frozen=True)
class Work:
    """An open delivery, with its message and its task."""

    delivery: int
    message: int
    tag: str
    sender: str
    text: str
    misses: int
    reminders: int
    reminder: Reminder | None
    task: int
    key: str | None
    checkout: Checkout | None
    time_limit: float
    workspace_note: str | None
    """None until the workspace has been prepared for this task."""
    workspace_current: bool
    """The workspace was last prepared for the same checkout."""
