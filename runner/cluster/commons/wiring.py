"""Plugs the commons into the hub, and into a runner."""

import asyncio
from typing import TYPE_CHECKING

from crewline.runner.cluster.commons import hosts, pauses, verdicts, warrants
from crewline.runner.cluster.commons.borrowing import Borrower
from crewline.runner.cluster.commons.budgets import HubBudgets, RunnerBudgets
from crewline.runner.cluster.commons.lending import Lender

if TYPE_CHECKING:
    from crewline.runner.cluster.hub import Cluster
    from crewline.runner.cluster.uplink import Uplink


def on_hub(cluster: "Cluster") -> None:
    def stir() -> None:
        for peer in cluster.peers.values():
            for feed in peer.feeds:
                feed.stir()

    pauses.HubPauses(cluster)
    HubBudgets(cluster)
    verdicts.Verdicts(cluster, hosts.HubHosts(cluster))
    cluster.parts.records = Lender(cluster)
    cluster.parts.on_commons.append(stir)
    cluster.on_open.append(lambda: cluster.parts.db.migrate(verdicts.SCHEMA, warrants.SCHEMA))


def on_runner(uplink: "Uplink") -> None:
    async def report() -> None:
        for feed in feeds:
            uplink.parts.on_commons.append(feed.stir)
            running = asyncio.create_task(feed.run())
            uplink.scope.push_async_callback(asyncio.wait, [running])
            uplink.scope.callback(running.cancel)

    uplink.parts.keeper = borrower = Borrower(uplink)
    uplink.link.serve(borrower)
    hosts.on_runner(uplink)
    feeds = (pauses.on_runner(uplink), RunnerBudgets(uplink).feed)
    uplink.on_open.append(report)
