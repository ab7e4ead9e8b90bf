"""Keeps the other machine told of some state. State, unlike news, can be said again at any time."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from typing import Any, Generic, NoReturn, TypeVar

from crewline.runner.cluster.link import Link
from crewline.runner.commands import Command
from crewline.runner.errors import Unreachable, UserError

log = logging.getLogger(__name__)

State = TypeVar("State", bound=Command[None])

_RETRY_SECONDS = 1
_LONGEST_WAIT_SECONDS = 15


class Feed(Generic[State]):
    def __init__(
        self,
        link: Link,
        compose: Callable[[], Awaitable[State]],
        *,
        pace: float = 0,
        since: Callable[[State, State], State] = lambda now, _before: now,
    ) -> None:
        """`pace` is the seconds between two sendings, and `since` may leave out what is known."""
        self._link = link
        self._compose = compose
        self._pace = pace
        self._since = since
        self._known: State | None = None
        self._meeting = 0
        self._is_due = asyncio.Event()
        self._is_pressing = False
        self._sending = asyncio.Lock()
        link.on_change(self.start_over)
        self.reconsider()

    def stir(self) -> None:
        """The state may have changed."""
        self._is_due.set()

    def reconsider(self) -> None:
        """The same, but `brief` waits for it, unless it is paced."""
        self._is_pressing = not self._pace
        self.stir()

    async def brief(self) -> None:
        if self._is_pressing:
            await self.send()

    async def send(self) -> None:
        async with self._sending:
            self._is_due.clear()
            meeting = self._meeting
            try:
                state, known, self._known = await self._compose(), self._known, None
                if state != known:
                    await self._link.call(self._since(state, known) if known else state)
            except BaseException:
                self.stir()
                raise
            if meeting == self._meeting:
                self._known = state
            self._is_pressing &= self._is_due.is_set()

    async def run(self) -> NoReturn:
        while True:
            await self._is_due.wait()
            await self._link.until_present()
            try:
                await self.send()
            except Exception as error:
                if not isinstance(error, Unreachable):
                    log.warning(
                        "The link of `%s` did not take an update: %s", self._link.name, error
                    )
                await asyncio.sleep(_RETRY_SECONDS)
            await asyncio.sleep(self._pace)

    def start_over(self) -> None:
        """What the other machine has is no longer known."""
        self._meeting += 1
        self._known = None
        self.reconsider()


async def send_all(feeds: Iterable[Feed[Any]]) -> None:
    """A machine that is away, or slow, is told later."""

    async def send(feed: Feed[Any]) -> None:
        with suppress(UserError, TimeoutError):
            async with asyncio.timeout(_LONGEST_WAIT_SECONDS):
                await feed.send()

    await asyncio.gather(*map(send, feeds))
