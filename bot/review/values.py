"""A review, from what was asked to what was found. Agents wrote its texts: they are untrusted."""

from enum import StrEnum
from typing import Literal

from crewline.bot.review.anchors import Anchor, Outside
from crewline.bot.review.findings import Finding
from crewline.bot.review.fingerprints import Fingerprint
from crewline.bot.review.inventory import Entry
from crewline.bot.review.scope import Verdict
from crewline.runner.commands import PERSON
from crewline.runner.lazy import dataclass
from crewline.runner.values import Cause, Checkout


class Outcome(StrEnum):
    """Of a reproducer, in words that can be shown."""

    REGRESSION = "reproduced: it fails on the head and passes on the base"
    NEW_CODE = "reproduced on the head, in new code"
    ON_BASE_TOO = "it fails on the base too"
    NOT_REPRODUCED = "its reproducer passes on the head"
    UNSETTLED = "its reproducer does not settle it"
    NOT_RUN = "its reproducer could not run"


@dataclass(frozen=True)
class Proof:
    outcome: Outcome
    output: str = ""
    """The end of what it printed on the head. It may hold the sandbox's paths."""

    @property
    def holds(self) -> bool:
        return self.outcome in (Outcome.REGRESSION, Outcome.NEW_CODE)


@dataclass(frozen=True)
class Refutation:
    """What a second integration made of a finding."""

    integration: str
    is_refuted: bool
    reason: str


@dataclass(frozen=True)
class Reported:
    id: str
    """`<review>.<number>`, so it is unique in the home."""
    finding: Finding
    merge_base: str | None
    head: str
    """With `merge_base`, what its line numbers refer to."""
    fingerprint: Fingerprint
    placed: Anchor | Outside
    proof: Proof | None = None
    refutation: Refutation | None = None
    is_folded: bool = False
    """Below the threshold, past the cap, or its own reproducer speaks against it."""
    is_past_cap: bool = False

    @property
    def counts(self) -> bool:
        """The cap keeps a review short. It makes no finding less grave."""
        return self.is_past_cap or not self.is_folded

    @property
    def is_proven(self) -> bool:
        return bool(self.proof and self.proof.holds)


@dataclass(frozen=True)
class Earlier:
    """A finding of an earlier review that is not known to be fixed. It is never reported again."""

    reported: Reported
    state: Literal["open", "dismissed"] = "open"
    """The reviewer is asked whether an open one is fixed. A person dismissed the other kind."""


@dataclass(frozen=True)
class Recheck:
    """There is one for each open `Earlier`, once a review is done."""

    id: str
    is_fixed: bool
    reason: str = ""


@dataclass(frozen=True)
class ReviewRequest:
    key: str
    """Starting a key again returns the first review."""
    subject: str
    """What is reviewed again and again. A new review supersedes its running one."""
    checkout: Checkout
    """With the head as its `commit`."""
    title: str
    requester: str = PERSON
    parent: str | None = None
    """The group whose side groups the reviewers are. It must exist."""
    requirements: str = ""
    """What the change is for. It is quoted to the agents, so anyone may have written it."""
    focus: str = ""
    """An operator's own words. With these, `since` is ignored."""
    since: str | None = None
    """The head of a done review of the subject. Only what is new since then is looked at."""
    earlier: tuple[Earlier, ...] = ()
    avoid_integration: str | None = None
    """The author's. Another reviews, if one is configured."""
    target: str | None = None
    """`integration[/model[:effort]]`. By default, that of the role `review-lead`."""
    background: bool = False
    merge_base: str | None = None
    """An ancestor of the head to compare with. By default, where it left the base branch."""


@dataclass(frozen=True)
class File:
    entry: Entry
    verdict: Verdict | None = None
    """None until the reviewer has decided."""
    reason: str = ""
    """For the verdict, or why an accepted file is not covered."""
    is_covered: bool = False
    """All of its diff was handed to an agent that then finished its part."""
    is_carried: bool = False
    """Nothing in it is new, so all this is as the last review had it."""

    @property
    def path(self) -> str:
        return self.entry.path

    @property
    def is_gap(self) -> bool:
        """Only the base branch's word that it is generated or vendored excuses a file."""
        return not (self.is_covered or (self.verdict == Verdict.SKIP and self.entry.hint))


@dataclass(frozen=True)
class Necessity:
    path: str
    piece: str
    is_needed: bool
    reason: str
    """Why it is needed, or how it could go."""


Kind = Literal["module", "tests", "design"]


@dataclass(frozen=True)
class Part:
    """A subtask of a large review."""

    name: str
    kind: Kind
    title: str
    paths: tuple[str, ...] = ()
    task: int | None = None
    state: Literal["running", "done", "failed"] = "running"


class State(StrEnum):
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    SUPERSEDED = "superseded"
    CANCELLED = "cancelled"


Stage = Literal["preparing", "reviewing", "proving", "refuting"]


@dataclass(frozen=True)
class Review:
    id: int
    request: ReviewRequest
    state: State = State.RUNNING
    stage: Stage = "preparing"
    cause: Cause | None = None
    """Why it failed or, while it runs, why it is held."""
    problem: str = ""
    """The details. They may name local paths or quote a CLI, so they are not for the public."""
    base: str | None = None
    """The commit that the rules come from."""
    merge_base: str | None = None
    since: str | None = None
    """The head that it really goes on from. None if it looks at the whole change."""
    group: str | None = None
    """The reviewer's. A task there resumes its session, also after the review has ended."""
    integration: str | None = None
    files: tuple[File, ...] = ()
    parts: tuple[Part, ...] = ()
    summary: str = ""
    findings: tuple[Reported, ...] = ()
    """New ones only, the worst first. Final once it is done; one that ends otherwise has none."""
    refuted: tuple[Reported, ...] = ()
    rechecks: tuple[Recheck, ...] = ()
    necessity: tuple[Necessity, ...] = ()

    @property
    def head(self) -> str:
        return self.request.checkout.commit or ""

    @property
    def gaps(self) -> tuple[File, ...]:
        return tuple(file for file in self.files if file.is_gap)

    @property
    def is_complete(self) -> bool:
        """It is done, and has read all that there was to read."""
        return (
            self.state == State.DONE
            and not self.gaps
            and (not self.files or any(file.is_covered for file in self.files))
            and all(part.state == "done" for part in self.parts if part.kind == "tests")
        )
