"""The pieces of a discussion."""

from dataclasses import dataclass
from typing import Self

from crewline.bot.github import User
from crewline.bot.intake import Happening, Kind


@dataclass(frozen=True)
class Remark:
    kind: Kind
    node_id: str
    author: User | None
    at: float
    body: str | None
    """Not yet cleaned. None if it was changed after the command and the earlier text is gone."""
    editors: tuple[User | None, ...] = ()
    path: str | None = None
    line: int | None = None
    verdict: str | None = None

    @classmethod
    def of(cls, text: Happening) -> Self:
        return cls(
            text.kind,
            text.node_id,
            text.author,
            text.created_at,
            text.body,
            (text.actor,) if text.edited else (),
            text.path,
            text.line,
            text.review_state,
        )


@dataclass(frozen=True)
class Discussion:
    remarks: tuple[Remark, ...]
    """Oldest first."""
    title: str | None = None
    """Only in a whole discussion. Without it, the remarks are what is new."""
    is_pull: bool = False
