"""Reading one of a repository's lists for what has changed since the last time."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Protocol

from crewline.bot.github.client import PAGE_SIZE, Page
from crewline.bot.github.connection import Params
from crewline.bot.github.values import Json, iso_time, timestamp

# A row can become visible a little after the time that it is stamped with.
OVERLAP = 60
# Moving `since` makes a new URL and so costs a counted request. It pays once the list is this long.
_WORTH_TRIMMING = 10


class Fetch(Protocol):
    async def __call__(self, path: str, params: Params | None, known: Page | None) -> Page: ...


@dataclass(frozen=True)
class Feed:
    """A place in a list that is sorted by last update.

    Reading returns the next place and changes nothing, so what could not be stored is read again.
    """

    since: float
    page: Page | None = None
    seen: Mapping[int, Json] = field(default_factory=dict)

    async def read(
        self, fetch: Fetch, path: str, filters: Params, now: float
    ) -> tuple["Feed", list[Json]]:
        """`now` is GitHub's time."""

        async def first_page(since: float, known: Page | None = None) -> Page:
            # One second early, as GitHub does not say whether `since` includes its boundary.
            order: Params = {"sort": "updated", "direction": "asc", "per_page": PAGE_SIZE}
            return await fetch(path, {**filters, **order, "since": iso_time(since - 1)}, known)

        since = self.since
        page = first = await first_page(since, self.page)
        if page is self.page:
            return self, []
        items = {item["id"]: item for item in page.items}
        while next_url := page.next:
            # An edit moves its row to the end and the others up, so the next page would skip one.
            last = timestamp(page.items[-1]["updated_at"]) if page.items else since
            if last > since:
                since, page = last, await first_page(last)
            else:
                page = await fetch(next_url, None, None)
            items |= {item["id"]: item for item in page.items}

        changed = [item for id, item in items.items() if item != self.seen.get(id)]
        # A first page stays the same while rows join later ones, so its 304 would prove nothing.
        following = Feed(self.since, None if first.next else first, items)
        settled = int(now) - OVERLAP
        old = sum(timestamp(item["updated_at"]) < settled - 1 for item in items.values())
        if settled > self.since and (old >= _WORTH_TRIMMING or (old and first.next)):
            following = replace(following, since=settled, page=None)
        return following, changed
