"""One poll of one repository: which lists to read, and what they reveal."""

import asyncio
import logging
import math
from collections import defaultdict
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from crewline.bot.github import GitHub, Json, PageCache, Refused, Repository, Thread, timestamp
from crewline.bot.github.client import PAGE_SIZE, Page
from crewline.bot.github.connection import Params, decoded
from crewline.bot.github.errors import Unavailable
from crewline.bot.intake import payloads
from crewline.bot.intake.feeds import OVERLAP, Feed
from crewline.bot.intake.happenings import Happening, IssueFacts, Kind

log = logging.getLogger(__name__)

ISSUES, COMMENTS, INLINE = FEEDS = "issues", "issues/comments", "pulls/comments"
# Reviews have no list for a whole repository, so each of these costs a request of its own.
_PULLS_IN_USE = 2
_PULLS_SWEPT = 10
_FACTS_KEPT = 200
# With a hundred to a page, a pull request's inline comments can take GitHub too long.
_INLINE_PER_PAGE = 50

T = TypeVar("T")
Reviews = dict[int, tuple[Json, bool]]
"""By id, each with whether it had settled when it was read."""


@dataclass
class Watch:
    """What earlier polls of a repository have established."""

    feeds: dict[str, Feed]
    facts: dict[int, IssueFacts] = field(default_factory=dict)
    recent_pulls: dict[int, float] = field(default_factory=dict)
    """Pull requests that changed lately, with the time."""
    open_pulls: Page | None = None
    reviews: defaultdict[int, PageCache] = field(default_factory=lambda: defaultdict(dict))
    reviews_read: dict[int, Reviews] = field(default_factory=dict)
    refused: set[str] = field(default_factory=set)
    faulted: bool = False
    """Whether the last poll met a 5xx or a time-out."""
    polled_at: float = 0
    moved_at: float = -math.inf
    """The latest stamp in the list of issues."""
    unsettled: dict[int, float] = field(default_factory=dict)
    """Pull requests to read again, in turn, with their stamps."""
    lagging: set[int] = field(default_factory=set)
    """Those of them whose own form was older than their issue."""


class Poll:
    """Gathers happenings. The watch moves on only at `keep`, once they are stored."""

    def __init__(
        self,
        github: GitHub,
        repository: Repository,
        watch: Watch,
        since: float,
        book_request: Callable[[], Awaitable[None]],
    ) -> None:
        self._github = github
        self._repository = repository
        self._watch = watch
        self._since = since
        self._book_request = book_request
        self._now = github.clock.now()
        self._found: list[Happening] = []
        self._changed_pulls: dict[int, float] = {}
        self._swept_pulls: set[int] = set()
        self._reviews_read: dict[int, Reviews] = {}
        self._pulls_read: dict[int, float] = {}
        self._pulls_tried: set[int] = set()
        self._is_retry = watch.faulted
        self._has_answer = self._has_fault = False
        self._moved_at = watch.moved_at
        self._submitted: dict[int, float] = {}
        self.feeds: dict[str, Feed] = {}
        self.requests = 0

    async def gather(self, *, in_use_for: float | None, sweep: bool) -> list[Happening]:
        """`in_use_for` says how long a pull request counts as in use. None is a quiet repository.

        There, the list of issues stands for all the others, since a comment or a review moves its
        issue. It may not move on every edit, which is why there are sweeps. Another list may show
        the change later, so it is read until the change has settled.
        """
        watch, recent = self._watch, self._pulls_in_use(in_use_for)
        # One at a time, so that a burst of changes does not slow the polls that follow.
        again = [n for n, at in watch.unsettled.items() if n not in recent or self._settled(at)][:1]
        reviewed = {*recent, *again}
        first = [self._read(ISSUES), *map(self._read_reviews, reviewed)]
        comments_may_lag = watch.polled_at <= watch.moved_at + OVERLAP
        if in_use_for is not None or comments_may_lag or ISSUES in watch.refused or self._is_retry:
            first.append(self._read(COMMENTS))
        if sweep or reviewed or self._is_retry:
            first.append(self._read(INLINE))
        if sweep:
            first.append(self._read_open_pulls())
        await self._bearing_faults(first)

        pulls = self._changed_pulls.keys() | self._swept_pulls
        second = [*map(self._read_pull, self._changed_pulls.keys() | watch.lagging & {*again})]
        second += map(self._read_reviews, pulls - reviewed)
        has_moved = self.feeds[ISSUES] is not watch.feeds[ISSUES]
        if COMMENTS not in self.feeds and (sweep or has_moved):
            second.append(self._read(COMMENTS))
        if INLINE not in self.feeds and self._changed_pulls:
            second.append(self._read(INLINE))
        await self._bearing_faults(second)
        return [self._completed(each) for each in self._found]

    def keep(self) -> None:
        watch = self._watch
        watch.feeds |= self.feeds
        watch.faulted = self._has_fault
        watch.reviews_read |= self._reviews_read
        watch.polled_at, watch.moved_at = self._now, self._moved_at
        self._keep_unsettled()
        recent = watch.recent_pulls | self._changed_pulls
        latest = sorted(recent, key=recent.__getitem__)[-_PULLS_IN_USE:]
        watch.recent_pulls = {number: recent[number] for number in latest}
        swept = {pull["number"] for pull in watch.open_pulls.items} if watch.open_pulls else set()
        for number in watch.reviews.keys() - swept - set(latest) - watch.unsettled.keys():
            del watch.reviews[number]
            watch.reviews_read.pop(number, None)
        for number in list(watch.facts)[:-_FACTS_KEPT]:
            del watch.facts[number]

    def _keep_unsettled(self) -> None:
        watch = self._watch
        stamps = watch.unsettled | self._changed_pulls
        watch.lagging |= self._changed_pulls.keys()
        watch.lagging -= self._pulls_read.keys()
        watch.lagging |= {n for n, at in self._pulls_read.items() if at < stamps[n]}
        for number in self._pulls_tried & stamps.keys():
            at = stamps.pop(number)
            is_behind = number in watch.lagging and number not in self._pulls_read
            if is_behind or number not in self._reviews_read or not self._settled(at):
                stamps[number] = at
        watch.unsettled = stamps
        watch.lagging &= stamps.keys()

    def _settled(self, stamp: float) -> bool:
        """Whether every list that this poll reads shows what was done then."""
        return self._now > stamp + OVERLAP

    def _pulls_in_use(self, seconds: float | None) -> list[int]:
        recent = self._watch.recent_pulls
        return [n for n, at in recent.items() if seconds and self._now - at < seconds]

    async def _bearing_faults(self, readings: Iterable[Coroutine[Any, Any, None]]) -> None:
        """A fault fails one poll. If it lasts, the lists that answer go on without the rest."""
        for outcome in await _together(readings):
            if not isinstance(outcome, Unavailable):
                raise outcome
            self._watch.faulted = self._has_fault = True
            if not (self._is_retry and self._has_answer):
                raise outcome

    async def _read(self, name: str) -> None:
        feed = self.feeds[name] = self._watch.feeds[name]
        filters = {"state": "all"} if name == ISSUES else {}
        reading = feed.read(self._fetch, f"{self._repository.path}/{name}", filters, self._now)
        self.feeds[name], items = await self._unless_refused(name, reading) or (feed, [])
        # If the clock had just been put forward, only this answer has told GitHub's time again.
        if self.feeds[name].since > (latest := max(feed.since, self._github.clock.now() - OVERLAP)):
            self.feeds[name] = replace(self.feeds[name], since=max(feed.since, int(latest)))
        for item in items:
            if name == COMMENTS:
                self._found.append(payloads.comment(self._repository.id, item))
            elif name == INLINE:
                self._found.append(payloads.review_comment(self._repository.id, item))
            else:
                self._found.append(payloads.issue_body(self._repository.id, item))
                self._note_state(item)
                at = timestamp(item["updated_at"])
                self._moved_at = max(self._moved_at, at)
                if "pull_request" in item:
                    self._changed_pulls[item["number"]] = at

    async def _read_open_pulls(self) -> None:
        params: Params = {"sort": "updated", "direction": "desc", "per_page": _PULLS_SWEPT}
        reading = self._fetch(f"{self._repository.path}/pulls", params, self._watch.open_pulls)
        page = self._watch.open_pulls = await self._unless_refused("pulls", reading)
        for pull in page.items if page else ():
            self._swept_pulls.add(pull["number"])
            self._note_state(pull)

    async def _read_pull(self, number: int) -> None:
        await self._book()
        path = f"{self._repository.path}/pulls/{number}"
        reading = self._github.request("GET", path, installation=self._repository.installation)
        if response := await self._unless_refused("pulls", reading):
            self._note_state(pull := decoded(response))
            self._pulls_read[number] = timestamp(pull["updated_at"])
        else:
            self._pulls_read[number] = math.inf  # One that is refused is not asked for again.

    async def _read_reviews(self, number: int) -> None:
        path = f"{self._repository.path}/pulls/{number}"
        self._pulls_tried.add(number)
        before = self._watch.reviews_read.get(number, {})
        reviews: Reviews = {}
        submitted: dict[int, float] = {}
        for item in await self._list(f"{path}/reviews", self._watch.reviews[number]):
            if not item.get("submitted_at"):
                continue
            id, review = item["id"], payloads.review(Thread(self._repository.id, number), item)
            reviews[id] = item, self._settled(review.at)
            if reviews[id] == before.get(id) or review.at < self._since:
                continue
            self._found.append(review)
            if review.by_person and (id in before or review.at >= self._watch.feeds[INLINE].since):
                submitted[id] = review.at
        # Inline comments keep the stamps of their drafting, which the feed may be past. A review's
        # own list of them would not do, as it gives no lines.
        if submitted:
            # Should their list fail, they count as changed the next time.
            self._watch.reviews_read[number] = before | {id: ({}, False) for id in submitted}
            for comment in await self._list(f"{path}/comments", {}, _INLINE_PER_PAGE):
                if at := submitted.get(comment["pull_request_review_id"]):
                    self._submitted[comment["id"]] = at
                    self._found.append(payloads.review_comment(self._repository.id, comment))
        self._reviews_read[number] = reviews

    def _note_state(self, issue: Json) -> None:
        state = payloads.state(self._repository.id, issue)
        number = state.thread.number
        # The two forms of one pull request are one state. Only its own form has the head.
        if "head" in issue:
            self._found = [each for each in self._found if each.subject != state.subject]
        self._found.append(state)
        self._watch.facts.pop(number, None)
        self._watch.facts[number] = payloads.facts(issue)

    def _completed(self, each: Happening) -> Happening:
        if each.kind is Kind.REVIEW_COMMENT:
            each = payloads.published(each, self._submitted.get(each.object_id, 0))
        if each.kind is Kind.STATE:
            return each
        return replace(each, issue=self._watch.facts.get(each.thread.number))

    async def _list(self, path: str, cache: PageCache, per_page: int = PAGE_SIZE) -> list[Json]:
        items: list[Json] = []
        url: str | None = path
        while url:
            params = {"per_page": per_page} if url == path else None
            page = await self._unless_refused("pulls", self._fetch(url, params, cache.get(url)))
            if page is None:
                break
            cache[url] = page
            items += page.items
            url = page.next
        return items

    async def _fetch(self, path: str, params: Params | None, known: Page | None) -> Page:
        await self._book()
        installation = self._repository.installation
        return await self._github.page(path, installation=installation, params=params, known=known)

    async def _book(self) -> None:
        self.requests += 1
        await self._book_request()

    async def _unless_refused(self, name: str, reading: Awaitable[T]) -> T | None:
        """A list that the App may not read must not silence the others."""
        try:
            result = await reading
        except Refused as error:
            if error.status == 401:
                raise
            if name not in self._watch.refused:
                log.warning("Cannot read the %s of %s. %s", name, self._repository.full_name, error)
            self._watch.refused.add(name)
            return None
        self._watch.refused.discard(name)
        self._has_answer = True
        return result


async def _together(readings: Iterable[Coroutine[Any, Any, None]]) -> list[BaseException]:
    """Their failures. It waits for all of them, so that a failure leaves none running."""
    readings = list(readings)
    if len(readings) == 1:
        try:
            await readings[0]
        except Unavailable as fault:
            return [fault]
        return []
    return [fault for fault in await asyncio.gather(*readings, return_exceptions=True) if fault]
