"""What a review says on GitHub. Every word of an agent's, and every path, passes the filter."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from urllib.parse import quote

from crewline.bot.publish.filter import OutputFilter
from crewline.bot.publish.pull_values import InlineComment
from crewline.bot.publish.wording import folded
from crewline.bot.review.anchors import Anchor, Outside, suggestion_block
from crewline.bot.review.findings import Severity
from crewline.bot.review.github.values import Asker, Note, Run
from crewline.bot.review.values import Outcome, Reported, Review
from crewline.runner.phrases import noun_for, paragraphs
from crewline.runner.shipping.paths import raw, shown

NOT_A_PULL = "`/crew review` works in a pull request. Here, `/crew do` can ask for an opinion."
CLOSED = "This pull request is closed, so there is nothing to review."
NO_REVIEWER = "The agent that wrote this finding is gone. Comment `/crew review` for a new review."
LOST = "GitHub did not keep these findings on their lines."
OUTDATED = "What has changed since is not reviewed. An operator can comment `/crew review`."
NAMED_GAPS = 10

_MARKS = {Severity.CRITICAL: "🔴", Severity.MAJOR: "🟠", Severity.MINOR: "🟡", Severity.NIT: "⚪"}
_PROOFS = {
    Outcome.REGRESSION: "**Reproduced regression.** It fails on the head, and passes on the base.",
    Outcome.NEW_CODE: "**Reproduced in new code.** This is its output on the head.",
}
_CLAIM = 300
_SUMMARY = 2000
_EVIDENCE = 4000
_LONGEST_PATH = 26
_BYTES_IN_FULL = 30_000
_BYTES_IN_BRIEF = 12_000


def marker(finding: str) -> str:
    return f"<!-- crewline:finding:{finding} -->"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun_for(number, noun)}"


def mentions(askers: Iterable[Asker]) -> str:
    return "".join(dict.fromkeys(f"@{asker.login} " for asker in askers))


def coverage(review: Review) -> str:
    covered = sum(file.is_covered for file in review.files)
    return f"{covered:,} of {count(len(review.files), 'file')} reviewed"


def tally(review: Review, notes: Collection[Note]) -> str:
    """One plain sentence, without its full stop."""
    old = [note for note in notes if note.review != review.id]
    new = "new finding" if old or review.since else "finding"
    found = count(len(review.findings), new) if review.findings else f"No {new}s"
    if not review.is_complete:
        found = f"Incomplete: {found.lower()} in what was read"
    fixed = sum(each.is_fixed for each in review.rechecks)
    still = sum(note.is_open for note in old)
    earlier = [f"{n} {what}" for n, what in ((fixed, "fixed"), (still, "still open")) if n]
    return ", ".join([found, *earlier])


def fitting(blocks: Iterable[str], budget: int) -> Iterator[str]:
    for block in blocks:
        if (budget := budget - len(block.encode())) < 0:
            return
        yield block


def listed(lines: Sequence[str], total: int = 0) -> str:
    """As many as fit. They may be only the first of `total`."""
    kept = list(fitting(lines, _BYTES_IN_BRIEF))
    more = (total or len(lines)) - len(kept)
    rest = [f"and {more:,} more"] if more else []
    return "\n".join(f"- {line}" for line in (*kept, *rest))


@dataclass(frozen=True)
class Writer:
    output: OutputFilter
    repository_url: str

    def commit(self, commit: str) -> str:
        return f"[`{commit[:7]}`]({self.repository_url}/commit/{commit})"

    def path(self, path: str, line: int | None = None) -> str:
        """A phone cannot wrap a long one, so that loses its first folders."""
        while len(path) > _LONGEST_PATH and "/" in path.removeprefix("…/"):
            path = "…/" + path.removeprefix("…/").partition("/")[2]
        return self.output.inline(shown(f"{path}:{line}" if line else path), _CLAIM)

    def brief(self, reported: Reported, url: str = "", limit: int = _CLAIM) -> str:
        finding = reported.finding
        claim = self.output.inline(finding.claim, limit)
        return f"{_MARKS[finding.severity]} {self._place(reported, url)} {claim}{_doubt(reported)}"

    def comment(self, reported: Reported, anchor: Anchor) -> InlineComment:
        body = paragraphs(
            self._headline(reported), self._case(reported, anchor), marker(reported.id)
        )
        return InlineComment(anchor.path, anchor.line, body, anchor.side, anchor.start_line)

    def in_full(self, findings: Sequence[Reported]) -> str:
        """Away from their lines, for as long as there is room, and then in brief."""
        blocks = list(fitting(map(self._apart, findings), _BYTES_IN_FULL))
        rest = [self.brief(each) for each in findings[len(blocks) :]]
        return paragraphs(*blocks, listed(rest))

    def body(
        self, run: Run, review: Review, notes: Collection[Note], apart: Sequence[Reported]
    ) -> str:
        """`apart` has the findings that get no comment on their lines."""
        since = f", since {self.commit(review.since)}" if review.since else ""
        since = "" if review.since == review.head else since
        opening = f"**{tally(review, notes)}.** At {self.commit(review.head)}{since}:"
        small = [self.brief(each) for each in review.findings if each.is_folded]
        summary = self.output.inline(review.summary, _SUMMARY)
        return paragraphs(
            f"{mentions(run.askers)}{opening} {coverage(review)}.",
            OUTDATED if run.is_outdated else "",
            summary,
            self.gaps(review),
            self.in_full(apart),
            folded(f"{count(len(small), 'more finding')}, folded", listed(small)),
        )

    def gaps(self, review: Review) -> str:
        lines = [
            f"{self.path(file.path)}: {self.output.inline(_why(file.verdict, file.reason))}"
            for file in review.gaps[:NAMED_GAPS]
        ]
        failed = [part for part in review.parts if part.state != "done"]
        lines[:0] = [f"{self.output.inline(part.title)}: it did not finish" for part in failed]
        text = listed(lines, total=len(failed) + len(review.gaps))
        return f"**Not reviewed**\n{text}" if lines else ""

    def _place(self, reported: Reported, url: str = "") -> str:
        finding = reported.finding
        commit = reported.merge_base if finding.side == "old" else reported.head
        if not url:
            url = f"{self.repository_url}/blob/{commit}/{quote(raw(finding.path))}"
            url += f"#L{finding.line}" if finding.line else ""
        name = self.path(finding.path, finding.line)
        # The agent chose the path of a finding outside the change, and an address is not filtered.
        return name if reported.placed is Outside.UNCHANGED_FILE else f"[{name}]({url})"

    def _headline(self, reported: Reported) -> str:
        severity, claim = reported.finding.severity, reported.finding.claim
        return f"{_MARKS[severity]} **{severity.title()}:** {self.output.inline(claim, _CLAIM)}"

    def _apart(self, reported: Reported) -> str:
        why = f", {reported.placed}" if isinstance(reported.placed, Outside) else ""
        case = self._case(reported, Outside.NOT_SHOWN)
        return paragraphs("---", self._headline(reported), self._place(reported) + why, case)

    def _case(self, reported: Reported, placed: Anchor | Outside) -> str:
        finding, output, other = reported.finding, self.output, reported.refutation
        return paragraphs(
            output.markdown(finding.scenario),
            suggestion_block(finding, placed, output.markdown),
            self._proof(reported),
            f"`{other.integration}` could not refute this." if other else "",
        )

    def _proof(self, reported: Reported) -> str:
        proof, output = reported.proof, self.output
        if proof is None:
            return ""
        if not proof.holds:
            return f"Not proven: {proof.outcome}."
        return paragraphs(
            _PROOFS[proof.outcome],
            output.code(proof.output, _EVIDENCE) if proof.output.strip() else "",
            folded("Reproducer", output.code(reported.finding.reproducer or "", _EVIDENCE)),
        )


def _doubt(reported: Reported) -> str:
    return f" ({reported.proof.outcome})" if reported.proof and not reported.is_proven else ""


def _why(verdict: str | None, reason: str) -> str:
    said = {"elsewhere": "belongs elsewhere", "clarify": "needs clarification", "skip": "skipped"}
    return ". ".join(filter(None, [said.get(verdict or ""), reason])) or "not read"
