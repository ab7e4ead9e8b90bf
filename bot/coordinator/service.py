"""Joins the coordinator's parts to the runner's events, and keeps them moving."""

import asyncio
import logging
from pathlib import Path
from typing import NoReturn

from crewline.bot.commands.order import Parts
from crewline.bot.commands.retrying import LONGEST_PAUSE
from crewline.bot.coordinator import delegations
from crewline.bot.coordinator.delegations import Delegations
from crewline.bot.coordinator.escalation import Escalation
from crewline.bot.coordinator.mentions import Mentions
from crewline.bot.coordinator.names import is_coordinator
from crewline.bot.coordinator.news import news_of
from crewline.bot.coordinator.notices import Notices, thread_name
from crewline.bot.coordinator.tools import Desk
from crewline.bot.publish.expectations import Expectation
from crewline.runner.events import Event, TaskEnded, TaskQueued
from crewline.runner.subtasks.commands import SUBTASK_TOOLS
from crewline.runner.waking import woken_or_after

log = logging.getLogger(__name__)

_FIRST_LOOK_SECONDS = 0.05


class Coordinator:
    def __init__(self, parts: Parts, home: Path | None) -> None:
        self._parts = parts
        self._notices = notices = Notices(parts, home)
        self._delegations = Delegations(parts, notices)
        self.overhear = Mentions(parts, notices).overhear
        self.tools = [*Desk(parts, self._delegations).tools, Escalation(parts, notices).tool]
        parts.publisher.followers.append(self._follow)

    async def run(self) -> NoReturn:
        offers = self._parts.runner.offers
        # It starts work only through its own tools, which know who asked for it.
        with offers.withholding(SUBTASK_TOOLS, lambda asker: is_coordinator(asker.group)):
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._delegate())
                await self._tell()

    async def _follow(self, event: Event, expected: Expectation) -> None:
        parts = self._parts
        if is_coordinator(event.group):
            if isinstance(event, TaskEnded):
                await self._notices.turn_ended(event.task)
            elif isinstance(event, TaskQueued):
                self._notices.woken.set()
            return
        news = news_of(event, expected.task_key)
        if news and (request := await delegations.behind(parts.db, news.task_key)):
            name = thread_name(parts, expected.subject.thread)
            headline = f"The worker in {name} {news.what}."
            async with parts.db.write() as tx:
                await self._notices.add(tx, news.key, headline, news.untrusted or "", request)

    async def _tell(self) -> NoReturn:
        while True:
            self._notices.woken.clear()
            try:
                wait = await self._notices.deliver()
            except Exception:
                log.exception("The coordinator cannot be told its news yet")
                wait = LONGEST_PAUSE
            await woken_or_after(self._notices.woken, wait)

    async def _delegate(self) -> NoReturn:
        """It looks again only while something is on its way, and ever less often."""
        pause = _FIRST_LOOK_SECONDS
        while True:
            self._delegations.woken.clear()
            try:
                unfinished = await self._delegations.advance()
            except Exception:
                log.exception("The coordinator's work cannot be handed out yet")
                unfinished = True
            woken = await woken_or_after(self._delegations.woken, pause if unfinished else None)
            pause = _FIRST_LOOK_SECONDS if woken else min(pause * 1.3, LONGEST_PAUSE)
