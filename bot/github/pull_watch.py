"""The one watcher of pull requests and their CI.

A webhook or a poll only says where to look. Listeners are told how things stand rather than what
happened, so news that was missed, or came while the service was down, loses nothing.
"""

import asyncio
import json
import logging
import math
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import NoReturn

from crewline.bot.github.ci import CI
from crewline.bot.github.client import GitHub
from crewline.bot.github.errors import GitHubError, Refused
from crewline.bot.github.pull_reader import PullReader
from crewline.bot.github.pulls import Pull
from crewline.bot.github.repositories import Repositories
from crewline.bot.github.values import Thread
from crewline.runner.waking import woken_or_after

log = logging.getLogger(__name__)

SOONEST_SECONDS = 1.0
"""Between two looks at one pull request, however many webhooks its checks send."""
LIVELY_SECONDS = 20.0
CALM_SECONDS = 120.0
_LIVELY_FOR = 600
"""After a sign of life. Checks appear a while after their push."""
_PENDING_FOR = 6 * 3600
_LOOKS_AT_ONCE = 4


@dataclass(frozen=True)
class Sight:
    pull: Pull
    ci: CI
    """Of the head."""


@dataclass(frozen=True)
class PullChange:
    pull: Pull
    ci: CI
    before: Sight | None
    """What this listener was last told. None the first time, and so after every start."""


Listener = Callable[[PullChange], Awaitable[None]]


@dataclass
class _Watched:
    keepers: set[str] = field(default_factory=set)
    sight: Sight | None = None
    told: dict[Listener, Sight] = field(default_factory=dict)
    alive_at: float = -math.inf
    looked_at: float = -math.inf
    due: float = -math.inf
    doubts: int = 0
    """Looks in a row that failed, or found GitHub still working out whether it can merge."""


class PullWatch:
    def __init__(
        self, reader: PullReader, github: GitHub, repositories: Repositories, reserve: float
    ) -> None:
        self._reader = reader
        self._github = github
        self._repositories = repositories
        self._reserve = reserve
        self._watched: dict[Thread, _Watched] = {}
        self._looking: set[Thread] = set()
        self._listeners: list[Listener] = []
        self._reading = asyncio.Semaphore(_LOOKS_AT_ONCE)
        self._woken = asyncio.Event()

    @contextmanager
    def listening(self, listener: Listener) -> Iterator[None]:
        """It hears of every watched pull request. If it raises, it is told again."""
        self._listeners.append(listener)
        try:
            yield
        finally:
            self._listeners.remove(listener)

    def watch(self, thread: Thread, keeper: str = "") -> None:
        """Until it is closed or `unwatch` is called. Call it again after a start or a reopening."""
        self._watched.setdefault(thread, _Watched()).keepers.add(keeper)
        self.nudge(thread)

    def unwatch(self, thread: Thread, keeper: str = "") -> None:
        if watched := self._watched.get(thread):
            watched.keepers.discard(keeper)

    def glance(self, thread: Thread) -> None:
        """Watch it only for as long as it shows signs of life."""
        self._watched.setdefault(thread, _Watched()).alive_at = time.monotonic()
        self._woken.set()

    def nudge(self, thread: Thread) -> None:
        """If it is watched, look now: it may have changed."""
        if watched := self._watched.get(thread):
            watched.alive_at = time.monotonic()
            watched.due = min(watched.due, watched.looked_at + SOONEST_SECONDS)
            self._woken.set()

    def nudge_all(self, repository: int, commit: str | None = None) -> None:
        """Those of a repository, or only those whose head may be this commit."""
        for thread, watched in self._watched.items():
            head = watched.sight.ci.commit if watched.sight else commit
            if thread.repository == repository and commit in (None, head):
                self.nudge(thread)

    def overhear(self, event: str | None, body: bytes) -> None:
        """A verified webhook. Those of a fork's checks name no pull request, only the commit."""
        if self._watched and event in ("check_run", "status"):
            with suppress(LookupError, TypeError, ValueError):
                payload = json.loads(body)
                commit = payload["sha"] if event == "status" else payload[event]["head_sha"]
                self.nudge_all(payload["repository"]["id"], commit)

    async def run(self) -> NoReturn:
        async with asyncio.TaskGroup() as looks:
            while True:
                self._woken.clear()
                now, pause = time.monotonic(), math.inf
                for thread, watched in self._watched.items():
                    if thread in self._looking:
                        continue
                    if (wait := max(watched.due - now, self._held_for(thread))) > 0:
                        pause = min(pause, wait)
                    else:
                        self._looking.add(thread)
                        looks.create_task(self._attend(thread, watched))
                await woken_or_after(self._woken, None if pause == math.inf else pause)
        raise AssertionError  # mypy takes a task group to swallow exceptions.

    def _held_for(self, thread: Thread) -> float:
        """The end of the hour's quota is left for replies."""
        repository = self._repositories.get(thread.repository)
        quota = self._github.limits.quota(repository.installation) if repository else None
        return quota.resets_in if quota and quota.remaining <= quota.limit * self._reserve else 0

    async def _attend(self, thread: Thread, watched: _Watched) -> None:
        watched.looked_at, watched.due = time.monotonic(), math.inf
        is_over = is_sure = False
        try:
            sight = await self._look(thread, watched)
            if await self._tell(watched, sight):
                is_over = not sight.pull.is_open
                is_sure = is_over or sight.pull.mergeable is not None
        except Exception as error:
            is_over = isinstance(error, Refused) and error.status == 410
            if not watched.doubts:
                is_bug = not isinstance(error, GitHubError)
                log.warning("Could not look at #%d: %s", thread.number, error, exc_info=is_bug)
        watched.doubts = 0 if is_sure else watched.doubts + 1
        now, is_nudged = time.monotonic(), watched.due != math.inf
        is_pending = watched.sight and watched.sight.ci.pending
        is_lively = now - watched.alive_at < (_PENDING_FOR if is_pending else _LIVELY_FOR)
        if not is_nudged and (is_over or not (is_lively or watched.keepers)):
            del self._watched[thread]
        pause = LIVELY_SECONDS if is_lively else CALM_SECONDS
        if watched.doubts:
            pause = min(SOONEST_SECONDS * 2.0 ** min(watched.doubts, 20), CALM_SECONDS)
        watched.due = min(watched.due, now + pause)
        self._looking.discard(thread)
        self._woken.set()

    async def _look(self, thread: Thread, watched: _Watched) -> Sight:
        async with self._reading:
            pull = await self._reader.get(thread)
            sight = Sight(pull, await self._reader.ci(thread, pull.head.commit))
        if watched.sight and watched.sight.ci != sight.ci:
            watched.alive_at = time.monotonic()
        watched.sight = sight
        return sight

    async def _tell(self, watched: _Watched, sight: Sight) -> bool:
        """Returns whether every listener has taken it in."""

        async def tell(listener: Listener) -> bool:
            try:
                await listener(PullChange(sight.pull, sight.ci, watched.told.get(listener)))
            except Exception:
                log.exception("Could not act on a change of #%d", sight.pull.thread.number)
                return False
            watched.told[listener] = sight
            return True

        behind = [each for each in self._listeners if watched.told.get(each) != sight]
        return all(await asyncio.gather(*map(tell, behind)))
