"""Opens and pins the overview issue, and keeps its body up to date with few writes."""

import asyncio
import logging
import math
import time
from collections.abc import Callable
from typing import NoReturn

from crewline.bot.commands.order import Parts
from crewline.bot.github import GitHubError, Refused, Repository, Thread
from crewline.bot.overview import links, place, rendering
from crewline.bot.overview.alarms import Alarms
from crewline.bot.overview.asks import ServiceAsks
from crewline.bot.overview.notes import Note
from crewline.bot.overview.rendering import Entry, Page, Picture
from crewline.bot.publish.pacer import Priority
from crewline.runner.commands import GetGroup, ListGroups
from crewline.runner.decisions.commands import ListDecisions
from crewline.runner.decisions.values import Decision
from crewline.runner.errors import NotFound
from crewline.runner.jobs.commands import ListServices
from crewline.runner.jobs.values import Service
from crewline.runner.machines import ListRunners, Machine
from crewline.runner.memory.learning_commands import is_learning
from crewline.runner.pausing.commands import ListPauses
from crewline.runner.storage import Schema
from crewline.runner.values import Group
from crewline.runner.waking import woken_or_after

log = logging.getLogger(__name__)

SCHEMA = Schema("overview", ["CREATE TABLE overview_pins (node_id TEXT PRIMARY KEY);"])

SETTLE_SECONDS = 2.0
"""News waits this long for more."""
URGENT_SECONDS = 15.0
"""The least time between edits, if what needs a person or the services have changed."""
CALM_SECONDS = 120.0
"""The mean time between edits for work that goes on as it should."""
_CALM_BURST = 8
"""After a quiet spell, this many of those are as prompt as urgent ones."""
LOOK_SECONDS = 15.0
"""Services and the config raise no events, and timers stand still while a laptop sleeps."""
_OPENINGS_APART = 3600
_ISSUE = f"issue:{place.KEY}"
_PIN = "mutation($id: ID!) { pinIssue(input: {issueId: $id}) { clientMutationId } }"


class Overview:
    def __init__(
        self,
        parts: Parts,
        config_problem: Callable[[], str | None],
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._parts = parts
        self._config_problem = config_problem
        self.incidents: Callable[[], list[Note]] = list
        self._clock = clock
        self._woken = asyncio.Event()
        self._groups: dict[str, Group] = {}
        self._stale: set[str] = set()
        self._followed = 0
        self._has_news = True
        self._eventless: object = None
        self._wanted: Page | None = None
        self._shown: Page | None = None
        self._shown_at = self._opened_at = self._calm_at = -math.inf
        self._pinned: str | None = None
        self._alarms = Alarms(parts)
        self.asks = ServiceAsks(parts)
        self._decisions: tuple[Decision, ...] = ()
        self._runners: tuple[Machine, ...] = ()
        parts.repositories.on_change(self.wake)

    def wake(self) -> None:
        self._has_news = True
        self._woken.set()

    def restore(self) -> None:
        """Someone else has edited it."""
        self._shown = None
        self.wake()

    async def open_again(self) -> None:
        """Free the issue's key, and stop writing to the old one."""
        async with self._parts.db.write() as tx:
            await tx.run("UPDATE outbox SET key = key || ':' || id WHERE key = ?", (_ISSUE,))
            await tx.run("UPDATE outbox SET state = 'shed' WHERE key GLOB 'body:*'")
        self._opened_at = -math.inf
        self.wake()

    async def run(self) -> None:
        if not (self._parts.settings.overview and self._parts.settings.control_repository):
            return
        while True:
            try:
                await self._follow()
            except Exception:
                log.exception("The overview lost track of the runner, and starts over")
            await asyncio.sleep(LOOK_SECONDS)

    async def _follow(self) -> None:
        runner = self._parts.runner
        self._followed = await runner.last_event()
        self._groups = {group.id: group for group in await runner.execute(ListGroups())}
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._keep_up())
            async for number, event in runner.events(self._followed):
                await self.asks.follow(event)
                self._followed = number
                self._stale.add(event.group)
                self.wake()

    async def _keep_up(self) -> NoReturn:
        while True:
            self._woken.clear()
            try:
                await self._round()
            except GitHubError as error:
                log.warning("Could not pin the overview yet: %s", error)
            except Exception:
                log.exception("Could not bring the overview up to date")
                self._has_news = True
            await woken_or_after(self._woken, LOOK_SECONDS)
            if self._shown_at > -math.inf:
                await asyncio.sleep(SETTLE_SECONDS)

    async def _round(self) -> None:
        parts, now = self._parts, self._clock()
        control = parts.repositories.private_named(parts.settings.control_repository)
        if control is None or control.archived:
            return
        services = await parts.runner.execute(ListServices())
        page = await self._page(now, services)
        issue = await parts.db.one(
            "SELECT repository, number, node_id FROM outbox WHERE key = ?", (_ISSUE,)
        )
        if issue is None:
            # One that GitHub refuses frees its key, and is not tried again at once.
            if now - self._opened_at >= _OPENINGS_APART:
                async with parts.db.write() as tx:
                    await parts.publisher.outbox.issue(
                        tx, control.id, place.KEY, rendering.TITLE, page.body(now)
                    )
                self._shown, self._shown_at, self._opened_at = page, now, now
        elif issue["repository"] != control.id:
            await self.open_again()
        elif issue["number"] is not None:
            thread = Thread(control.id, issue["number"])
            if (priority := self._priority(page, now)) is not None:
                self._shown, self._shown_at = page, now
                earliest = now - (_CALM_BURST - 1) * CALM_SECONDS
                self._calm_at = min(max(self._calm_at, earliest), now) + CALM_SECONDS
                async with parts.db.write() as tx:
                    await parts.publisher.outbox.issue_body(tx, thread, page.body(now), priority)
            await self._alarms.look(control, thread, services)
            await self._alarms.look_at_runners(control, thread, self._runners)
            is_behind = self._followed < await parts.runner.last_event()
            await self.asks.look(control, thread, self._decisions, is_behind=is_behind)
            await self._pin(control, issue["node_id"])

    def _priority(self, page: Page, now: float) -> Priority | None:
        """That of the edit which is due, if one is."""
        shown, age = self._shown, abs(now - self._shown_at)
        if shown is None or age >= rendering.HEARTBEAT_SECONDS:
            return Priority.REACTION
        if page == shown or age < URGENT_SECONDS:
            return None
        if (page.needs, page.services) != (shown.needs, shown.services):
            return Priority.REACTION if age >= CALM_SECONDS else Priority.PROGRESS
        return Priority.PROGRESS if now >= self._calm_at or age >= CALM_SECONDS else None

    async def _page(self, now: float, services: tuple[Service, ...]) -> Page:
        parts, problem = self._parts, self._config_problem()
        eventless = services, problem, now // rendering.HEARTBEAT_SECONDS
        if self._wanted and not self._has_news and eventless == self._eventless:
            return self._wanted
        self._has_news, self._eventless = False, eventless
        while self._stale:
            if is_learning(name := self._stale.pop()):
                continue
            try:
                if (group := await parts.runner.execute(GetGroup(name))).top:
                    self._stale.add(group.top)
                else:
                    self._groups[name] = group
            except NotFound:
                self._groups.pop(name, None)
        self._decisions = await parts.runner.execute(ListDecisions())
        asking = {each.shown_with for each in self._decisions}
        self._groups = {
            id: group
            for id, group in self._groups.items()
            if not is_learning(id) and (id in asking or not rendering.is_past(group, now))
        }
        self._runners = await parts.runner.execute(ListRunners())
        picture = Picture(
            [self._entry(group) for group in self._groups.values()],
            self._decisions,
            await links.to_decisions(parts),
            services,
            problem,
            incidents=self.incidents(),
            runners=self._runners,
            pauses=await parts.runner.execute(ListPauses()),
        )
        self._wanted = rendering.render(picture, parts.publisher.filter, now)
        return self._wanted

    def _entry(self, group: Group) -> Entry:
        parts = self._parts
        if not (threads := parts.threads.of_group(group.id)):
            return Entry(group)
        return Entry(group, links.to_thread(parts, threads[0]), parts.threads.any_open(group.id))

    async def _pin(self, control: Repository, node_id: str) -> None:
        """Once, so that it stays unpinned if a person prefers that."""
        db = self._parts.db
        if self._pinned == node_id:
            return
        if not await db.one("SELECT 1 FROM overview_pins WHERE node_id = ?", (node_id,)):
            try:
                github = self._parts.github
                await github.graphql(_PIN, {"id": node_id}, installation=control.installation)
            except Refused as refusal:
                log.warning("Could not pin the overview, so pin it by hand. %s", refusal)
            async with db.write() as tx:
                await tx.run("INSERT INTO overview_pins VALUES (?)", (node_id,))
        self._pinned = node_id
