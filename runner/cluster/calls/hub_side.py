"""On the hub: answers what one runner asks, and tells it what it must know unasked."""

import asyncio
import json
import logging
from typing import TYPE_CHECKING, NoReturn

from crewline.runner import audit
from crewline.runner.cluster.calls.askers import verified
from crewline.runner.cluster.calls.commands import (
    Announce,
    AskContext,
    CallTool,
    Context,
    KnownRepository,
    ListTools,
    Prepare,
)
from crewline.runner.cluster.commons import warrants
from crewline.runner.cluster.directory import Misplaced
from crewline.runner.cluster.peer import Peer
from crewline.runner.cluster.waiting import once_present
from crewline.runner.errors import TooLarge, UserError
from crewline.runner.mcp.guard import MAX_BODY_BYTES
from crewline.runner.mcp.toolbox import Description, Listing, OfferedHere, describe
from crewline.runner.memory import learning_commands
from crewline.runner.offers import Answer, Reach
from crewline.runner.owners import Dropped, Revised
from crewline.runner.values import Checkout

if TYPE_CHECKING:
    from crewline.runner.cluster.hub import Cluster

log = logging.getLogger(__name__)


class HubSide:
    def __init__(self, cluster: "Cluster", peer: Peer) -> None:
        self._cluster = cluster
        self._peer = peer
        self._parts = cluster.parts
        self._toolbox = OfferedHere(cluster.offers)

    async def context(self, command: AskContext) -> Context:
        vetting, after = self._peer.vetting, command.after
        await vetting.require_key(command.task_key)
        try:
            await vetting.require_key(after)
        except Misplaced:
            after = None  # It is old enough to have been forgotten.
        text = await self._parts.host.context(command.task_key, after)
        return Context(text, _repositories(self._cluster, self._peer))

    async def prepare(self, command: Prepare) -> Revised | Dropped | None:
        given, peer, owners = command.given, self._peer, self._cluster.owners
        directory, task = self._cluster.directory, given.task
        await directory.require(peer.name, task.group)
        await peer.vetting.check(task, takes_keys=True)
        for merged in given.merged:
            await peer.vetting.require_owner(task.owner, merged.data)
        if given.checkout and given.checkout.repository not in directory.repositories_of(peer.name):
            raise Misplaced(f"That repository is not one of the runner `{peer.name}`.")
        if (preparer := owners.preparer(task.owner)) is None:
            return None
        try:
            async with asyncio.timeout(self._parts.patience.preparer):
                outcome = await preparer(given)
        except Exception as error:
            if owners.preparer(task.owner) is not preparer:
                return None
            if isinstance(error, TimeoutError):
                raise UserError("It took too long.") from None
            raise
        checkout = outcome.checkout if isinstance(outcome, Revised) else None
        if checkout:
            db = self._parts.db
            await warrants.note_checkout(db, directory, task.group, checkout, given.checkout)
        # What a preparer only repeats is the runner's own claim, and entitles it to nothing.
        is_new = checkout and _terms(checkout) != (given.checkout and _terms(given.checkout))
        if checkout and is_new and await directory.grant(task.group, checkout):
            peer.reconsider()
            await peer.brief()
        return outcome

    async def list_tools(self, command: ListTools) -> Listing:
        await self._cluster.offers.until_settled()
        return await self._toolbox.listing(await verified(self._cluster, self._peer, command.asker))

    async def call_tool(self, command: CallTool) -> Answer | None:
        if len(json.dumps(command.arguments, ensure_ascii=False)) > MAX_BODY_BYTES:
            raise TooLarge(f"A tool's arguments take up to {MAX_BODY_BYTES:,} bytes.")
        await self._cluster.offers.until_settled()
        asker = await verified(self._cluster, self._peer, command.asker)
        with audit.through("mcp"):
            return await self._toolbox.call(asker, command.name, command.arguments)


class Herald:
    """Announces the owners and the tools to each runner, when it comes and when they change."""

    def __init__(self, cluster: "Cluster") -> None:
        self._cluster = cluster
        self._runners: dict[str, tuple[asyncio.Event, asyncio.Task[NoReturn]]] = {}
        # Neither shrinks, or a hub that is shutting down would leave its runners with no tools.
        self._tools: dict[str, tuple[Description, Reach]] = {}
        self._withheld: dict[str, frozenset[str]] = {}
        cluster.offers.watchers.append(self._changed)
        cluster.owners.watchers.append(self._changed)

    def add(self, peer: Peer) -> None:
        if earlier := self._runners.get(peer.name):
            earlier[1].cancel()
        (due := asyncio.Event()).set()
        peer.link.on_change(due.set)
        self._runners[peer.name] = due, asyncio.create_task(self._keep_told(peer, due))

    async def close(self) -> None:
        tasks = [task for _, task in self._runners.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _changed(self) -> None:
        for due, _ in self._runners.values():
            due.set()

    async def _keep_told(self, peer: Peer, due: asyncio.Event) -> NoReturn:
        async def announce() -> None:
            await self._cluster.offers.until_settled()
            due.clear()
            await peer.link.call(self._announcement(peer))

        while True:
            await due.wait()
            try:
                await once_present(peer.link, announce)
            except Exception:
                log.exception("The runner %s could not be told of the plugins", peer.name)

    def _announcement(self, peer: Peer) -> Announce:
        offers, owners = self._cluster.offers, self._cluster.owners
        self._tools |= {tool.name: (describe(tool), tool.reach) for tool in offers.tools}
        self._withheld |= {owner: frozenset(x) for owner, x in offers.withheld_by_owner.items()}
        served = {owner: preparer is not None for owner, preparer in owners.preparers.items()}
        served.pop(learning_commands.OWNER, None)  # Its tasks stay on the hub.
        return Announce(
            served,
            tuple(self._tools.values()),
            offers.withholdable().union(*self._withheld.values()),
            dict(self._withheld),
            _repositories(self._cluster, peer),
        )


def _repositories(cluster: "Cluster", peer: Peer) -> dict[str, KnownRepository]:
    host = cluster.parts.host
    names = host.repository_names()
    return {
        key: KnownRepository(names[key], host.is_public(key))
        for key in cluster.directory.repositories_of(peer.name)
        if key in names
    }


def _terms(checkout: Checkout) -> tuple[str, str, bool, bool]:
    return checkout.repository, checkout.name, checkout.trusted, checkout.export
