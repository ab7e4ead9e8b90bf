"""What can be written on a pull request, and what becomes of a write."""

from typing import Literal

from crewline.runner.lazy import dataclass

Verdict = Literal["COMMENT", "APPROVE", "REQUEST_CHANGES"]
Conclusion = Literal["success", "failure", "neutral", "cancelled", "skipped", "timed_out"]


@dataclass(frozen=True)
class Landed:
    number: int
    """Of the pull request or issue."""
    id: int
    """Of what was made. A write that makes nothing has the pull request's ids and address."""
    node_id: str
    url: str


@dataclass(frozen=True)
class Failed:
    status: int
    message: str


@dataclass(frozen=True)
class InlineComment:
    """Its lines must lie in one hunk of the diff, or GitHub refuses the whole review."""

    path: str
    line: int
    body: str
    side: Literal["LEFT", "RIGHT"] = "RIGHT"
    start_line: int | None = None


@dataclass(frozen=True)
class CheckRun:
    name: str
    commit: str
    title: str
    summary: str
    conclusion: Conclusion | None = None
    """None while it runs."""
    details_url: str | None = None
    rerun: str | None = None
    """A command such as `/crew review`. Re-run gives it in the name of whoever pressed it."""
