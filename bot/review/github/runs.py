"""Takes each pull request's runs through their stages, one at a time and from what is stored."""

import asyncio
import logging
import math
import time
from typing import NoReturn

from crewline.bot.commands.order import Order
from crewline.bot.commands.retrying import pause_after
from crewline.bot.github import Refused, Thread
from crewline.bot.intake.happenings import Act
from crewline.bot.review.github import board, endings, posting, starting, store
from crewline.bot.review.github.site import Site
from crewline.bot.review.github.triggers import Triggers
from crewline.bot.review.github.values import Run, Stage
from crewline.bot.review.values import Review, State
from crewline.runner.absence import waiting_for_runners
from crewline.runner.waking import woken_or_after

log = logging.getLogger(__name__)

_CLOSED = "The pull request was closed."
_STOPPED = "It was stopped."
_GONE = (404, 410)


class Runs:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._db = site.parts.db
        self._woken: dict[Thread, asyncio.Event] = {}
        self._due = asyncio.Queue[Thread]()
        self._stopped: set[str] = set()
        self.triggers = Triggers(site, self.wake)

    def wake(self, thread: Thread) -> None:
        self._due.put_nowait(thread)

    async def stop(self, order: Order, _has_tasks: bool) -> str | None:
        """Also while no agent is at work, as during a burst of pushes or a reproducer."""
        thread = order.record.thread
        runs = [r for r in await store.open_runs(self._db, thread) if r.stage is not Stage.POSTING]
        if not runs:
            return None
        self._stopped.update(run.key for run in runs)
        await self._site.reviews.cancel(runs[0].subject)
        self.wake(thread)
        return "I stopped the review."

    async def run(self) -> NoReturn:
        self._woken.clear()
        for thread in await store.threads(self._db):
            self._site.parts.pull_watch.watch(thread, starting.KEEPER)
            self.wake(thread)
        async with asyncio.TaskGroup() as workers:
            while True:
                if (thread := await self._due.get()) not in self._woken:
                    self._woken[thread] = asyncio.Event()
                    with waiting_for_runners():
                        workers.create_task(self._work(thread))
                self._woken[thread].set()

    async def _work(self, thread: Thread) -> None:
        woken, failures = self._woken[thread], 0
        while woken.is_set():
            woken.clear()
            try:
                wait, failures = await self._step(thread), 0
            except Exception:
                log.exception("The review of #%d cannot go on yet", thread.number)
                wait, failures = pause_after(failures), failures + 1
            if wait < math.inf:
                await woken_or_after(woken, max(wait, 0))
                woken.set()
        del self._woken[thread]

    async def _step(self, thread: Thread) -> float:
        """Returns how long there is nothing to do, unless it is woken."""
        site = self._site
        if not (runs := await store.open_runs(self._db, thread)):
            return math.inf
        run, *later = runs
        try:
            if site.parts.repositories.get(thread.repository):
                return await self._advance(run, later[0] if later else None)
        except Refused as refusal:
            if refusal.status not in _GONE:
                raise
        await endings.abandoned(site, run)
        return 0

    async def _advance(self, run: Run, heir: Run | None) -> float:
        site, review = self._site, await self._site.reviews.find(run.key)
        if review and run.stage is Stage.POSTING:
            await posting.Posting(site, run, review).post()
            await board.keep_up(site, run.thread)  # A push may have come meanwhile.
        elif not site.binding(run.thread).is_open:
            await endings.cancelled(site, run, _CLOSED)
        elif run.key in self._stopped:
            await endings.cancelled(site, run, _STOPPED)
            self._stopped.discard(run.key)
        elif heir and heir.is_like(run) and _serves(run, review, heir):
            await endings.absorbed(site, run, heir)
        elif heir:
            await endings.overtaken(site, run, heir)
        elif review is None or run.stage is Stage.WAITING:
            return await self._start(run)
        elif review.state is State.RUNNING:
            return math.inf
        else:
            return await self._conclude(run, review)
        return 0

    async def _start(self, run: Run) -> float:
        site = self._site
        if (wait := run.starts_at - time.time()) > 0:
            return wait
        pull = await site.pull(run.thread)
        last = next(iter(await store.posted_runs(self._db, run.thread)), None)
        if not pull.is_open:
            await endings.cancelled(site, run, _CLOSED)
        elif last and last.is_like(run) and not run.askers:  # A push was taken back.
            await endings.abandoned(site, run)
            await board.show(site, run.thread, settled=True)
        else:
            await starting.start(site, run, pull, last)
        return 0

    async def _conclude(self, run: Run, review: Review) -> float:
        site = self._site
        if review.state is State.DONE and (wait := run.settles_at - time.time()) > 0:
            return wait
        pull = await site.pull(run.thread)
        has_moved = pull.head.commit != run.head
        if not pull.is_open:
            await endings.cancelled(site, run, _CLOSED)
        elif review.state not in (State.DONE, State.FAILED):
            await endings.cancelled(site, run, _STOPPED)
        elif has_moved and (newer := await self.triggers.wanted(pull, [Act.PUSHED])):
            # The news of that push is still on its way.
            await self.triggers.follow(f"{run.key}:moved", run.thread, newer, is_push=True)
        elif review.state is State.FAILED:
            await endings.failed(site, run, review, pull)
        else:
            await posting.decide(site, run, review, pull)
        return 0


def _serves(run: Run, review: Review | None, heir: Run) -> bool:
    is_alive = review is None or review.state in (State.RUNNING, State.DONE)
    return is_alive and heir.focus in ("", run.focus)
