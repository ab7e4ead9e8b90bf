"""One joined machine, as the hub speaks to it."""

import asyncio
import logging
from collections.abc import Callable
from typing import Any, NoReturn

from crewline.runner import pulse
from crewline.runner.cluster.commons.feed import Feed
from crewline.runner.cluster.directory import ID_RANGE
from crewline.runner.cluster.link import Link
from crewline.runner.cluster.policy import Follow, Policy
from crewline.runner.cluster.vetting import Vetting
from crewline.runner.commands import Command, Result
from crewline.runner.errors import Unreachable, UserError
from crewline.runner.storage import Database

log = logging.getLogger(__name__)

_RETRY_SECONDS = 1


class Peer:
    def __init__(
        self,
        link: Link,
        vetting: Vetting,
        db: Database,
        policy: Callable[[], Policy],
        on_profile: Callable[[], object],
    ) -> None:
        self.name = link.name
        self.link = link
        self.member = vetting.member
        self.vetting = vetting
        self.problem: str | None = None
        """Why it refused its policy. It goes on with the one before."""
        self.is_paused = False
        """For a cause of its own."""
        self.feeds: list[Feed[Any]] = []
        """What it is kept told of, besides its policy."""
        self._db = db
        self._policy = policy
        self._on_profile = on_profile
        self._followed: Policy | None = None
        self._is_due = asyncio.Event()
        self._briefing = asyncio.Lock()
        link.on_change(self._met_anew)
        self._met_anew()

    async def call(self, command: Command[Result]) -> Result:
        """It has its settings by then. Raises `Misplaced` for an answer that is not its to give."""
        with pulse.slow_work():  # It may queue behind a clone there, which is not seen here.
            await self.brief()
            answer = await self.link.call(command)
        await self.vetting.check(answer)
        return answer

    def reconsider(self) -> None:
        """Its policy may have changed."""
        self._is_due.set()
        for feed in self.feeds:
            feed.reconsider()

    async def brief(self) -> None:
        """Return once it has its policy, or has refused it."""
        if self._is_due.is_set() or self._briefing.locked():
            async with self._briefing:
                while self._is_due.is_set():
                    self._is_due.clear()
                    try:
                        await self._send_policy()
                    except BaseException:
                        self._is_due.set()
                        raise
        for feed in self.feeds:
            await feed.brief()

    async def run(self) -> None:
        await asyncio.gather(self._keep_briefed(), *(feed.run() for feed in self.feeds))

    async def _keep_briefed(self) -> NoReturn:
        while True:
            await self._is_due.wait()
            await self.link.until_present()
            try:
                await self.brief()
            except Exception as error:
                if not isinstance(error, Unreachable):
                    log.exception("The runner %s could not be given its settings", self.name)
                await asyncio.sleep(_RETRY_SECONDS)

    def _met_anew(self) -> None:
        self._followed = None
        self._is_due.set()

    async def _send_policy(self) -> None:
        policy, member = self._policy(), self.member
        if policy == self._followed:
            return
        self._followed = None
        last_id = max(member.last_id, member.number * ID_RANGE - 1)
        try:
            profile = await self.link.call(Follow(policy, last_id, member.cursor))
        except Unreachable:
            raise
        except UserError as error:
            self.problem = str(error)[:1000]
            log.warning("The runner %s refused the settings: %s", self.name, self.problem)
            return
        self.problem = None
        if not self._is_due.is_set():
            self._followed = policy
        if profile != member.profile:
            async with self._db.write() as tx:
                await self.vetting.directory.describe(tx, self.name, profile)
            self._on_profile()
