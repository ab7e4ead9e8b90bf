"""Sends findings in the crew's own pull request to its author, and in the end calls a person."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Literal

from crewline.bot.pulls.follow.handover import Finding, hand_over
from crewline.bot.review.github import store
from crewline.bot.review.github.site import Site
from crewline.bot.review.github.values import Note, Run
from crewline.bot.review.github.wording import count, mentions


async def go_on(
    site: Site, run: Run, notes: Sequence[Note]
) -> Literal["handed over", "called"] | None:
    """Once the operator has been called, only a request of theirs starts the rounds again."""
    parts, thread = site.parts, run.thread
    limit = site.policy(thread).mend_rounds
    if not (limit and site.binding(thread).joined) or run.is_outdated:
        return None
    before = [] if run.askers else await store.posted_runs(parts.db, thread)
    marks = [each.mending for each in before if each.mending]
    if marks[:1] == ["called"]:
        return None
    rounds = len([*takewhile("handed over".__eq__, marks)])
    left = [note for note in notes if note.is_open and note.reported.counts]
    findings = [_for_author(note) for note in left]
    if rounds < limit and await hand_over(parts, thread, run.key, run.head, findings):
        return "handed over"
    if not (left or rounds):
        return None
    login = await site.operator_for(await site.pull(thread))
    state = f"{count(len(left), 'finding')} still open" if left else "no finding left to mend"
    text = (
        f"{mentions(run.askers) or f'@{login} '}This is yours now. After"
        f" {count(rounds, 'round')} of mending, [the review]({run.url}) has {state}."
    )
    async with parts.db.write() as tx:
        await parts.publisher.outbox.comment(tx, thread, f"{run.key}:called", text)
    return "called"


def _for_author(note: Note) -> Finding:
    finding = note.reported.finding
    text = f"{finding.severity}: {finding.claim}\n\n{finding.scenario}"
    if finding.suggestion:
        text += f"\n\nSuggested:\n{finding.suggestion}"
    return Finding(text, finding.path, finding.line, note.comment)
