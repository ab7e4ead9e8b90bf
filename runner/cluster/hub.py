"""All the machines of a cluster, as one `Runner`."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, cast

from crewline.runner import pulse
from crewline.runner.absence import WAITS, tell_of_wait
from crewline.runner.cluster import entrusting, features, files, policy, remote_tasks
from crewline.runner.cluster.arrivals import Arrivals, Taker
from crewline.runner.cluster.checkpoints.shelf import Shelf
from crewline.runner.cluster.commons import warrants
from crewline.runner.cluster.directory import Directory
from crewline.runner.cluster.link import Link
from crewline.runner.cluster.lists import Lists
from crewline.runner.cluster.moving.mover import Mover
from crewline.runner.cluster.moving.orders import Orders
from crewline.runner.cluster.peer import Peer
from crewline.runner.cluster.placer import Placer, standing_here
from crewline.runner.cluster.policy import Policy, Rehearse
from crewline.runner.cluster.replica import Replica
from crewline.runner.cluster.routing import Routes, addressing
from crewline.runner.cluster.vetting import Vetting
from crewline.runner.cluster.waiting import PAUSE_SECONDS
from crewline.runner.cluster.wrapper import Wrapper
from crewline.runner.commands import Command, OpenGroup, Result, SubmitTask
from crewline.runner.errors import NotFound, Unreachable, UserError
from crewline.runner.events import Event
from crewline.runner.places import Places
from crewline.runner.pool.steps import Patience
from crewline.runner.service import LocalRunner
from crewline.runner.settings import RunnerSettings
from crewline.runner.storage import Database
from crewline.runner.tasks.commands import FindTask, RetryTask
from crewline.runner.waking import end_loops

_RECONSIDER_SECONDS = 60
"""Meanwhile the group may have moved, its runner been revoked, or another one have joined."""


class Cluster(Wrapper):
    def __init__(self, local: LocalRunner, directory: Directory, settings: RunnerSettings) -> None:
        super().__init__(local)
        self.parts = local.parts
        self.directory = directory
        self.replica = Replica(directory)
        self.peers: dict[str, Peer] = {}
        """The machines that are invited and not revoked."""
        self.routes = Routes()
        self.on_peer: list[Callable[[Peer], object]] = []
        """Each is called once for a machine, before anything of that is served."""
        self.on_open: list[Callable[[], Awaitable[object]]] = []
        """Each is called once the hub's runner has its tables, and before any `on_peer`."""
        self.on_event = defaultdict[type[Event], list[Taker]](list)
        """Each is called in the transaction that takes in a runner's event of that type."""
        self.scope = AsyncExitStack()
        """For what a feature holds open. It is closed before the runner is."""
        self.remote_terminal: Callable[[Peer, str, bool], AbstractAsyncContextManager[Path]]
        self.placer = Placer(self)
        self._declared: dict[str, str] = {}
        self._chores: dict[object, asyncio.Task[Any]] = {}
        self._adopt(settings, policy.read_texts(settings, self.parts.launcher.places))
        self.shelf = Shelf(self.parts.launcher.places.state / "checkpoints")
        self.mover = Mover(self)
        self.routes.answer(Lists(self), Orders(self))
        self.routes.answered[OpenGroup] = self.placer.open_group

    async def execute(self, command: Command[Result]) -> Result:
        answer = self.routes.answered.get(type(command), self.forward)
        while True:
            try:
                return cast(Result, await answer(command))
            except Unreachable as absence:
                if not WAITS.get():
                    raise
                await tell_of_wait(absence)
                await self.until_back(absence)

    async def until_back(self, absence: Unreachable) -> None:
        if (peer := self.peers.get(absence.runner or "")) is None:
            await super().until_back(absence)
            return
        landing = self.mover.moves.door.opened
        await asyncio.sleep(PAUSE_SECONDS)
        waits = [asyncio.create_task(each) for each in (peer.link.until_present(), landing.wait())]
        try:
            with pulse.slow_work():
                await asyncio.wait(
                    waits, timeout=_RECONSIDER_SECONDS, return_when="FIRST_COMPLETED"
                )
        finally:
            for wait in waits:
                wait.cancel()

    async def forward(self, command: Command[Result]) -> Result:
        """Have it executed by the machine that it names."""
        async with self.mover.moves.door.admitting(getattr(command, "group", None)):
            return await self._forward(command)

    async def _forward(self, command: Command[Result]) -> Result:
        if isinstance(command, RetryTask):
            self.mover.moves.require_text(command.task)
        peer = await self.peer_for(command)
        # A key is unique across machines too.
        key = command.key if isinstance(command, SubmitTask | RetryTask) else None
        if key and (known := await self.execute(FindTask(key))):
            return cast(Result, known)
        try:
            if peer is None:
                return await self.local.execute(command)
            return cast(Result, await entrusting.send(self, peer, command, key))
        except Unreachable as absence:
            absence.runner = peer.name if peer else None
            raise
        finally:
            if key:
                self.placer.note_task(getattr(command, "group", ""))

    async def peer_for(self, command: Command[Any]) -> Peer | None:
        """None for the hub."""
        kind: type = type(command)
        names = addressing(kind)
        assert names is not None, f"{kind.__name__} has no route."
        for name in names:
            match getattr(command, name):
                case int(id):
                    if runner := self.directory.runner_of_id(id):
                        await self.mover.moves.require_awaited(
                            runner, id, is_decision=name == "number"
                        )
                    return self._peer(runner)
                case str(group) if name == "group":
                    return self.peer_of(group)
                case str(agent):
                    return await self.peer_of_agent(agent)
        return None

    def peer_of(self, group: str) -> Peer | None:
        if why := self.placer.unplaced.get(group):
            raise NotFound(why)
        runner, top = self.directory.runner_of(group), self.directory.top_of(group)
        if runner and self.mover.watch.of(runner).is_revoked and top not in self.mover.stranded:
            raise Unreachable(f"The runner `{runner}` has been revoked, and `{group}` is moving.")
        return self._peer(runner)

    async def peer_of_agent(self, agent: str) -> Peer | None:
        """`agent` is an id, or a name that only one agent has."""
        if group := self._declared.get(agent):
            return self.peer_of(group)
        if runner := self.directory.runner_of_agent(agent):
            return self._peer(runner)
        db, name = self.parts.db, agent.casefold()
        if await db.one("SELECT 1 FROM agents WHERE id = ? AND NOT removed", (agent,)):
            return None
        found = [each for each in self.replica.agents() if name in (each.id, each.name.casefold())]
        if not found:
            return None
        here = await db.all("SELECT id, name FROM agents WHERE NOT removed")
        ids = [id for id, other in here if other.casefold() == name] + [each.id for each in found]
        if len(ids) > 1:
            raise UserError(f"Several agents are named `{agent}`. Use an id: {', '.join(ids)}.")
        return self.peer_of(found[0].group)

    async def add(self, link: Link) -> None:
        """Take up a machine that has been invited. This starts its link."""
        member = await self.directory.enrol(link.name, link.number)
        vetting = Vetting(member, self.directory, self.parts.db, self._declared)
        own_policy = partial(self._policy_for, link.name)
        peer = Peer(link, vetting, self.parts.db, own_policy, self._place_standing_soon)
        self.peers[link.name] = peer
        if self.mover.watch.of(link.name).is_revoked:
            await self.mover.order(link.name, is_revoked=False, evacuates=False, drains=False)
        takers, written_off = self.on_event, self.mover.moves.written_off
        link.serve(
            Arrivals(
                vetting, self.replica, self.parts, self._place_standing_soon, takers, written_off
            )
        )
        for plug_in in self.on_peer:
            plug_in(peer)
        self._chores[link.name] = asyncio.create_task(peer.run())
        link.start()

    async def revoke(self, name: str) -> None:
        """Its groups move, as nothing else could ever answer for them."""
        if name in self.peers:
            await self.remove(name)
            await self.mover.order(name, is_revoked=True, evacuates=True, is_lost=False)
            await self.mover.survey(name)
            self.mover.moves.door.open()

    async def remove(self, name: str) -> None:
        """Hear no more of it."""
        if peer := self.peers.pop(name, None):
            await end_loops(self._chores.pop(name))
            await peer.link.close()

    async def configure(self, settings: RunnerSettings, *, rehearse: bool = False) -> None:
        texts = await asyncio.to_thread(policy.read_texts, settings, self.parts.launcher.places)
        async with self.placer.lock:
            here = await standing_here(settings, self.directory, self.parts.db)
            await self.placer.check_standing(settings, here)
            await self.local.configure(here, rehearse=rehearse)
            if not rehearse:
                self._adopt(settings, texts)
        if rehearse:
            await self._rehearse_elsewhere(settings, here, texts)
            return
        await self.placer.place_standing()
        for peer in self.peers.values():
            peer.reconsider()
        await self._on_all_present(Peer.brief)

    async def forget(self, before: float, events_read: int) -> None:
        await self.local.forget(before, events_read)
        await remote_tasks.forget(self.parts.db, before)
        await self.mover.moves.forget(before)
        await warrants.forget(self.parts.db, before)
        await files.forget_outputs(self, before)

    def at_work(self) -> int:
        """Work elsewhere counts, as it needs the hub awake."""
        if self.parts.pause.is_on:
            return 0
        present = (name for name, peer in self.peers.items() if peer.link.present)
        return self.local.at_work() + sum(map(self.replica.at_work, present))

    @asynccontextmanager
    async def terminal(self, agent: str, *, sizing: bool = False) -> AsyncIterator[Path]:
        if peer := await self.peer_of_agent(agent):
            view = self.remote_terminal(peer, agent, sizing)
        else:
            view = self.local.terminal(agent, sizing=sizing)
        async with view as socket:
            yield socket

    @asynccontextmanager
    async def opened(self) -> AsyncIterator["Cluster"]:
        await self.replica.load(self.parts.db)
        async with self.local.opened(), self.scope:
            for opening in self.on_open:
                await opening()
            await self.placer.place_standing()
            try:
                yield self
            finally:
                await end_loops(*self._chores.values())
                await asyncio.gather(*(peer.link.close() for peer in self.peers.values()))

    def _peer(self, name: str | None) -> Peer | None:
        if name is not None and name not in self.peers:
            raise UserError(f"That is on the runner `{name}`, which has been revoked.")
        return self.peers[name] if name else None

    def _adopt(self, settings: RunnerSettings, texts: dict[str, str]) -> None:
        self.settings = settings
        """With every standing group. The hub's own runner is given only those that it has."""
        self._texts = texts
        self.parts.labels = frozenset(settings.cluster.labels)
        self._declared.clear()
        for name, group in settings.groups.items():
            self._declared |= {agent.id: name for agent in group.agents}

    def _policy_for(
        self,
        runner: str,
        settings: RunnerSettings | None = None,
        texts: dict[str, str] | None = None,
    ) -> Policy:
        settings, directory = settings or self.settings, self.directory
        groups = [group for group in settings.groups if directory.runner_of(group) == runner]
        repositories = list(directory.repositories_of(runner).values())
        shared = policy.policy_for(settings, texts or self._texts, groups, repositories)
        return replace(shared, number=directory.members[runner].number)

    async def _rehearse_elsewhere(
        self, settings: RunnerSettings, here: RunnerSettings, texts: dict[str, str]
    ) -> None:
        _, unplaced = await self.placer.plan_standing(settings, here)
        for group in unplaced.keys() - self.placer.unplaced.keys():
            raise UserError(unplaced[group])
        await self._on_all_present(
            lambda peer: peer.call(Rehearse(self._policy_for(peer.name, settings, texts)))
        )

    async def _on_all_present(self, act: Callable[[Peer], Awaitable[object]]) -> None:
        async def on(peer: Peer) -> None:
            with suppress(Unreachable):
                await act(peer)

        await asyncio.gather(*(on(peer) for peer in self.peers.values() if peer.link.present))

    def _place_standing_soon(self) -> None:
        if len(self.settings.groups) > len(self.parts.settings.groups):
            placing = asyncio.create_task(self.placer.place_standing())
            self._chores[placing] = placing
            placing.add_done_callback(self._chores.pop)


@asynccontextmanager
async def open_cluster(
    settings: RunnerSettings, db: Database, places: Places, patience: Patience | None = None
) -> AsyncIterator[Cluster]:
    """Each invited machine's link is then given to `Cluster.add`."""
    directory = Directory(db)
    await directory.load()
    here = await standing_here(settings, directory, db)
    cluster = Cluster(LocalRunner(here, db, places, patience or Patience()), directory, settings)
    features.on_hub(cluster)
    async with cluster.opened():
        yield cluster
