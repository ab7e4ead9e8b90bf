"""The change under review, as git has it, and what of it is left from the last review."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from crewline.bot.review.anchors import Anchors
from crewline.bot.review.inventory import Entry
from crewline.bot.review.pages import Pages
from crewline.bot.review.rounds import Located, Round, read_round
from crewline.bot.review.scope import Verdict
from crewline.bot.review.values import File, Review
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
    reported = [each.reported for each in review.request.earlier if each.state == "open"]
    since = last and (last.merge_base, last.head)
    rounds = {
        commits: await read_round(runner, repository, diff, head, commits)
        for commits in {since, *((each.merge_base, each.head) for each in reported)}
    }
    earlier = {
        each.id: rounds[each.merge_base, each.head].locate(each.finding) for each in reported
    }
    now = rounds[since]
    last = last if now.before else None
    known = {path for path, file in _settled(last).items() if file.is_covered}
    pages = Pages(diff, {path: news for path, news in now.news.items() if path in known})
    return Change(now, last, Anchors(diff), pages, earlier)


def _settled(last: Review | None) -> dict[str, File]:
    files = last.files if last else ()
    return {file.path: file for file in files if file.is_covered or file.verdict == Verdict.SKIP}
