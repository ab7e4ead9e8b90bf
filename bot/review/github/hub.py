"""Joins the reviewer to GitHub."""

import logging
from functools import partial

from crewline.bot.commands.ledger import ASIDE
from crewline.bot.commands.order import Order, Parts
from crewline.bot.commands.retrying import patiently
from crewline.bot.github import Refused, Thread
from crewline.bot.intake import Entry, Kind
from crewline.bot.plugins import Crew
from crewline.bot.review.github import board, replies, starting, store
from crewline.bot.review.github.runs import Runs
from crewline.bot.review.github.settings import PullReviewSettings
from crewline.bot.review.github.site import Site
from crewline.bot.review.github.survey import survey
from crewline.bot.review.reviews import Reviews
from crewline.bot.review.values import Review
from crewline.runner.errors import UserError

log = logging.getLogger(__name__)


async def attach(crew: Crew, settings: PullReviewSettings, reviews: Reviews) -> Site:
    """During the plugin's `setup`. The site's `listeners` hear operators' feedback on findings."""
    assert crew.github is not None
    await crew.db.migrate(store.SCHEMA)
    hub = _Hub(crew, site := Site(crew.github, settings, reviews, crew.home))
    crew.verb(
        f"{replies.VERB} [focus]",
        "Review this pull request. After the first time, only what is new.",
        hub.obey,
        example="review the error handling",
        is_task=True,
        expected=_is_pull,
    )
    crew.dashboard(partial(board.panel, site))
    crew.on_happening(hub.overhear)
    crew.background(hub.run)
    reviews.listen(progress=hub.wake, finished=hub.wake)
    return site


async def _is_pull(parts: Parts, thread: Thread) -> bool:
    """In an issue, `/crew review the design` is a request."""
    if binding := parts.threads.find(thread):
        return binding.is_pull
    try:
        await patiently(lambda: parts.pulls.get(thread))
    except Refused:
        return False
    return True


class _Hub:
    def __init__(self, crew: Crew, site: Site) -> None:
        self._crew = crew
        self._site = site
        self._runs = Runs(site)

    async def run(self) -> None:
        parts, read = self._site.parts, partial(replies.read, self._site)
        # First, or a reply in the crew's own pull request would be taken as a review to act on.
        parts.threads.review_readers.insert(0, read)
        parts.enders.append(self._runs.stop)
        try:
            await self._runs.run()
        finally:
            parts.enders.remove(self._runs.stop)
            parts.threads.review_readers.remove(read)

    async def obey(self, order: Order) -> None:
        if ASIDE in order.args:
            await replies.answer(self._site, self._crew, order)
        else:
            await self._runs.triggers.ask(order)

    async def wake(self, review: Review) -> None:
        kind, *place = review.request.subject.split(":")
        if kind == "pull":
            self._runs.wake(Thread(*map(int, place)))

    async def overhear(self, entry: Entry) -> None:
        parts, news = self._site.parts, entry.happening
        if not parts.repositories.get(news.thread.repository):
            return
        is_state = news.kind is Kind.STATE and news.issue and news.issue.is_pull
        try:
            if is_state:
                await self._note_state(entry)
            # Neither a 👎 nor a resolved thread is news itself, so any sign of life is a cue.
            if is_state or news.by_person:
                await survey(self._site, news.thread)
        except (Refused, UserError) as error:
            log.warning("Cannot look at #%d for its review: %s", news.thread.number, error)

    async def _note_state(self, entry: Entry) -> None:
        parts, state = self._site.parts, entry.happening
        assert state.issue is not None
        if state.issue.open:
            await self._runs.triggers.notice(entry.id, state)
            await board.keep_up(self._site, state.thread)
            if any(await store.board(parts.db, state.thread)):
                parts.pull_watch.watch(state.thread, starting.KEEPER)
        elif await store.open_runs(parts.db, state.thread):
            # The dispatcher may be behind, or this entry may be.
            is_open = (await self._site.pull(state.thread)).is_open
            await parts.threads.set_open(state.thread, is_open=is_open)
            self._runs.wake(state.thread)
