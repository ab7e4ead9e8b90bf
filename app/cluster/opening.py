"""Opens the runner of a home that is a hub, or has joined one."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass, field

from crewline.app.cluster.commands import Invitation
from crewline.app.cluster.keys import broker_of
from crewline.app.config import Config
from crewline.app.home import Home
from crewline.runner.cluster.broker import Broker
from crewline.runner.cluster.credentials import Credential
from crewline.runner.cluster.hub import Cluster, open_cluster
from crewline.runner.cluster.link import Link
from crewline.runner.cluster.uplink import Uplink, open_uplink
from crewline.runner.storage import Database


@dataclass(frozen=True)
class Hub:
    broker: Broker
    cluster: Cluster
    silence: float
    _changing: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def invite(self, name: str) -> Invitation:
        async with self._changing:
            numbers = (member.number for member in self.cluster.directory.members.values())
            credential = await self.broker.invite(name, above=max(numbers, default=0))
            await self.cluster.add(self.broker.link(name, self.silence))
            return Invitation(name, self.broker.credential(name).url, credential)

    async def revoke(self, name: str) -> None:
        async with self._changing:
            await self.cluster.remove(name)
            await self.broker.revoke(name)


@asynccontextmanager
async def open_hub(config: Config, url: str, db: Database, home: Home) -> AsyncIterator[Hub]:
    async with broker_of(home, url) as broker, open_cluster(config, db, home.places) as cluster:
        silence = config.cluster.silence_seconds
        for name in broker.runners():
            await cluster.add(broker.link(name, silence))
        yield Hub(broker, cluster, silence)


def open_joined(
    config: Config, credential: Credential, db: Database, home: Home
) -> AbstractAsyncContextManager[Uplink]:
    return open_uplink(config, db, home.places, Link(credential))
