"""Plugs repositories into the hub and into a runner."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

from crewline.runner.absence import tell_of_wait
from crewline.runner.checks.commands import CheckResult, RunCheck
from crewline.runner.cluster.peer import Peer
from crewline.runner.cluster.repositories import collecting
from crewline.runner.cluster.repositories.fetching import HubSupplier
from crewline.runner.cluster.repositories.offering import Offering
from crewline.runner.cluster.repositories.supplying import Supplying
from crewline.runner.cluster.waiting import PAUSE_SECONDS
from crewline.runner.errors import Unreachable
from crewline.runner.history.commands import ShelveGroup
from crewline.runner.shipping.commands import CollectCommits
from crewline.runner.shipping.values import Collected

if TYPE_CHECKING:
    from crewline.runner.cluster.hub import Cluster
    from crewline.runner.cluster.uplink import Uplink

Value = TypeVar("Value")

_MOVED_SECONDS = 5
"""How often to look whether a group has left a machine that is away."""


def on_hub(cluster: "Cluster") -> None:
    workspaces = cluster.parts.launcher.worksites.workspaces

    async def collect(peer: Peer, command: CollectCommits) -> Collected:
        return await collecting.collect(peer.link, cluster.parts, cluster.secrets(), command)

    async def shelve(peer: Peer, command: ShelveGroup) -> None:
        """Both mirrors keep the commit: the hub's for people, the runner's to free the clone."""
        for mirror in map(workspaces.mirror, cluster.directory.grants_of(command.group)):
            if command.commit and await mirror.holds(command.commit):
                await mirror.keep(command.group, command.commit)
        await peer.call(command)

    cluster.on_peer.append(
        lambda peer: peer.link.serve(
            Supplying(peer.link, cluster.directory, workspaces.repositories)
        )
    )
    cluster.routes.answer(_Patient(cluster))
    cluster.routes.take_over(CollectCommits, collect)
    cluster.routes.take_over(ShelveGroup, shelve)


def on_runner(uplink: "Uplink") -> None:
    worksites = uplink.parts.launcher.worksites
    worksites.workspaces.repositories.supplier = HubSupplier(uplink.link, worksites.places)
    uplink.link.serve(Offering(uplink.link, uplink.parts, uplink.secrets))


@dataclass(frozen=True)
class _Patient:
    """A failure of these is taken as a verdict on the work, so they wait for their machine."""

    cluster: "Cluster"

    async def collect_commits(self, command: CollectCommits) -> Collected:
        return await self._in_time(command.group, lambda: self.cluster.forward(command))

    async def shelve_group(self, command: ShelveGroup) -> None:
        await self._in_time(command.group, lambda: self.cluster.forward(command))

    async def run_check(self, command: RunCheck) -> CheckResult | None:
        group = command.group or command.beside or ""

        async def attempt() -> CheckResult | None:
            if command.group is None and (peer := self.cluster.peer_of(group)):
                return await peer.call(command)
            return await self.cluster.forward(command)

        return await self._in_time(group, attempt)

    async def _in_time(self, group: str, attempt: Callable[[], Awaitable[Value]]) -> Value:
        while True:
            try:
                return await attempt()
            except Unreachable as absence:
                await tell_of_wait(absence)
            await asyncio.sleep(PAUSE_SECONDS)
            if peer := self.cluster.peer_of(group):
                with suppress(TimeoutError):
                    await asyncio.wait_for(peer.link.until_present(), _MOVED_SECONDS)
