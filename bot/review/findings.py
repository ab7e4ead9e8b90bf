"""What a reviewer reports. It is a tool's argument too, so its docstrings are read by agents."""

import re
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    with_config,
)
from pydantic_core import PydanticCustomError

MAX_FINDINGS = 200
MAX_LINES = 200

_SUGGESTION_FENCE = re.compile(r"(?<=```|~~~)[ \t]*suggestion", re.IGNORECASE)


class Severity(StrEnum):
    """critical: data loss, a security hole or an outage. major: a wrong result in ordinary use.
    minor: a fault in a rare case. nit: style or taste."""

    CRITICAL = "critical"
    MAJOR = "major"
    MINOR = "minor"
    NIT = "nit"

    @property
    def rank(self) -> int:
        """Higher is worse."""
        return _RANKS[self]


_RANKS = {severity: rank for rank, severity in enumerate(reversed(Severity))}


def _fault(message: str) -> PydanticCustomError:
    return PydanticCustomError("finding", message)


def _one_line(text: str) -> str:
    return _filled(" ".join(text.split()))


def _prose(text: str) -> str:
    # Such a fence would be offered as a change that nothing has checked.
    return _filled(_SUGGESTION_FENCE.sub("", text.replace("\r\n", "\n")).strip())


def _filled(text: str) -> str:
    if not text:
        raise _fault("It is blank")
    return text


def _code(text: str | None) -> str | None:
    """Models send an empty text for an argument that they do not want."""
    if text and "\0" in text:
        raise _fault("It has a NUL character")
    return text.replace("\r\n", "\n") if text and text.strip() else None


def _lowered(word: object) -> object:
    return word.strip().lower() if isinstance(word, str) else word


Side = Literal["new", "old"]
Path = Annotated[str, Field(min_length=1, max_length=4096)]
_Line = Annotated[int, Field(ge=1, le=2**31 - 1)]


@with_config(ConfigDict(extra="forbid", use_attribute_docstrings=True))
@dataclass(frozen=True, kw_only=True)
class Finding:
    """One fault in the change."""

    path: Path
    """The file, from the repository's root."""
    line: _Line | None = None
    """The first line at fault, as numbered in the file. Leave it out for the whole file."""
    end_line: _Line | None = None
    """The last, if there are several. At most 200 lines in all."""
    side: Annotated[Side, BeforeValidator(lambda side: _lowered(side) or "new")] = "new"
    """`old` for lines that the change deletes, numbered as they were before it."""
    severity: Annotated[Severity, BeforeValidator(_lowered)]
    claim: Annotated[str, Field(max_length=300), AfterValidator(_one_line)]
    """What is wrong, in one sentence."""
    scenario: Annotated[str, Field(max_length=3000), AfterValidator(_prose)]
    """The input or state that makes it fail, and what happens then."""
    suggestion: Annotated[str | None, Field(max_length=6000), AfterValidator(_code)] = None
    """Code to replace exactly those lines, with its indentation and without a fence.
    To delete lines, take in a neighbouring line and suggest only that."""
    reproducer: Annotated[str | None, Field(max_length=20_000), AfterValidator(_code)] = None
    """A shell script, run in the repository's root, that exits with 0 unless it sees the fault.
    Then it prints a line that starts with `FAULT:`, and exits with 1.
    It has none of your files, so it must write any that it needs."""

    def __post_init__(self) -> None:
        if self.end_line is None:
            return
        if self.line is None:
            raise _fault("`end_line` needs a `line`")
        if self.end_line < self.line:
            raise _fault(f"`end_line` {self.end_line} comes before `line` {self.line}")
        if len(self.lines) > MAX_LINES:
            raise _fault(f"It spans {len(self.lines):,} lines, and the limit is {MAX_LINES}")
        if self.end_line == self.line:
            object.__setattr__(self, "end_line", None)

    @property
    def lines(self) -> range:
        """Empty for the whole file."""
        return range(self.line, (self.end_line or self.line) + 1) if self.line else range(0)


Findings = Annotated[tuple[Finding, ...], Field(max_length=MAX_FINDINGS)]
"""For a tool's argument."""
