"""The change under review, as git has it, and what of it is left from the last review."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from crewline.bot.review.anchors import Anchors
from crewline.bot.review.findings import Finding
from crewline.bot.review.fingerprints import Fingerprint
from crewline.bot.review.inventory import Entry
from crewline.bot.review.pages import Pages
from crewline.bot.review.rounds import Located, News, Round, read_round
from crewline.bot.review.scope import Verdict
from crewline.bot.review.values import File, Reported, Review
from crewline.runner.ports import Runner
from crewline.runner.shipping.commands import ReadDiff


@dataclass(frozen=True)
class Change:
    round: Round
    last: Review | None
    anchors: Anchors
    pages: Pages
    earlier: Mapping[str, Located]
    """By id, where each open earlier finding is now."""
    steps: Mapping[str, Round]
    """By the id of each earlier finding, what has happened since its review."""

    def repeats(self, finding: Finding, mark: Fingerprint, earlier: Reported) -> bool:
        """A fault on lines added since, beside an earlier one's that still stand, is another."""
        step = self.steps[earlier.id]
        if not mark.repeats(earlier.fingerprint, self._paths):
            return False
        now, added = step.locate(earlier.finding), step.news.get(finding.path, News()).added
        is_on_new_lines = finding.side == "new" and set(finding.lines or [0]).issubset(added)
        return not (is_on_new_lines and now.state == "same" and now.finding.lines)

    @cached_property
    def _paths(self) -> set[str]:
        return {file.path for file in self.round.now.files}

    def files(self, entries: Sequence[Entry]) -> tuple[File, ...]:
        """A file that the last review did not get to is open again, though nothing in it is new."""
        settled = _settled(self.last)
        return tuple(
            replace(settled[entry.path], entry=entry, is_carried=True)
            if entry.path in settled and entry.path not in self.round.news
            else File(entry)
            for entry in entries
        )


async def read_change(runner: Runner, review: Review, last: Review | None) -> Change:
    repository, head = review.request.checkout.repository, review.head
    diff = await runner.execute(ReadDiff(repository, review.merge_base, head))
    reported = [each.reported for each in review.request.earlier]
    since = (last.merge_base, last.head) if last else None
    rounds = {
        commits: await read_round(runner, repository, diff, head, commits)
        for commits in {since, *((each.merge_base, each.head) for each in reported)}
    }
    steps = {each.id: rounds[each.merge_base, each.head] for each in reported}
    still_open = (each.reported for each in review.request.earlier if each.state == "open")
    earlier = {each.id: steps[each.id].locate(each.finding) for each in still_open}
    now = rounds[since]
    last = last if now.before else None
    known = {path for path, file in _settled(last).items() if file.is_covered}
    pages = Pages(diff, {path: news for path, news in now.news.items() if path in known})
    return Change(now, last, Anchors(diff), pages, earlier, steps)


def _settled(last: Review | None) -> dict[str, File]:
    files = last.files if last else ()
    return {file.path: file for file in files if file.is_covered or file.verdict == Verdict.SKIP}
