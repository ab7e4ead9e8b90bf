"""The review's part of a pull request's dashboard. Short lines and no table, for a phone."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from crewline.bot.github import Thread
from crewline.bot.plugins import Box, Panel
from crewline.bot.publish.wording import folded
from crewline.bot.review.github import store
from crewline.bot.review.github.site import Site
from crewline.bot.review.github.values import Note, Run
from crewline.bot.review.github.wording import NAMED_GAPS, Writer, count, listed
from crewline.bot.review.values import Review
from crewline.runner.phrases import paragraphs
from crewline.runner.storage import Transaction

_CLAIM = 120
_MOST_LINES = 15
_MOST_PATHS = 300


async def panel(site: Site, thread: Thread) -> Panel | None:
    binding, db = site.parts.threads.find(thread), site.parts.db
    if not (binding and binding.is_pull):
        return None
    running, board = await store.open_runs(db, thread), await store.board(db, thread)
    last = paragraphs(*board)
    boxes = [Box("Review again" if last else "Review the changes", "review")]
    if running:
        last = paragraphs(f"🔵 **Reviewing** `{running[-1].head[:7]}`", board.text)
        boxes = [Box("Stop", "stop")]
    return Panel([last] if last else [], boxes if binding.is_open else [], alone=bool(last))


async def draw(site: Site, tx: Transaction, thread: Thread) -> None:
    """After a change of its notes."""
    for run in (await store.posted_runs(tx, thread))[:1]:
        if review := await site.reviews.find(run.key):
            text = render(site.writer(thread), run, review, await store.notes(tx, thread))
            await store.set_board(tx, thread, (await store.board(tx, thread))._replace(text=text))


async def keep_up(site: Site, thread: Thread) -> None:
    """A review must not vouch for a push that came after it, least of all an outsider's."""
    if not await store.posted_runs(site.parts.db, thread):
        return
    pull = await site.pull(thread)
    async with site.parts.db.write() as tx:
        last, *_ = await store.posted_runs(tx, thread)
        is_outdated = not last.covers(pull.head.commit, pull.base.name)
        if is_outdated == last.is_outdated:
            return
        await store.save(tx, replace(last, is_outdated=is_outdated))
        await draw(site, tx, thread)
    await show(site, thread, settled=False)


async def show(site: Site, thread: Thread, *, settled: bool) -> None:
    await site.parts.publisher.show(thread, site.binding(thread).group, settled=settled)


def render(writer: Writer, run: Run, review: Review, notes: Sequence[Note]) -> str:
    """A check run's summary is the same."""
    notes = sorted(notes, key=lambda note: -note.reported.finding.severity.rank)
    open_notes = [note for note in notes if note.is_open]
    shown = [note for note in open_notes if not note.reported.is_folded]
    small = [note for note in open_notes if note.reported.is_folded]
    closed = [note for note in notes if not note.is_open]
    state = count(len(open_notes), "open finding") if open_notes else "no open findings"
    # The author can resolve a thread, and anyone can give 👎. Neither turns this green.
    if waved_off := sum(note.stands for note in closed):
        state += f", {waved_off:,} dismissed by a non-operator"
    is_good = review.is_complete and not (open_notes or waved_off)
    mark = "🟠" if not is_good else "⚪" if run.is_outdated else "🟢"
    title = "Review" if review.is_complete else "Incomplete review"
    title = f"Outdated {title.lower()}" if run.is_outdated else title
    facts = [f"**Commit:** {writer.commit(review.head)}", f"**Files:** {_files(review)}"]
    rest = review.gaps[NAMED_GAPS:]
    unread = listed([writer.path(file.path) for file in rest[:_MOST_PATHS]], total=len(rest))
    if review.integration:
        facts.append(f"**Reviewer:** `{review.integration}`")
    if review.refuted:
        facts.append(f"**Refuted by another CLI:** {count(len(review.refuted), 'finding')}")
    return paragraphs(
        f"{mark} **{f'[{title}]({run.url})' if run.url else title}** · {state}",
        listed(facts),
        f"**Findings**\n{_findings(writer, shown)}" if shown else "",
        writer.gaps(review),
        folded("The others that were not reviewed", unread),
        folded(f"Folded ({len(small)})", _findings(writer, small)),
        folded(f"Fixed or dismissed ({len(closed)})", _findings(writer, closed)),
        _necessity(writer, review),
    )


def _files(review: Review) -> str:
    kinds = Counter(
        "not reviewed" if file.is_gap else "generated or vendored"
        for file in review.files
        if not file.is_covered
    )
    covered = f"{len(review.files) - kinds.total():,} of {len(review.files):,} reviewed"
    return ", ".join([covered, *(f"{number:,} {kind}" for kind, number in kinds.items())])


def _findings(writer: Writer, notes: Sequence[Note]) -> str:
    lines = [writer.brief(note.reported, note.url, _CLAIM) + _state(note) for note in notes]
    return listed(lines[:_MOST_LINES], total=len(lines))


def _state(note: Note) -> str:
    if note.is_fixed:
        return " · **fixed**"
    if gone := note.dismissal:
        return f" · **{'resolved' if gone.how == 'resolved' else '👎'}** by `{gone.login}`"
    return " · **reproduced**" if note.reported.is_proven else ""


def _necessity(writer: Writer, review: Review) -> str:
    records, inline = (
        sorted(review.necessity, key=lambda each: each.is_needed),
        writer.output.inline,
    )
    lines = [
        f"**{'Needed' if each.is_needed else 'Could go'}:** {inline(each.piece, _CLAIM)}"
        f" in {writer.path(each.path)}. {inline(each.reason)}"
        for each in records
    ]
    spare = sum(not each.is_needed for each in records)
    text = listed(lines[: 2 * _MOST_LINES], total=len(lines))
    return folded(f"Necessity ({spare} of {len(records)} could go)", text)
