"""Reads what GitHub shows of the findings: where each is, and who resolved it or gave 👎."""

from dataclasses import replace

from crewline.bot.commands.retrying import patiently
from crewline.bot.github import Thread, User
from crewline.bot.github.review_threads import ReviewThread
from crewline.bot.review.github import board, store
from crewline.bot.review.github.feedback import Feedback
from crewline.bot.review.github.site import Site
from crewline.bot.review.github.values import Dismissal, Note
from crewline.bot.review.github.wording import marker


async def survey(site: Site, thread: Thread) -> list[Note]:
    """All the pull request's notes, brought up to date."""
    parts = site.parts
    if not (notes := await store.notes(parts.db, thread)):
        return []
    own = (await patiently(parts.github.identity)).login
    threads = await patiently(lambda: parts.pulls.review_threads(thread))
    ours = [each for each in threads if (by := each.remarks[0].author) and by.login == own]
    seen = {
        note.reported.id: await _seen(site, thread, note, found)
        for note in notes
        if (found := _find(note, ours))
    }
    async with parts.db.write() as tx:
        before = await store.notes(tx, thread)
        after = [replace(seen.get(n.reported.id, n), is_fixed=n.is_fixed) for n in before]
        await store.keep(tx, thread, (n for n, old in zip(after, before, strict=True) if n != old))
        is_news = [note.dismissal for note in before] != [note.dismissal for note in after]
        if is_news:
            await board.draw(site, tx, thread)
    if is_news:
        await board.show(site, thread, settled=False)
    return after


def _find(note: Note, threads: list[ReviewThread]) -> ReviewThread | None:
    """A finding's own words can quote another's marker, but never end with it."""
    if note.thread:
        return next((each for each in threads if each.node_id == note.thread), None)
    end = marker(note.reported.id)
    return next((each for each in threads if each.remarks[0].body.rstrip().endswith(end)), None)


async def _seen(site: Site, thread: Thread, note: Note, found: ReviewThread) -> Note:
    repository, first = site.repository(thread), found.remarks[0]
    dismissals = []
    for user in _people(*first.disliked_by):
        is_operator = await site.parts.operators.include(repository, user)
        dismissals.append(dismissal := Dismissal("disliked", user.login, is_operator))
        if is_operator and dismissal != note.dismissal:
            key, finding = f"disliked:{first.id}:{user.id}", note.reported.finding
            await site.tell(Feedback(key, "disliked", repository, thread, finding, user, first.url))
    for user in _people(found.resolved_by if found.is_resolved else None):
        is_operator = await site.parts.operators.include(repository, user)
        dismissals.append(Dismissal("resolved", user.login, is_operator))
    return replace(
        note,
        url=first.url,
        comment=first.id,
        thread=found.node_id,
        is_resolved=found.is_resolved,
        dismissal=max(dismissals, key=lambda each: each.is_operator, default=None),
    )


def _people(*users: User | None) -> list[User]:
    return [user for user in users if user and not user.is_bot]
