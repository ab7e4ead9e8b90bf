"""A joined machine's side of the relay: its journal goes up, from wherever the hub has it."""

import asyncio
import logging
from collections.abc import Callable, Iterable
from typing import NoReturn

from crewline.runner import journal
from crewline.runner.cluster.calls.concealing import concealed
from crewline.runner.cluster.link import Link
from crewline.runner.cluster.moving.packing import Packer
from crewline.runner.cluster.precedence import Precedence
from crewline.runner.cluster.reports import MOST_EVENTS, Entry, Profile, Report, View
from crewline.runner.commands import GetGroup, ListPastAgents
from crewline.runner.decisions.inbox import open_decisions
from crewline.runner.errors import NotFound, Unreachable
from crewline.runner.events import AgentChanged, Event, TaskEnded, TaskQueued
from crewline.runner.messages.reading import unread_in
from crewline.runner.pool import roster
from crewline.runner.service import LocalRunner
from crewline.runner.storage import reading_ahead
from crewline.runner.waking import woken_or_after

log = logging.getLogger(__name__)

_BATCH_BYTES = 512 * 1024
_MOST_GROUPS = MOST_EVENTS // 10
"""In one report. Each brings its ancestors' views, and subtasks go up to 8 deep."""
_JOB_LOG_SECONDS = 10
_RETRY_SECONDS = 1
_AHEAD_SECONDS = 0.003
"""A result is packed in one go, before the clearing up that follows its task."""


class Relay:
    def __init__(self, link: Link, local: LocalRunner) -> None:
        self._link = link
        self._local = local
        self._db = local.parts.db
        self._journal = local.parts.journal
        self.packer = Packer(local.parts)
        self.precedence = Precedence()
        self._cursor: int | None = None
        """None until the hub has said."""
        self._stale: dict[str, None] = {}
        """Groups that may have changed with no event."""
        self._sent: dict[str, View] = {}
        self._with_jobs: set[str] = set()
        self._profile: Profile | None = None
        self._sending = asyncio.Lock()
        self._woken = asyncio.Event()
        self._journal.positions[self] = 0  # Nothing is pruned that the hub may lack.
        link.on_change(self.start_over)

    def start_over(self) -> None:
        self._cursor = None
        self._woken.set()

    def announce(self, profile: Profile) -> None:
        self._profile = profile
        self._woken.set()

    async def flush(self, *groups: str) -> None:
        """Return once the hub has all that is committed, and these groups as they are now."""
        self._stale |= dict.fromkeys(groups)
        await self._send_while(lambda: any(group in self._stale for group in groups))

    async def run(self) -> NoReturn:
        waking = asyncio.create_task(self._wake_at_events())
        try:
            while True:
                await self._link.until_present()
                self._woken.clear()
                try:
                    await self._send_while(lambda: bool(self._stale or self._profile))
                except Exception as error:
                    if not isinstance(error, Unreachable):
                        log.exception("Events could not be passed to the hub")
                    self._woken.clear()
                    await woken_or_after(self._woken, _RETRY_SECONDS)
                    continue
                # Dashboards show the end of a job's log, which grows with no event.
                pause = _JOB_LOG_SECONDS if self._with_jobs else None
                if not await woken_or_after(self._woken, pause):
                    self._stale |= dict.fromkeys(self._with_jobs)
        finally:
            waking.cancel()

    async def _send_while(self, is_owed: Callable[[], bool]) -> None:
        last = await self._journal.last()
        async with self._sending:
            while self._cursor is None or self._cursor < last or is_owed():
                try:
                    await (self._greet(last) if self._cursor is None else self._send(self._cursor))
                except BaseException:
                    self.start_over()  # Whether it arrived is not known.
                    raise

    async def _wake_at_events(self) -> NoReturn:
        while True:
            grown = self._journal.grown
            self._woken.set()
            await grown.wait()

    async def _greet(self, last: int) -> None:
        cursor = await self._link.call(Report(through=last))
        self._sent.clear()
        self.packer.forget()
        live = await roster.group_ids(self._db, sides=True, active=True)
        self._stale |= dict.fromkeys(["", *live])
        self._cursor = self._journal.positions[self] = cursor
        self._woken.set()

    async def _send(self, after: int) -> None:
        with reading_ahead(_AHEAD_SECONDS):
            events = await self._batch(after)
        kinds = set(map(type, events.values()))
        if kinds == {TaskQueued}:  # Its paste may be waiting for notes from the hub.
            await self.precedence.give_way()
        elif TaskEnded not in kinds:
            await asyncio.sleep(0)  # The command's own `flush` can then share this report.
        with reading_ahead(_AHEAD_SECONDS if TaskEnded in kinds else 0):
            report, views = await self._pack(after, events)
        if report == Report(after, after):
            return
        cursor = await self._link.call(report)
        if cursor != report.through or self._cursor is None:
            self.start_over()
            return
        self._cursor = self._journal.positions[self] = cursor
        if self._profile is report.profile:
            self._profile = None
        self._remember(views, report.removed)

    async def _pack(self, after: int, events: dict[int, Event]) -> tuple[Report, list[View]]:
        """And all the views, of which the report has those that changed."""
        groups = dict.fromkeys(event.group for event in events.values())
        changed = {e.group: None for e in events.values() if not isinstance(e, AgentChanged)}
        while self._stale and len(groups) < _MOST_GROUPS:
            del self._stale[stale := next(iter(self._stale))]
            groups[stale] = changed[stale] = None
        luggage, unfinished = await self.packer.changes(filter(None, changed), events.values())
        self._stale |= dict.fromkeys(unfinished)
        views, removed = await self._views(groups)
        # The link masks the rest, but cannot look into an event that is JSON already.
        secrets = self._local.secrets() if events else ()
        report = Report(
            after,
            max(events, default=after),
            tuple(_entry(number, concealed(event, secrets)) for number, event in events.items()),
            tuple(view for view in views if view != self._sent.get(view.group.id)),
            tuple(removed),
            await open_decisions(self._db, "") if "" in groups else None,
            self._profile,
            tuple(luggage),
        )
        return report, views

    async def _batch(self, after: int) -> dict[int, Event]:
        rows = await self._db.all(
            "SELECT number, kind, data FROM events WHERE number > ? ORDER BY number LIMIT ?",
            (after, MOST_EVENTS),
        )
        events, groups, size = {}, set[str](), 0
        for number, kind, data in rows:
            event = events[number] = journal.codec(kind).validate_json(data)
            groups.add(event.group)
            size += len(data)
            if size >= _BATCH_BYTES or len(groups) >= _MOST_GROUPS:
                break
        return events

    async def _views(self, groups: Iterable[str]) -> tuple[list[View], list[str]]:
        """A parent comes before its side groups, as it shows their tasks and gives them a place."""
        views: dict[str, View] = {}
        removed = []

        async def add(name: str) -> None:
            try:
                group = await self._local.execute(GetGroup(name))
            except NotFound:
                removed.append(name)
                return
            if group.parent and group.parent not in views:
                await add(group.parent)
            asked = await open_decisions(self._db, name)
            views[name] = View(
                group,
                await roster.is_over(self._db, name),
                await self._local.execute(ListPastAgents(name)),
                tuple(each for each in asked if each.group == name),
                await unread_in(self._db, name),
            )

        for name in groups:
            if name and name not in views:
                await add(name)
        return list(views.values()), removed

    def _remember(self, views: Iterable[View], removed: Iterable[str]) -> None:
        for view in views:
            name = view.group.id
            self._sent[name] = view
            if not (view.group.open_tasks or any(a.running for a in view.group.agents)):
                del self._sent[name]
            (self._with_jobs.add if view.group.jobs else self._with_jobs.discard)(name)
        for name in removed:
            self._sent.pop(name, None)
            self._with_jobs.discard(name)


def _entry(number: int, event: Event) -> Entry:
    kind = type(event).__name__
    return Entry(number, kind, journal.codec(kind).dump_json(event).decode())
