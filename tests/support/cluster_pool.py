"""A hub and its runners in this process. Each has its own home and tmux, and the broker is real."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager

import pytest

from crewline.runner.cluster.hub import open_cluster
from crewline.runner.cluster.link import Link
from crewline.runner.cluster.uplink import open_uplink
from crewline.runner.machines import ListRunners
from tests.support.cluster import running_broker
from tests.support.pool import API_KEY, Pool
from tests.support.waiting import eventually


class Joined(Pool):
    """A joined machine. Its `runner` is the `Uplink`, and its `events` are its own journal."""

    def __init__(self, folder, settings, credential):
        super().__init__(folder, settings)
        self.credential = credential

    def open_runner(self, settings, patience):
        return open_uplink(settings, self.db, self.places, Link(self.credential), patience)


class ClusterPool(Pool):
    """The hub, whose `runner` is the `Cluster`. As made, it leaves all work to its runners.

    Change `settings` and `host`, then `await open()` and `await join("one", labels=["gpu"])`.
    `close` and `open` stop and start one machine, the hub too, while its agents run on.
    """

    def __init__(self, folder, broker, integration):
        self.integration = integration
        super().__init__(folder / "hub", self._usual() | {"cluster": {"takes_work": False}})
        self.broker = broker
        self.machines = {}
        self._folder = folder

    @asynccontextmanager
    async def open_runner(self, settings, patience):
        async with open_cluster(settings, self.db, self.places, patience) as cluster:
            for name in self.broker.runners():
                await cluster.add(self.broker.link(name))
            yield cluster

    async def join(self, name, labels=(), **settings):
        """`settings` are those of the machine's own config."""
        await self.broker.invite(name)
        await self.runner.add(self.broker.link(name))
        own = self._usual() | {"cluster": {"labels": list(labels)}} | settings
        machine = Joined(self._folder / name, own, self.broker.credential(name))
        self.machines[name] = machine
        await machine.open()
        await self.until_ready(name)
        return machine

    async def until_ready(self, name):
        async def is_ready():
            machines = await self.do(ListRunners())
            return any(each.name == name and each.present and each.capacity for each in machines)

        await eventually(is_ready, timeout=60)
        await asyncio.wait_for(self.machines[name].runner.link.until_present(), 60)

    async def until_away(self, name):
        await eventually(lambda: not self.runner.peers[name].link.present, timeout=60)

    async def discard(self):
        async with AsyncExitStack() as each:
            each.push_async_callback(super().discard)
            for machine in self.machines.values():
                each.push_async_callback(machine.discard)

    def _usual(self):
        return {"integrations": {"claude-code": self.integration}}


@pytest.fixture
async def unopened_cluster(short_path, standin_agent):
    integration = {"command": [str(standin_agent)], "env": {"ANTHROPIC_API_KEY": API_KEY}}
    async with running_broker(short_path / "broker") as broker:
        pool = ClusterPool(short_path, broker, integration)
        yield pool
        await pool.discard()


@pytest.fixture
async def cluster_pool(unopened_cluster):
    """An open hub with the runner `one`, to which every new group goes."""
    await unopened_cluster.open()
    await unopened_cluster.join("one")
    return unopened_cluster
