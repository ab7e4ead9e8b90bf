"""What happened on GitHub, in one form however the news arrived."""

import hashlib
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from crewline.bot.github.values import Thread, User


class Kind(StrEnum):
    ISSUE = "issue"
    """The body of an issue or a pull request."""
    COMMENT = "comment"
    REVIEW = "review"
    REVIEW_COMMENT = "review_comment"
    STATE = "state"
    """A thread was first seen, or its facts changed. `deeds` says how."""
    DELETED = "deleted"
    LABEL = "label"
    """Its actor added a label that starts work. The body is the request that the config gives."""
    SCHEDULE = "schedule"
    """A schedule came due. The body is its request, and the actor the operator who is answered."""
    TICK = "tick"
    """Its actor ticked a box of ours, or pressed Re-run on our check. The body is the command."""
    DELEGATION = "delegation"
    """The coordinator, the CLI or REST asks for its actor. The body is the calls, as JSON."""
    FOLLOW_UP = "follow_up"
    """A pull request that its actor asked for needs more work. The body is as a delegation's."""

    @property
    def is_text(self) -> bool:
        return self not in (Kind.STATE, Kind.DELETED) and not self.is_trigger

    @property
    def is_trigger(self) -> bool:
        return self in (Kind.TICK, Kind.LABEL, Kind.SCHEDULE, Kind.DELEGATION, Kind.FOLLOW_UP)


class Act(StrEnum):
    OPENED = "opened"
    NOTICED = "noticed"
    """A thread from before the first start has changed, and nothing says how."""
    PUSHED = "pushed"
    RETARGETED = "retargeted"
    READY = "ready"
    DRAFTED = "drafted"
    LABELLED = "labelled"
    MERGED = "merged"
    CLOSED = "closed"
    REOPENED = "reopened"


@dataclass(frozen=True)
class Deed:
    act: Act
    label: str | None = None
    by: User | None = None
    """Where the news named them. `deeds.doer` finds the others."""


@dataclass(frozen=True)
class Head:
    sha: str
    ref: str
    repository: int | None
    """None once a fork is deleted."""
    base_ref: str


@dataclass(frozen=True)
class IssueFacts:
    title: str
    is_pull: bool
    labels: tuple[str, ...]
    open: bool
    author: User | None
    head: Head | None = None
    """Only where the source described the pull request itself."""
    merged: bool = False
    draft: bool = False


@dataclass(frozen=True)
class Happening:
    kind: Kind
    thread: Thread
    object_id: int
    """For ISSUE and STATE, the thread's number: a pull request has two ids, but one number.

    It is therefore not unique by itself. `subject` is.
    """
    node_id: str
    author: User | None
    actor: User | None
    """Who made this text: its last editor, else its author.

    None commands nothing. It stands for a deleted account, a bot's text, or no text at all.
    """
    body: str
    created_at: float
    at: float
    """When this revision was made. Times are GitHub's, in whole seconds."""
    edited: bool = False
    url: str = ""
    path: str | None = None
    line: int | None = None
    diff_hunk: str | None = None
    in_reply_to: int | None = None
    """The first comment of the review thread, for a later one."""
    review_id: int | None = None
    """The review that an inline comment was submitted with."""
    review_state: str | None = None
    """`approved`, `changes_requested`, `commented` or `dismissed`."""
    deleted: Kind | None = None
    """For DELETED, the kind of thing that is gone."""
    issue: IssueFacts | None = None
    deeds: tuple[Deed, ...] = ()
    """For STATE, what was done since the thread's last one. A poll can find several."""

    @property
    def subject(self) -> str:
        """Names the comment, review or issue, through all of its revisions."""
        return f"{self.deleted or self.kind}:{self.thread.repository}:{self.object_id}"

    @cached_property
    def revision(self) -> str:
        """With `subject`, the inbox's key."""
        if not self.kind.is_text:
            return self.kind.value
        text = self.body.replace("\r\n", "\n").strip()
        return hashlib.sha256(text.encode()).hexdigest()[:32]

    @property
    def by_person(self) -> bool:
        return self.kind.is_text and self.author is not None and not self.author.is_bot
