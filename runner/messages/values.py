"""Messages, and what became of each."""

from enum import StrEnum
from typing import Literal

from crewline.runner.lazy import dataclass

Intent = Literal["request", "inform", "response"]

ContentType = Literal["text/markdown", "text/plain"]


class Delivery(StrEnum):
    HELD = "held"
    QUEUED = "queued"
    PASTED = "pasted"
    RECEIVED = "received"
    DONE = "done"
    CANCELLED = "cancelled"
    DEAD = "dead"


@dataclass(frozen=True)
class Recipient:
    agent: str
    state: Delivery
    detail: str | None = None
    """Why it has not arrived."""


@dataclass(frozen=True)
class Message:
    group: str
    number: int
    """Rises within the group, and is never used again."""
    sender: str
    """An agent's id, or a person's name."""
    from_agent: bool
    text: str
    intent: Intent
    content_type: ContentType
    conversation: str
    reply_to: int | None
    created_at: float
    recipients: tuple[Recipient, ...]


@dataclass(frozen=True)
class Sent:
    """A message is stored. Its text is left out, as the sender has it."""

    group: str
    number: int
    conversation: str
    recipients: tuple[Recipient, ...]


@dataclass(frozen=True)
class DeadLetter:
    group: str
    number: int
    at: float
    sender: str
    agent: str
    """Whom it did not reach."""
    reason: str | None
    excerpt: str
    """Untrusted."""
    task: int | None
    """The one whose text it is."""
    can_resend: bool
    """Not a task's text, nor one for an agent that has left."""


@dataclass(frozen=True)
class Unread:
    group: str
    count: int
    first: int
    """The number of the oldest."""
