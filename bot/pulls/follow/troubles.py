"""What is wrong with a pull request, in the form in which its agent is shown it."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from crewline.bot.briefing.cleaner import clean, clean_line
from crewline.bot.briefing.quoting import quoted
from crewline.bot.briefing.rendering import MAX_REMARK
from crewline.bot.commands.order import Parts
from crewline.bot.commands.retrying import patiently
from crewline.bot.github import Thread
from crewline.bot.github.ci import Check, shorten
from crewline.bot.github.review_threads import ReviewThread
from crewline.bot.pulls.follow.handover import Finding
from crewline.bot.pulls.values import Proof
from crewline.runner.shipping.commands import FetchCommits, TryMerge
from crewline.runner.values import Checkout

_LOGS_READ = 5
_LOG = 8000
_NAMES = 4000
_HUNK_LINES = 12


@dataclass(frozen=True)
class Conflicts:
    base: str
    """The tip of the base branch."""
    paths: str
    """Quoted."""


@dataclass(frozen=True)
class Point:
    """A review thread or a finding."""

    comment: int | None
    """Where its reply goes."""
    place: str
    remarks: tuple[tuple[str, str], ...]
    """Who said what. Like `place`, the words are quoted."""


@dataclass(frozen=True)
class Troubles:
    conflicts: Conflicts | None = None
    failures: tuple[str, ...] = ()
    """Quoted."""
    points: tuple[Point, ...] = ()

    @property
    def comments(self) -> tuple[int, ...]:
        return tuple(point.comment for point in self.points if point.comment)


async def conflicts(parts: Parts, checkout: Checkout) -> Conflicts | None:
    """By git, since what GitHub says may be of an earlier commit."""
    found = await parts.runner.execute(FetchCommits(checkout))
    if not (found.base and found.head and found.merge_base):
        return None
    paths = await parts.runner.execute(TryMerge(checkout.repository, found.base, found.head))
    return Conflicts(found.base, quoted("\n".join(paths), _NAMES)) if paths else None


async def failures(parts: Parts, pull: Thread, commit: str) -> tuple[str, ...]:
    async def read(check: Check) -> str:
        log = await patiently(lambda: parts.pulls.failure(pull, check, _LOG))
        return quoted(f"{clean_line(check.name)[:200]}: {check.conclusion}\n\n{log}", 2 * _LOG)

    ci = await patiently(lambda: parts.pulls.ci(pull, commit))
    failed = [check for check in ci.checks if check.blames_the_code]
    logs = await asyncio.gather(*map(read, failed[:_LOGS_READ]))
    if others := ", ".join(clean_line(check.name) for check in failed[_LOGS_READ:]):
        logs.append(quoted(f"Also failed: {others}", _NAMES))
    return tuple(logs)


def own_failure(proof: Proof | None, commit: str) -> tuple[str, ...]:
    """Of the check that Crewline ran."""
    if not (proof and proof.commit == commit and proof.check and not proof.check.passed):
        return ()
    return (quoted(shorten(f"{proof.check.command}\n\n{proof.check.output}", _LOG), _LOG),)


def of_thread(thread: ReviewThread) -> Point:
    """`thread` has only the remarks that may be shown."""
    hunk = thread.diff_hunk.splitlines()[-_HUNK_LINES:]
    place = [_place(thread.path, thread.line or thread.original_line), *hunk]
    remarks = [
        (each.writer.login if each.writer else "", quoted(clean(each.body), MAX_REMARK))
        for each in thread.remarks
    ]
    return Point(thread.remarks[0].id, quoted("\n".join(place), _NAMES), tuple(remarks))


def of_findings(findings: Sequence[Finding]) -> Troubles:
    def point(finding: Finding) -> Point:
        said = ("The reviewer", quoted(clean(finding.text), MAX_REMARK))
        return Point(finding.comment, quoted(_place(finding.path, finding.line), _NAMES), (said,))

    return Troubles(points=tuple(map(point, findings)))


def _place(path: str, line: int | None) -> str:
    return clean_line(path) + (f", line {line}" if line else "")
