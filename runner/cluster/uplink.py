"""The runner of a machine that has joined a hub."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace
from typing import Any

from crewline.runner.cluster import features, policy
from crewline.runner.cluster.link import Link
from crewline.runner.cluster.policy import Follow, Policy, Rehearse
from crewline.runner.cluster.relay import Relay
from crewline.runner.cluster.reports import Profile
from crewline.runner.cluster.wrapper import Wrapper
from crewline.runner.commands import Command, LoginChanged, Result
from crewline.runner.errors import Unreachable
from crewline.runner.places import Places
from crewline.runner.pool.steps import Patience
from crewline.runner.service import LocalRunner
from crewline.runner.settings import RunnerSettings
from crewline.runner.storage import Database
from crewline.runner.waking import end_loops


class Uplink(Wrapper):
    """`execute` and `configure` are for this machine's own surfaces and `config.yaml`."""

    def __init__(self, local: LocalRunner, link: Link, own: RunnerSettings, hubs: Policy) -> None:
        super().__init__(local)
        self.link = link
        self.parts = local.parts
        self.relay = Relay(link, local)
        self.scope = AsyncExitStack()
        """For what a feature holds open. It is closed before the runner is."""
        self.on_open: list[Callable[[], Awaitable[object]]] = []
        """Each is called once the runner has its tables, and has taken up its work."""
        self._places = local.parts.launcher.places
        self._own = own
        self._policy = hubs
        self._changing = asyncio.Lock()
        self.parts.machine_number = hubs.number
        self.parts.labels = frozenset(own.cluster.labels)
        link.serve_commands(local.commands, self._for_the_hub)
        link.serve_commands([Follow], self._follow)
        link.serve_commands([Rehearse], self._rehearse)

    async def execute(self, command: Command[Result]) -> Result:
        answer = await self.local.execute(command)
        if isinstance(command, LoginChanged):
            self.relay.announce(self._profile())
        return answer

    async def configure(self, settings: RunnerSettings, *, rehearse: bool = False) -> None:
        async with self._changing:
            await self.local.configure(policy.under(self._policy, settings), rehearse=rehearse)
            if not rehearse:
                self._own = settings
                self.parts.labels = frozenset(settings.cluster.labels)
                self.relay.announce(self._profile())

    async def _for_the_hub(self, command: Command[Any]) -> Any:
        """The hub hears of the effect before the answer, so whatever it reads next shows it."""
        answer = await self.local.execute(command)
        group = getattr(command, "group", None)
        with suppress(Unreachable):  # Then nobody waits for the answer.
            await self.relay.flush(*[group] if group else [])
        return answer

    async def _follow(self, command: Follow) -> Profile:
        async with self._changing:
            self.parts.machine_number = command.policy.number
            await self._number_above(command.last_id, command.last_event)
            if command.policy != self._policy:
                await self._take(command.policy)
        with suppress(Unreachable):
            await self.relay.flush()
        return self._profile()

    async def _rehearse(self, command: Rehearse) -> None:
        await self.local.configure(policy.under(command.policy, self._own), rehearse=True)

    async def _take(self, hubs: Policy) -> None:
        settings = policy.under(hubs, self._own)
        try:
            await asyncio.to_thread(policy.lay_out_texts, hubs, self._places)
            await self.local.configure(settings)
        except Exception:
            await asyncio.to_thread(policy.lay_out_texts, self._policy, self._places)
            raise
        self._policy = hubs
        await asyncio.to_thread(policy.keep, hubs, self._places)

    async def _number_above(self, last_id: int, last_event: int) -> None:
        floors = {"tasks": last_id, "decisions": last_id, "jobs": last_id, "events": last_event}
        now = {row[0]: row[1] for row in await self.parts.db.all("SELECT * FROM sqlite_sequence")}
        if low := [(name, floor) for name, floor in floors.items() if now.get(name, 0) < floor]:
            async with self.parts.db.write() as tx:
                await tx.run_many("DELETE FROM sqlite_sequence WHERE name = ? AND seq < ?", low)
                await tx.run_many(
                    "INSERT INTO sqlite_sequence SELECT ?1, ?2"
                    " WHERE ?1 NOT IN (SELECT name FROM sqlite_sequence)",
                    low,
                )

    def _profile(self) -> Profile:
        return policy.profile_of(self._own, self._places)

    @asynccontextmanager
    async def opened(self) -> AsyncIterator["Uplink"]:
        async with self.local.opened(), self.scope:
            for opening in self.on_open:
                await opening()
            relaying = asyncio.create_task(self.relay.run())
            try:
                async with self.link:
                    yield self
            finally:
                await end_loops(relaying)


@asynccontextmanager
async def open_uplink(
    own: RunnerSettings, db: Database, places: Places, link: Link, patience: Patience | None = None
) -> AsyncIterator[Uplink]:
    """It starts the link and closes it."""
    places = replace(places, joined_as=link.name)
    hubs = policy.recall(places)
    policy.lay_out_texts(hubs, places)
    local = LocalRunner(policy.under(hubs, own), db, places, patience or Patience())
    uplink = Uplink(local, link, own, hubs)
    features.on_runner(uplink)
    async with uplink.opened():
        yield uplink
