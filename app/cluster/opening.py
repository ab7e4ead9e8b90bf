"""Opens the runner of a home that is a hub, or has joined one."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass, field
from functools import partial

from crewline.app.cluster.commands import Invitation
from crewline.app.cluster.keys import broker_of
from crewline.app.config import Config
from crewline.app.home import Home
from crewline.app.uptime import alarms
from crewline.runner.cluster.broker import Broker
from crewline.runner.cluster.credentials import Credential
from crewline.runner.cluster.hub import Cluster, open_cluster
from crewline.runner.cluster.link import Link
from crewline.runner.cluster.uplink import Uplink, open_uplink
from crewline.runner.storage import Database

log = logging.getLogger(__name__)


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
            await self.cluster.revoke(name)
            await self.broker.revoke(name)


@asynccontextmanager
async def open_hub(config: Config, url: str, db: Database, home: Home) -> AsyncIterator[Hub]:
    async with broker_of(home, url) as broker, open_cluster(config, db, home.places) as cluster:
        silence = config.cluster.silence_seconds
        cluster.mover.watch.alarms.append(partial(_sound, home))
        for name in broker.runners():
            await cluster.add(broker.link(name, silence))
        yield Hub(broker, cluster, silence)


def _sound(home: Home, kind: str, text: str) -> None:
    alarms.sound_aside(home, alarms.remembered(home), kind, text, partial(log.warning, "%s"))


def open_joined(
    config: Config, credential: Credential, db: Database, home: Home
) -> AbstractAsyncContextManager[Uplink]:
    return open_uplink(config, db, home.places, Link(credential))
