"""The commands that take commits from a workspace to a remote."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field

from crewline.runner.errors import NotFound, UserError
from crewline.runner.pool.parts import Parts
from crewline.runner.shipping.collecting import Collector
from crewline.runner.shipping.commands import CollectCommits, PushCommit, VetCommits
from crewline.runner.shipping.pushing import BranchRecord
from crewline.runner.shipping.secrets import Copy, needles
from crewline.runner.shipping.source import Source
from crewline.runner.shipping.store import Store
from crewline.runner.shipping.upstream import Upstream
from crewline.runner.shipping.values import Collected, Pushed
from crewline.runner.shipping.vetting import Outgoing
from crewline.runner.values import Checkout
from crewline.runner.workspaces.git import Git, GitError


@dataclass(frozen=True)
class ShippingCommands:
    parts: Parts
    secrets: Callable[[], frozenset[str]]
    _turns: defaultdict[tuple[str, str], asyncio.Lock] = field(
        default_factory=lambda: defaultdict(asyncio.Lock)
    )

    async def collect_commits(self, command: CollectCommits) -> Collected:
        worksites, checkout = self.parts.launcher.worksites, command.checkout
        workspaces, store = worksites.workspaces, self._store(checkout.repository)
        if not (path := workspaces.path(command.group)).is_dir() or not store.path.is_dir():
            raise NotFound(f"`{command.group}` has no clone of the repository, or it was freed.")
        source = Source(path, workspaces.borrowed(checkout), worksites.sandbox)
        copies = await asyncio.to_thread(self._copies, checkout)
        held = self.secrets() | (await self.parts.host.secrets()).values
        try:
            return await Collector(source, store, needles(held, copies), copies).collect(checkout)
        except GitError as error:
            raise UserError(f"The workspace's commits could not be read: {error}") from None

    async def vet_commits(self, command: VetCommits) -> None:
        store = self._store(command.repository)
        await store.require(command.commit)
        await self._vet(store, command.commit, command.closes)

    async def push_commit(self, command: PushCommit) -> Pushed:
        store, commit, branch = self._store(command.repository), command.commit, command.branch
        await store.require(commit)
        if (
            "\0" in branch
            or (await store.attempt("check-ref-format", f"refs/heads/{branch}")).returncode
        ):
            raise UserError(f"{branch[:200]!r} is not a valid branch name.")
        async with self._turns[command.to or command.repository, branch]:
            remote = await self.parts.host.remote_to_push(command.repository, command.to)
            upstream = Upstream.reach(
                store, remote, branch, await Git(store.path).network_settings()
            )
            record = BranchRecord(self.parts.db, store, command)
            if await record.has_landed(tip := await upstream.tip()):
                return Pushed(commit, branch, already=True)
            await record.allow(tip)
            await upstream.upload(await self._vet(store, commit, command.closes, tip))
            await record.intend(tip)
            try:
                await upstream.push(commit, tip)
            except UserError:
                # The answer may have been lost, or a killed service's push may have come first.
                with suppress(UserError):
                    if await upstream.tip() == commit:
                        return Pushed(commit, branch)
                raise
        return Pushed(commit, branch)

    async def _vet(
        self, store: Store, commit: str, closes: Collection[str], tip: str | None = None
    ) -> Collection[str]:
        """Returns the ids of the large files that go with the commit."""
        hosts, places = await self.parts.host.secrets(), self.parts.launcher.places
        outgoing = Outgoing(store, commit, needles(self.secrets() | hosts.values, ()), tip=tip)
        large = await outgoing.vet_content()
        private = [str(folder) for folder in (places.home, places.state, places.runtime)]
        await outgoing.vet_messages(closes, private, hosts.pattern)
        return large

    def _copies(self, checkout: Checkout) -> list[Copy]:
        return []

    def _store(self, repository: str) -> Store:
        return Store(self.parts.launcher.worksites.workspaces._mirror(repository).path)
