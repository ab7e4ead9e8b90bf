"""A conversation in one shape, whichever CLI held it. All of its text is untrusted."""

from typing import Literal

from crewline.runner.lazy import dataclass

Kind = Literal["user", "assistant", "reasoning", "tool", "error", "notice"]


@dataclass(frozen=True)
class Entry:
    kind: Kind
    text: str = ""
    """For a tool call, one line that says what it acts on."""
    title: str = ""
    """A tool's name, or who sent a message."""
    input: str = ""
    """A tool's arguments, or the context that came with a message."""
    output: str | None = None
    """None until a tool has answered."""
    diff: str = ""
    """What a tool changed, or tried to, as a unified diff."""
    failed: bool = False
    ref: str = ""
    """The id of a tool call, or the tag of a message's envelope."""
    at: float | None = None
    position: int = 0
    """Where its record lies in the CLI's file. Several entries can share one."""
    is_cut: bool = False
    """A long text was shortened. `whole` gets all of it."""


@dataclass(frozen=True)
class Transcript:
    agent: str
    group: str
    session: str
    kind: str
    """The CLI that wrote it."""
    started_at: float
    is_current: bool
    """Its agent still has this session, so it may grow."""


@dataclass(frozen=True)
class TranscriptPage:
    transcript: Transcript
    entries: tuple[Entry, ...]
    earlier: int | None
    """The `before` of the page before, if there may be one."""
    later: int | None
    """The `after` of the next page, if there is one yet."""
    resume: int
    """The `after` from which to follow it. Entries from there on may still change."""
    version: str
    """It changes with the CLI's file."""


@dataclass(frozen=True)
class TranscriptHit:
    position: int
    kind: Kind
    title: str
    at: float | None
    lead: str
    """With `match` and `trail`, the words that were found and those around them."""
    match: str
    trail: str


@dataclass(frozen=True)
class TranscriptSearch:
    transcript: Transcript
    hits: tuple[TranscriptHit, ...]
    earlier: int | None
    """The `before` with which to search on, if some of it has not been searched."""


@dataclass(frozen=True)
class ExportPart:
    transcript: Transcript
    markdown: str
    later: int | None
    """The `after` of the next part, if there is one."""


@dataclass(frozen=True)
class Place:
    agent: str
    session: str
    position: int


@dataclass(frozen=True)
class TaskPlaces:
    begins: Place | None
    """Where its agent got the task."""
    given: Place | None
    """For a subtask, where its parent's agent was when the subtask was made."""
