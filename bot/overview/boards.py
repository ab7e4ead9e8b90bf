"""Joins the overview, the ticks and the checks to the rest of the bot."""

import asyncio
import logging
from collections.abc import Callable
from typing import NoReturn

from crewline.bot.commands import repeatable_tasks
from crewline.bot.commands.order import Parts
from crewline.bot.decisions import ballots
from crewline.bot.github import Thread
from crewline.bot.github.pull_watch import PullChange
from crewline.bot.intake import Happening, Kind
from crewline.bot.overview import links, place
from crewline.bot.overview.issue import Overview
from crewline.bot.overview.watcher import Watcher
from crewline.bot.publish.dashboard import Ask, Checks, Surroundings
from crewline.bot.publish.writes import Write
from crewline.runner.commands import ListPastAgents
from crewline.runner.storage import Transaction
from crewline.runner.values import Group

log = logging.getLogger(__name__)


class Boards:
    def __init__(self, parts: Parts, config_problem: Callable[[], str | None]) -> None:
        self._parts = parts
        self.overview = Overview(parts, config_problem)
        self.watcher = Watcher(parts, self.overview)
        self._checks: dict[Thread, Checks] = {}
        self._unlinked: set[Thread] = set()
        self._posted = asyncio.Event()
        parts.publisher.surroundings = self._surroundings
        parts.publisher.outbox.on_landing(self._landed)
        parts.inbox.on_state(self._note_state)
        parts.inbox.own_text_listeners.append(self._note_own_text)

    async def run(self) -> NoReturn:
        with self._parts.pull_watch.listening(self._show_checks):
            async with asyncio.TaskGroup() as tasks:
                for part in (self.overview, self.watcher):
                    tasks.create_task(part.run())
                tasks.create_task(self.watcher.follow_threads())
                tasks.create_task(self._add_links())
        raise AssertionError("unreachable")

    async def _surroundings(self, thread: Thread, group: Group) -> Surroundings:
        parts = self._parts
        asked = [each.decision for each in await ballots.in_thread(parts.db, thread)]
        asked = [each for each in asked if each.shown_with == group.id]
        if asked:
            self._unlinked.add(thread)  # First, as a comment may land during the next read.
        urls = await links.to_decisions(parts, thread) if asked else {}
        if all(each.number in urls for each in asked):
            self._unlinked.discard(thread)
        last = group.last_task
        # An issue shows the CI of the pull request that its group has opened.
        tested = parts.threads.open_pull(group.id) or thread
        if group.open_tasks:
            self._watch_checks(tested)
        others = await parts.runner.execute(ListPastAgents(group.id, sides=True))
        return Surroundings(
            tuple(Ask(each.number, each.kind, urls.get(each.number)) for each in asked),
            self._checks.get(tested, Checks()),
            can_retry=last is not None and await repeatable_tasks.is_offered(parts, thread, last),
            past=tuple(each.usage for each in others),
        )

    def _landed(self, write: Write, node_id: str) -> None:
        if write.key.startswith(("dashboard:", "body:")):
            if write.comment_id:  # The edit may have written over a tick.
                self.watcher.mark(node_id)
        elif write.key.startswith(("decision:", "comment:outcome:", f"issue:{place.KEY}")):
            self._posted.set()
            self.overview.wake()

    async def _add_links(self) -> NoReturn:
        """A decision's comment gets its address only once it is posted."""
        while True:
            await self._posted.wait()
            self._posted.clear()
            threads, self._unlinked = self._unlinked, set()
            for thread in threads:
                try:
                    await self._redraw(thread)
                except Exception:
                    log.exception("Could not link the decisions of #%d", thread.number)

    async def _redraw(self, thread: Thread) -> None:
        if binding := self._parts.threads.find(thread):
            await self._parts.publisher.redraw(thread, binding.group)

    async def _show_checks(self, change: PullChange) -> None:
        thread, ci = change.pull.thread, change.ci
        checks = Checks(len(ci.checks), len(ci.pending), tuple(each.name for each in ci.failed))
        if checks != self._checks.get(thread, Checks()):
            self._checks[thread] = checks
            await self._redraw(thread)

    async def _note_state(self, _tx: Transaction, state: Happening) -> None:
        if state.issue and state.issue.head:
            self._watch_checks(state.thread)
            self._parts.pull_watch.nudge(state.thread)
            if state.issue.merged:  # The others may conflict now.
                self._parts.pull_watch.nudge_all(state.thread.repository)

    def _note_own_text(self, text: Happening) -> None:
        if text.kind.is_text and (text.kind is Kind.ISSUE or "crewline:boxes" in text.body):
            self.watcher.mark(text.node_id)

    def _watch_checks(self, thread: Thread) -> None:
        if (binding := self._parts.threads.find(thread)) and binding.is_pull:
            self._parts.pull_watch.glance(thread)
