"""What a caller of the reviewer sees. It knows nothing of GitHub."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import replace
from itertools import count
from typing import NoReturn

from crewline.bot.review import store
from crewline.bot.review.conductor import Conductor
from crewline.bot.review.desk import Desk, Ended, Listener
from crewline.bot.review.values import Review, ReviewRequest, State
from crewline.runner.absence import waiting_for_runners
from crewline.runner.errors import UserError
from crewline.runner.values import Cause

log = logging.getLogger(__name__)

_LONGEST_PAUSE = 300


class Reviews:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._db = desk.crew.db
        self._finished: list[Listener] = []
        self._due = asyncio.Queue[int]()
        self._working: dict[int, asyncio.Task[None]] = {}

    def listen(self, *, progress: Listener, finished: Listener) -> None:
        """Call it during `setup`.

        `progress` hears of changes to a running review. It may miss some, and should be quick.
        `finished` hears of each review that ends, in whatever state, at least once: it is called
        again after a pause, or after a restart, until it returns.
        """
        self._desk.watchers.append(progress)
        self._finished.append(finished)

    async def start(self, request: ReviewRequest) -> Review:
        """Returns once it is stored. Not inside a transaction."""
        if not request.checkout.commit:
            raise UserError("There is no commit to review yet.")
        async with self._db.write() as tx:
            if known := await store.with_key(tx, request.key):
                return known
            if running := await store.latest(tx, request.subject, State.RUNNING):
                await store.save(tx, _ended(running, State.SUPERSEDED))
            review = await store.add(tx, request)
        if running:
            self._interrupt(running.id)
        self._due.put_nowait(review.id)
        return review

    async def cancel(self, subject: str) -> Review | None:
        """Ends the subject's running review, if it has one, and stops its agents."""
        async with self._db.write() as tx:
            if not (running := await store.latest(tx, subject, State.RUNNING)):
                return None
            await store.save(tx, review := _ended(running, State.CANCELLED))
        self._interrupt(review.id)
        return review

    async def get(self, review: int) -> Review:
        return await store.get(self._db, review)

    async def find(self, key: str) -> Review | None:
        return await store.with_key(self._db, key)

    async def run(self) -> NoReturn:
        """The plugin's background work. It takes up what a stop cut short."""
        for number in await store.untold(self._db):
            self._due.put_nowait(number)
        in_hand: set[int] = set()
        async with asyncio.TaskGroup() as workers:
            while True:
                if (number := await self._due.get()) not in in_hand:
                    in_hand.add(number)
                    with waiting_for_runners():
                        worker = workers.create_task(self._see_through(number))
                    worker.add_done_callback(lambda _, done=number: in_hand.discard(done))  # type: ignore[misc]

    def _interrupt(self, number: int) -> None:
        if work := self._working.get(number):
            work.cancel()

    async def _see_through(self, number: int) -> None:
        conductor = Conductor(self._desk, number)
        # A task of its own, so that ending one review early cancels nothing else.
        async with asyncio.TaskGroup() as own:
            self._working[number] = own.create_task(self._conduct(conductor, number))
        del self._working[number]
        await _insist(number, conductor.dismiss)
        review = await self.get(number)
        self._desk.announce(number)
        for listener in self._finished:
            await _insist(number, lambda hear=listener: hear(review))  # type: ignore[misc]
        async with self._db.write() as tx:
            await store.mark_told(tx, number)

    async def _conduct(self, conductor: Conductor, number: int) -> None:
        try:
            await conductor.conduct()
        except Ended:
            return
        except UserError as error:
            await self._fail(number, Cause.WORKSPACE, str(error))
        except Exception:
            log.exception("Review %s failed", number)
            await self._fail(number, Cause.INTERNAL, "`crewline logs` has the traceback.")

    async def _fail(self, number: int, cause: Cause, problem: str) -> None:
        async with self._db.write() as tx:
            if (review := await store.get(tx, number)).state == State.RUNNING:
                failed = replace(_ended(review, State.FAILED), cause=cause, problem=problem)
                await store.save(tx, failed)


def _ended(review: Review, state: State) -> Review:
    """Early. Its findings are dropped, as they have not been through every check."""
    return replace(review, state=state, cause=None, problem="", findings=())


async def _insist(number: int, step: Callable[[], Awaitable[object]]) -> None:
    for attempt in count():
        try:
            await step()
        except Exception:
            log.exception("The end of review %s was not dealt with, and is tried again", number)
            await asyncio.sleep(min(_LONGEST_PAUSE, 0.5 * 2 ** min(attempt, 10)))
        else:
            return
