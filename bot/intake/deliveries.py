"""The App's log of webhook deliveries, which has the ones that never got here."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass

from crewline.bot.github import GitHub, Json, PageCache, Refused, timestamp
from crewline.bot.github.connection import decoded
from crewline.bot.intake.events import THREAD_EVENTS
from crewline.runner.storage import Database, Schema, Transaction

_LOG = "/app/hook/deliveries"
# A delivery is logged when it ends, which may be after later ones.
_OVERLAP = 120
_ASK_FOR_HOOK_EVERY = 300
_GUIDS_KEPT = 10_000


@dataclass(frozen=True)
class Delivery:
    id: int
    guid: str
    event: str
    at: float


class Deliveries:
    SCHEMA = Schema(
        "webhook_deliveries",
        [
            """
            CREATE TABLE webhook_deliveries (guid TEXT PRIMARY KEY, at REAL NOT NULL);
            CREATE INDEX webhook_deliveries_at ON webhook_deliveries (at);
            """
        ],
    )

    def __init__(self, db: Database, github: GitHub) -> None:
        self._db = db
        self._github = github
        self._received: dict[str, None] = {}
        self._first_page: PageCache = {}
        self._has_hook = False
        self._hook_etag: str | None = None
        self._asked_at = 0.0

    def received(self, guid: str) -> None:
        """Only in memory, to keep it off the webhook's path: forgetting costs one fetch."""
        self._received[guid] = None
        if len(self._received) > _GUIDS_KEPT:
            del self._received[next(iter(self._received))]

    async def unread(self, since: float) -> list[Delivery]:
        """Deliveries about threads that are not yet marked as read, oldest first."""
        if not await self._hook_exists():
            return []
        known = {
            row["guid"]: row["at"] for row in await self._db.all("SELECT * FROM webhook_deliveries")
        }
        since = max(since, max(known.values(), default=0) - _OVERLAP)
        unread: dict[str, Delivery] = {}
        async with aclosing(self._log()) as entries:
            async for entry in entries:
                at = timestamp(entry["delivered_at"])
                if at < since:
                    break
                if entry["event"] in THREAD_EVENTS and entry["guid"] not in known:
                    unread[entry["guid"]] = Delivery(entry["id"], entry["guid"], entry["event"], at)
        return list(reversed(unread.values()))

    async def payload_if_missed(self, delivery: Delivery) -> Json | None:
        # The log's own status would not do: a relay answers 200 whether or not it passes it on.
        if delivery.guid in self._received:
            return None
        try:
            response = await self._github.request("GET", f"{_LOG}/{delivery.id}", installation=None)
        except Refused as error:
            if error.status == 401:
                raise
            return None
        payload: Json | None = decoded(response)["request"]["payload"]
        return payload

    async def mark_read(self, tx: Transaction, deliveries: list[Delivery]) -> None:
        rows = [(delivery.guid, delivery.at) for delivery in deliveries]
        await tx.run_many("REPLACE INTO webhook_deliveries VALUES (?, ?)", rows)
        await tx.run(
            "DELETE FROM webhook_deliveries"
            " WHERE at < (SELECT max(at) FROM webhook_deliveries) - ?",
            (_OVERLAP,),
        )

    def _log(self) -> AsyncGenerator[Json, None]:
        # Later pages have cursors in their URLs, which never come again.
        self._first_page = {url: page for url, page in self._first_page.items() if url == _LOG}
        return self._github.pages(_LOG, installation=None, cache=self._first_page)

    async def _hook_exists(self) -> bool:
        now = self._github.clock.now()
        if abs(now - self._asked_at) >= _ASK_FOR_HOOK_EVERY:
            try:
                response = await self._github.request(
                    "GET", "/app/hook/config", installation=None, etag=self._hook_etag
                )
            except Refused:
                self._has_hook, self._hook_etag = False, None
            else:
                if response.status_code != 304:
                    self._has_hook = bool(decoded(response).get("url"))
                    self._hook_etag = response.headers.get("etag")
            self._asked_at = now
        return self._has_hook
