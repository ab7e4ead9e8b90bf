"""Reviews for REST and the CLI. The CLI loads this for every verb, so it imports nothing slow."""

from crewline.runner.commands import Command
from crewline.runner.lazy import dataclass


@dataclass(frozen=True)
class FindingView:
    path: str
    line: int | None
    end_line: int | None
    side: str
    severity: str
    claim: str
    scenario: str
    suggestion: str | None
    reproducer: str | None
    proof: str | None
    """What came of running the reproducer."""
    output: str
    """The reproducer's, if it has shown the fault."""
    upheld_by: str | None
    """The integration that tried to refute it, and could not."""
    is_folded: bool


@dataclass(frozen=True)
class Remark:
    path: str
    text: str


@dataclass(frozen=True)
class ReviewView:
    """Its texts are agents', and so untrusted."""

    id: int
    state: str
    """`running`, `done`, `failed`, `superseded` or `cancelled`."""
    stage: str
    problem: str | None
    """Why it failed, or why it is held."""
    title: str
    head: str
    merge_base: str | None
    group: str | None
    is_complete: bool
    """It is done, and has read all that there was to read."""
    files: int
    covered: int
    not_reviewed: tuple[Remark, ...]
    summary: str
    findings: tuple[FindingView, ...]
    refuted: int
    removable: tuple[Remark, ...]
    """The added pieces that the change could do without."""


@dataclass(frozen=True)
class ReviewBranch(Command[ReviewView]):
    """Review what is committed on the current branch, with no GitHub."""

    folder: str
    """A repository on this machine, as an absolute path."""
    base: str | None = None
    """A branch or a commit to compare with. By default, the repository's default branch."""
    focus: str = ""
    """What to look at above all."""
    target: str | None = None
    """`integration[/model[:effort]]`. By default, that of the role `review-lead`."""


@dataclass(frozen=True)
class GetReview(Command[ReviewView]):
    """Show a review: how far it is, its findings, and what it did not look at."""

    review: int
    wait: bool = False
    """If it is running, first wait up to 20 seconds for it to move on."""


@dataclass(frozen=True)
class CancelReview(Command[ReviewView]):
    """End a running review, and stop its agents."""

    review: int
