"""What can be asked about messages."""

from crewline.runner.commands import Command
from crewline.runner.lazy import dataclass
from crewline.runner.messages.values import (
    ContentType,
    DeadLetter,
    Intent,
    Message,
    Sent,
    Unread,
)


@dataclass(frozen=True)
class SendMessage(Command[Sent]):
    """Send text to one, several or all of a group's agents."""

    group: str
    text: str
    """Up to 1 MiB of UTF-8."""
    to: tuple[str, ...] | None = None
    """Ids or names. By default, every agent but the sender."""
    intent: Intent = "request"
    """A `request` wants something done. `inform` and `response` need no reply."""
    content_type: ContentType = "text/markdown"
    conversation: str | None = None
    """By default, that of the message replied to, or else a new one."""
    reply_to: int | None = None
    """The number of the message that this answers."""
    key: str | None = None
    """Sending with the same key again returns the first message and delivers nothing."""
    sender: str | None = None
    """The agent whose capability made the call. No surface lets a caller set it."""


@dataclass(frozen=True)
class ListMessages(Command[tuple[Message, ...]]):
    """Show a group's newest messages, oldest first, with the outcome for each recipient."""

    group: str
    before: int | None = None
    """Only messages numbered below this, for the page before."""
    limit: int = 20
    """At most 200. A page also ends once it holds 4 MiB of text."""
    dead: bool = False
    """Only messages that could not be delivered."""


@dataclass(frozen=True)
class GetMessage(Command[Message]):
    """Show one message, with the outcome for each recipient."""

    group: str
    number: int


@dataclass(frozen=True)
class ListDeadLetters(Command[tuple[DeadLetter, ...]]):
    """Show the newest 200 messages, of all groups, that did not reach someone."""


@dataclass(frozen=True)
class ResendMessage(Command[Sent]):
    """Try a dead letter again, for the recipients that it did not reach."""

    group: str
    number: int


@dataclass(frozen=True)
class ClearMessages(Command[int]):
    """Delete a group's messages, except those still on their way. Answers with how many."""

    group: str


@dataclass(frozen=True)
class ListUnread(Command[tuple[Unread, ...]]):
    """Show the groups with messages from agents that no person has read."""


@dataclass(frozen=True)
class MarkRead(Command[None]):
    """Mark a group's messages as read."""

    group: str
    through: int | None = None
    """Only those up to this number."""
