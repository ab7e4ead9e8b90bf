"""The arguments of the reviewers' tools. Agents read these docstrings."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import ConfigDict, Field, StringConstraints, with_config

from crewline.bot.review.findings import Findings, Path
from crewline.bot.review.scope import Decisions
from crewline.runner.commands import Command
from crewline.runner.offers import Answer

_documented = with_config(ConfigDict(extra="forbid", use_attribute_docstrings=True))
_Label = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]
_Reason = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=600)]


@_documented
@dataclass(frozen=True)
class Module:
    title: _Label
    """A few words."""
    paths: tuple[Path, ...]
    """Files that you accepted, or their folders."""


@_documented
@dataclass(frozen=True)
class Status:
    id: str
    fixed: bool
    """The fault cannot happen at the head any more. That its lines have changed is not enough."""
    reason: Annotated[str, Field(max_length=600)] = ""


@_documented
@dataclass(frozen=True)
class Record:
    path: Path
    """An accepted file, or a folder of them."""
    piece: _Label
    """What the change adds there, such as a class, an option or a test suite."""
    needed: bool
    reason: _Reason
    """The requirement that needs it, or else how it could go: deleted, merged or replaced."""


@_documented
@dataclass(frozen=True)
class Judgement:
    id: str
    refuted: bool
    """True only if you can show that it is wrong. Doubt is not enough."""
    reason: _Reason
    """The line or the run that decides it."""


@dataclass(frozen=True)
class DecideScope(Command[Answer]):
    """Decide on every changed file, before you review. You may decide anew until you split."""

    decisions: Decisions


@dataclass(frozen=True)
class ReadPage(Command[Answer]):
    """Read the diff of your files, a page at a time. Only what you read here counts as reviewed.

    Each line starts with its number: at the head, or after `-` before the change.
    """

    page: int = 1
    paths: tuple[Path, ...] = ()
    """Only these files or folders."""


@dataclass(frozen=True)
class RunScript(Command[Answer]):
    """Run the change's code, such as a test or a reproducer, in a sandbox that holds no login.

    Each call gets a new checkout that has been set up, and that the script may change.
    """

    script: Annotated[str, Field(min_length=1, max_length=20_000)]
    """For bash, in the repository's root."""
    on_base: bool = False
    """Run it on the code as it was before the change."""


@dataclass(frozen=True)
class SplitReview(Command[Answer]):
    """Give a large change to module reviewers and a test audit. Then end your turn to wait."""

    modules: tuple[Module, ...] = ()
    """Files that belong together. Any that you leave out stay yours. By default, even shares."""
    design: bool = False
    """Also have an agent that has not seen the change design one from its description alone.
    It helps where the change adds structure, and not for a rename or an upgrade."""


@dataclass(frozen=True)
class ShowParts(Command[Answer]):
    """Show how the parts of a large review stand, with their findings."""


@dataclass(frozen=True)
class SubmitReview(Command[Answer]):
    """Hand in your review, also if you found nothing. A second call replaces the first."""

    summary: Annotated[str, Field(max_length=1500)]
    """At most three sentences: what you checked, and what you could not. No praise."""
    findings: Findings = ()
    earlier: tuple[Status, ...] = ()
    """For the lead: one for each earlier finding that the request lists."""
    necessity: Annotated[tuple[Record, ...], Field(max_length=200)] = ()
    """For the lead of a large review: one for each piece that the change adds."""
    drop: tuple[str, ...] = ()
    """For the lead: the ids of findings in `review_parts` that you found to be wrong."""
    examined: tuple[Path, ...] = ()
    """Files that are binary or too large to show, and that you examined by other means."""
    incomplete: bool = False
    """You cannot read all your files. The review then names those that were not read."""


@dataclass(frozen=True)
class JudgeFindings(Command[Answer]):
    """Say of each finding whether you have refuted it."""

    verdicts: tuple[Judgement, ...]
