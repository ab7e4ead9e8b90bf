"""From the agents' reports to what a review says. Pure."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from crewline.bot.review.findings import Finding, Severity
from crewline.bot.review.merging import fold
from crewline.bot.review.scope import Verdict
from crewline.bot.review.settings import ReviewSettings
from crewline.bot.review.staffing import LEAD
from crewline.bot.review.store import Report
from crewline.bot.review.values import File, Outcome, Reported, Review, State

_AGAINST = (Outcome.NOT_REPRODUCED, Outcome.ON_BASE_TOO)


def parts_findings(review: Review, reports: Mapping[str, Report]) -> dict[str, Finding]:
    """By id. Also those of a part that failed after it had reported them."""
    return {
        f"{part.name}.{number}": finding
        for part in review.parts
        for number, finding in enumerate(reports.get(part.name, Report()).findings, 1)
    }


def all_findings(review: Review, reports: Mapping[str, Report]) -> list[Finding]:
    lead, others = reports[LEAD], parts_findings(review, reports)
    return [*lead.findings, *(each for name, each in others.items() if name not in lead.dropped)]


def covered_by_modules(review: Review, reports: Mapping[str, Report]) -> frozenset[str]:
    done = (part for part in review.parts if part.kind == "module" and part.state == "done")
    return frozenset().union(*(reports[part.name].covered for part in done))


def with_coverage(review: Review, reports: Mapping[str, Report]) -> tuple[File, ...]:
    covered = reports[LEAD].covered | covered_by_modules(review, reports)

    def told(file: File) -> File:
        if file.is_carried or file.verdict != Verdict.REVIEW:
            return file
        is_covered = file.path in covered
        return replace(file, is_covered=is_covered, reason="" if is_covered else "It was not read.")

    return tuple(map(told, review.files))


def doubted(findings: Iterable[Reported], settings: ReviewSettings) -> list[Reported]:
    """Those that could be shown with nothing but the reviewer's word for them."""
    least = Severity(settings.threshold).rank
    return [
        each
        for each in findings
        if each.finding.severity.rank >= least and not (each.is_proven or _is_disproven(each))
    ]


def concluded(review: Review, settings: ReviewSettings) -> Review:
    refuted = [each for each in review.findings if each.refutation and each.refutation.is_refuted]
    kept = [each for each in review.findings if each not in refuted]
    return replace(
        review, state=State.DONE, findings=_folded(kept, settings), refuted=tuple(refuted)
    )


def _folded(findings: Sequence[Reported], settings: ReviewSettings) -> tuple[Reported, ...]:
    standing = {each.finding: each for each in findings if not _is_disproven(each)}
    proven = {finding for finding, each in standing.items() if each.is_proven}
    least = Severity(settings.threshold)
    shown, rest = fold(standing, least, settings.cap, proven)
    folded = (
        *(replace(standing[each], is_past_cap=each.severity.rank >= least.rank) for each in rest),
        *filter(_is_disproven, findings),
    )
    return (*map(standing.__getitem__, shown), *(replace(each, is_folded=True) for each in folded))


def _is_disproven(reported: Reported) -> bool:
    return bool(reported.proof and reported.proof.outcome in _AGAINST)
