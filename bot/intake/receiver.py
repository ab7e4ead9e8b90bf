"""Stores what webhook payloads tell, as they are delivered or from the log."""

import logging
from collections.abc import Callable
from dataclasses import dataclass

from crewline.bot.github import GitHub, Json, Repositories, Repository
from crewline.bot.intake import events
from crewline.bot.intake.admission import admit
from crewline.bot.intake.deliveries import Deliveries
from crewline.bot.intake.errors import BadPayload
from crewline.bot.intake.happenings import Happening, Kind
from crewline.bot.intake.inbox import Inbox
from crewline.bot.intake.poller import Poller
from crewline.runner.storage import Database

log = logging.getLogger(__name__)


@dataclass
class Receiver:
    app_id: int
    db: Database
    github: GitHub
    repositories: Repositories
    inbox: Inbox
    deliveries: Deliveries
    poller: Poller
    rediscover: Callable[[], object]

    async def receive(self, event: str, payload: Json) -> None:
        """At most one commit, and no call to GitHub."""
        try:
            if event in events.THREAD_EVENTS:
                await self._thread_event(event, payload)
            elif event in events.ACCESS_EVENTS:
                await self._access_event(event, payload)
        except events.MALFORMED as error:
            # The error's own text could quote the payload.
            cause = f"it lacks {error}" if isinstance(error, KeyError) else "a field is ill-formed"
            raise BadPayload(f"This is not a payload of the event {event}: {cause}.") from error

    async def recover(self) -> None:
        """Store what the log has and no webhook brought."""
        unread = await self.deliveries.unread(self.inbox.started_at)
        if not unread:
            return
        missed: list[Happening] = []
        for delivery in unread:
            payload = await self.deliveries.payload_if_missed(delivery)
            try:
                if payload and (repository := self.repositories.get(payload["repository"]["id"])):
                    missed += self._read(delivery.event, payload, repository, delivery.at)
            except events.MALFORMED:
                log.warning("The logged delivery %s cannot be read.", delivery.guid)
        # A command that was taken back while nobody listened is not carried out afterwards.
        deleted = {each.subject for each in missed if each.kind is Kind.DELETED}
        missed = [each for each in missed if not (each.kind.is_text and each.subject in deleted)]
        async with self.db.write() as tx:
            added = await self.inbox.add(tx, missed)
            await self.deliveries.mark_read(tx, unread)
        for each in added:
            self.poller.heard(each.thread.repository, [each], by_webhook=False)

    async def _thread_event(self, event: str, payload: Json) -> None:
        described = self.repositories.parse(payload["repository"], payload["installation"])
        known = self.repositories.get(described.id)
        happenings = self._read(event, payload, described, self.github.clock.now())
        if happenings:
            async with self.db.write() as tx:
                if known is None:
                    await self.repositories.put(tx, described)
                await self.inbox.add(tx, happenings)
            self.poller.heard(described.id, happenings, by_webhook=True)
        if known != described:  # The payload may be the one that is out of date.
            self.rediscover()

    def _read(
        self, event: str, payload: Json, repository: Repository, received_at: float
    ) -> list[Happening]:
        news = events.read(event, payload, app_id=self.app_id, received_at=received_at)
        if news.needs_poll:
            self.poller.nudge(repository.id)
        # That GitHub reports a creation shows that the App had access at the time.
        added_at = repository.added_at if payload["action"] == "edited" else 0
        since = max(self.inbox.started_at, added_at)
        own_login = self.github.app.login if self.github.app else None
        return admit(news.happenings, since=since, own_login=own_login)

    async def _access_event(self, event: str, payload: Json) -> None:
        """Losses and changes apply at once. A gain is not described in full, so it is looked up."""
        action, installation = payload["action"], payload["installation"]
        lost = [each["id"] for each in payload.get("repositories_removed") or ()]
        changed = None
        if event == "installation" and action in ("deleted", "suspend"):
            lost = [r.id for r in self.repositories.all() if r.installation == installation["id"]]
        elif event == "repository" and action == "deleted":
            lost = [payload["repository"]["id"]]
        elif event == "repository":
            changed = self.repositories.parse(payload["repository"], installation)
        async with self.db.write() as tx:
            for id in lost:
                await self.repositories.remove(tx, id)
            if changed:
                await self.repositories.put(tx, changed)
        self.rediscover()
