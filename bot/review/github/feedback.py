"""What people make of findings. Whatever wants to learn from that listens here."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal

from crewline.bot.github import Repository, Thread, User
from crewline.bot.review.findings import Finding


@dataclass(frozen=True)
class Feedback:
    """Always an operator's."""

    key: str
    """The same if it is told again, as it may be after a crash."""
    kind: Literal["disliked", "reply"]
    repository: Repository
    thread: Thread
    finding: Finding
    """An agent wrote it, so it is untrusted."""
    operator: User
    url: str
    text: str = ""
    """Of a reply."""


Listener = Callable[[Feedback], Awaitable[None]]
