"""On a runner: the hub's host, owners and tools, standing where a lone machine has its own."""

import asyncio
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from crewline.runner.cluster import codec
from crewline.runner.cluster.calls.commands import (
    Announce,
    AskContext,
    CallTool,
    ListTools,
    Prepare,
)
from crewline.runner.cluster.link import Link, PeerFailed
from crewline.runner.cluster.relay import Relay
from crewline.runner.cluster.waiting import once_present
from crewline.runner.commands import Command, Result
from crewline.runner.errors import Unreachable, UserError
from crewline.runner.files import replace_file
from crewline.runner.mcp.toolbox import Listing
from crewline.runner.offers import Answer, Asker
from crewline.runner.owners import Dropped, Owners, Preparation, Revised
from crewline.runner.values import Remote, Secrets

LISTING_SECONDS = 4.0
"""A link may take longer to find that it is cut than a CLI waits for its tools."""
_AGAIN_SECONDS = 3.0


class HubStandIn:
    """The runner's `Host` and `Toolbox`, and the preparer of every owner that the hub serves."""

    def __init__(self, link: Link, relay: Relay, owners: Owners, state: Path) -> None:
        self._link = link
        self._relay = relay
        self._owners = owners
        self._file = state / "hub-offers.json"
        self._known = Announce()
        self._announced = asyncio.Event()
        self._served: dict[tuple[str, bool], ExitStack] = {}
        owners.are_remote = True
        with suppress(FileNotFoundError, ValueError):
            self._known = codec.decode(Announce, self._file.read_bytes())
        link.serve_commands([Announce], self._hear)

    async def serve_owners(self) -> None:
        """Those that the hub last announced. The runner must have its tables."""
        owners = self._known.owners.items()
        for gone in self._served.keys() - owners:
            self._served.pop(gone).close()
        for owner, prepares in owners - self._served.keys():
            serving = self._served[owner, prepares] = ExitStack()
            serving.enter_context(self._owners.serving(owner, self._prepare if prepares else None))

    async def remote(
        self, repository: str, *, push: bool = False, fork: str | None = None
    ) -> Remote:
        raise UserError("A runner holds no credential for a repository. Only the hub does.")

    async def secrets(self) -> Secrets:
        return Secrets()

    def repository_names(self) -> dict[str, str]:
        return {key: each.name for key, each in self._known.repositories.items()}

    def is_public(self, repository: str) -> bool:
        found = self._known.repositories.get(repository)
        return bool(found and found.public)

    async def context(self, task_key: str, after: str | None) -> str:
        context = await self._patiently(AskContext(task_key, after))
        self._known = replace(self._known, repositories=context.repositories)
        return context.text

    def may_withhold(self, name: str) -> bool:
        return name in self._known.withholdable

    async def listing(self, asker: Asker) -> Listing:
        """Without the hub, all that the asker might have. The hub still judges each call."""
        with suppress(Unreachable, TimeoutError):
            async with asyncio.timeout(LISTING_SECONDS if self._known.tools else None):
                return await self._ask(ListTools(asker))
        withheld = self._known.withheld_by_owner.get(asker.owner or "", frozenset())
        within = (tool for tool, reach in self._known.tools if asker.is_within(reach))
        return Listing(tuple(tool for tool in within if tool.name not in withheld), withheld)

    async def call(self, asker: Asker, name: str, arguments: Mapping[str, Any]) -> Answer | None:
        was_sent = self._link.present
        try:
            return await self._ask(CallTool(asker, name, dict(arguments)))
        except Unreachable:
            if all(tool.name != name for tool, _ in self._known.tools):
                return None
            fate = "It may have been carried out" if was_sent else "Nothing was done"
            raise Unreachable(
                f"`{name}` is answered by the hub, which this machine cannot reach just now."
                f" {fate}. Go on with other work, and call it again in a minute."
            ) from None

    async def _hear(self, command: Announce) -> None:
        if command != self._known:
            replace_file(self._file, codec.encode(Announce, command).decode())
        self._known = command
        await self.serve_owners()
        self._announced.set()
        self._announced = asyncio.Event()

    async def _prepare(self, given: Preparation) -> Revised | Dropped:
        """If it raises once it is no longer the owner's preparer, the task waits."""
        preparer = self._owners.preparer(given.task.owner)
        while self._owners.preparer(given.task.owner) is preparer:
            announced = self._announced
            if outcome := await self._patiently(Prepare(given)):
                return outcome
            await announced.wait()
        raise UserError("The plugin has stopped.")

    async def _patiently(self, command: Command[Result]) -> Result:
        with suppress(PeerFailed):
            return await once_present(self._link, lambda: self._ask(command))
        await asyncio.sleep(_AGAIN_SECONDS)  # A hub that is shutting down may fail once.
        return await once_present(self._link, lambda: self._ask(command))

    async def _ask(self, command: Command[Result]) -> Result:
        """The news goes first, as the hub judges by what it knows."""
        await self._relay.flush()
        return await self._link.call(command)
