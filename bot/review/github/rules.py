"""Which pull requests are reviewed without a request, and what a review decides. No I/O."""

from collections.abc import Collection, Iterable, Sequence
from fnmatch import fnmatchcase

from pathspec import PathSpec

from crewline.bot.github.pulls import Pull
from crewline.bot.intake.happenings import Act
from crewline.bot.publish.pull_values import Conclusion, Verdict
from crewline.bot.review.findings import Severity
from crewline.bot.review.github.settings import Policy, Trigger
from crewline.bot.review.github.values import Note
from crewline.bot.review.values import Earlier, Review

ANYONE = "*"
TRIGGERS: dict[Act, Trigger] = {
    Act.OPENED: "opened",
    Act.REOPENED: "opened",
    Act.RETARGETED: "opened",
    Act.READY: "ready",
    Act.PUSHED: "push",
}


def is_triggered(policy: Policy, acts: Iterable[Act], *, is_crews: bool) -> bool:
    """Mending rounds go by reviews, so they turn every trigger on for the crew's own."""
    triggers = {TRIGGERS[act] for act in acts if act in TRIGGERS}
    return bool(triggers if is_crews and policy.mend_rounds else triggers & {*policy.triggers})


def passes(policy: Policy, pull: Pull, *, is_own: bool, is_trusted: bool) -> bool:
    """`is_own`: an operator or the App opened it. `is_trusted`: no outsider owns its branch."""
    author = pull.author.login if pull.author else ""
    owner = (pull.head.full_name or "").partition("/")[0]
    return (
        pull.is_open
        and (policy.drafts or not pull.draft)
        and any(fnmatchcase(pull.base.name, pattern) for pattern in policy.bases or ["*"])
        and not _names(policy.ignored_authors, author)
        and (is_own or _names(policy.authors, author))
        and (is_trusted or _names(policy.authors, owner))
    )


def touches(patterns: Sequence[str], paths: Iterable[str]) -> bool:
    """A list that starts with an exception is about everything else."""
    lines = ["*", *patterns] if patterns[0][:1] == "!" else patterns
    spec = PathSpec.from_lines("gitignore", lines)
    return any(map(spec.match_file, paths))


def earlier(notes: Iterable[Note]) -> tuple[Earlier, ...]:
    """One that was fixed may be reported again, unless a person has also dismissed it."""
    return tuple(
        Earlier(note.reported, "open" if note.stands else "dismissed")
        for note in notes
        if note.dismissal or not note.is_fixed
    )


def verdict(policy: Policy, review: Review, notes: Collection[Note], *, may_judge: bool) -> Verdict:
    """Only an approval lifts a request for changes, so that needs `approve` as well."""
    if not (policy.approve and may_judge):
        return "COMMENT"
    if _is_blocked(policy, notes):
        return "REQUEST_CHANGES"
    is_good = policy.block is not None or not any(map(_counts, notes))
    return "APPROVE" if is_good and _is_whole(review) else "COMMENT"


def conclusion(policy: Policy, review: Review, notes: Collection[Note]) -> Conclusion:
    """GitHub lets a neutral check pass, so with `block` a review that has gaps fails."""
    if policy.block and (_is_blocked(policy, notes) or not review.is_complete):
        return "failure"
    return "success" if review.is_complete and not any(n.stands for n in notes) else "neutral"


def _is_whole(review: Review) -> bool:
    return review.is_complete and not review.request.focus


def _counts(note: Note) -> bool:
    return note.stands and note.reported.counts


def _is_blocked(policy: Policy, notes: Iterable[Note]) -> bool:
    ranks = (note.reported.finding.severity.rank for note in notes if _counts(note))
    return policy.block is not None and max(ranks, default=-1) >= Severity(policy.block).rank


def _names(logins: Collection[str], login: str) -> bool:
    return ANYONE in logins or login.lower() in (each.lower().lstrip("@") for each in logins)
