"""What can be asked about transcripts."""

from crewline.runner.commands import Command
from crewline.runner.lazy import dataclass
from crewline.runner.transcripts.values import (
    ExportPart,
    TaskPlaces,
    Transcript,
    TranscriptPage,
    TranscriptSearch,
)


@dataclass(frozen=True)
class ListTranscripts(Command[tuple[Transcript, ...]]):
    """Show the latest 200 sessions, newest first, with those of agents that have been removed."""

    agent: str | None = None
    """Only this agent's."""
    group: str | None = None
    """Only this group's."""


@dataclass(frozen=True)
class ReadTranscript(Command[TranscriptPage]):
    """Show a page of an agent's conversation: by default, its end."""

    agent: str
    session: str | None = None
    """By default, its latest."""
    before: int | None = None
    """End before this position."""
    after: int | None = None
    """Begin at this position. 0 is the start."""
    limit: int = 50
    """About this many entries, and at most 200."""
    whole: bool = False
    """Do not shorten long texts."""
    seen: str | None = None
    """With `after`, the `version` of an earlier page. While that holds, no entries come."""


@dataclass(frozen=True)
class SearchTranscript(Command[TranscriptSearch]):
    """Find text in an agent's conversation, in any letter case, newest first."""

    agent: str
    query: str
    """The text to find."""
    session: str | None = None
    """By default, its latest."""
    before: int | None = None
    """Search on from this position."""
    limit: int = 50
    """About this many hits, and at most 200."""


@dataclass(frozen=True)
class ExportTranscript(Command[ExportPart]):
    """Get an agent's conversation as Markdown, a part at a time."""

    agent: str
    session: str | None = None
    """By default, its latest."""
    after: int = 0
    """Begin at this position."""


@dataclass(frozen=True)
class LocateTask(Command[TaskPlaces]):
    """Say where a task begins in a conversation, and where in its parent's it was made."""

    task: int
