"""A real nats-server on loopback, and both ends of links through it."""

import asyncio
import random
import socket
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple

from crewline.runner.cluster.broker import Broker
from crewline.runner.cluster.broker_process import stop_broker
from crewline.runner.cluster.credentials import read_invitation
from crewline.runner.cluster.link import Link


class Links(NamedTuple):
    hub: Link
    runner: Link

    async def until_present(self):
        async with asyncio.timeout(60):
            while not (self.hub.present and self.runner.present):
                await self.hub.until_present()
                await self.runner.until_present()


def free_url():
    """Its port is below those that the system hands out, so no connection takes it meanwhile."""
    for port in random.SystemRandom().sample(range(12_000, 32_000), 100):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return f"tls://127.0.0.1:{port}"
    raise AssertionError("No port is free")


@asynccontextmanager
async def running_broker(folder, url=None):
    try:
        async with Broker(folder, url or free_url()) as broker:
            yield broker
    finally:
        stop_broker(folder)


@asynccontextmanager
async def linked(broker, name):
    """Invites `name`, and gives both ends once they have met."""
    credential = read_invitation(await broker.invite(name))
    async with broker.link(name) as hub, Link(credential) as runner:
        await (ends := Links(hub, runner)).until_present()
        yield ends
