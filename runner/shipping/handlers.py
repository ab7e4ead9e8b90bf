"""The commands that take commits from a workspace to a remote."""

import asyncio
import hashlib
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from crewline.runner.errors import NotFound, UserError
from crewline.runner.locks import Locks
from crewline.runner.pool.parts import Parts
from crewline.runner.sandbox import read_file
from crewline.runner.shipping.collecting import Collector
from crewline.runner.shipping.commands import CollectCommits, PushCommit, VetCommits
from crewline.runner.shipping.pushing import BranchRecord
from crewline.runner.shipping.secrets import Copy, needles
from crewline.runner.shipping.source import Source
from crewline.runner.shipping.store import Store
from crewline.runner.shipping.upstream import Upstream
from crewline.runner.shipping.values import Collected, Pushed
from crewline.runner.shipping.vetting import Outgoing
from crewline.runner.workspaces import copies, record
from crewline.runner.workspaces.git import GitError


@dataclass(frozen=True)
class ShippingCommands:
    parts: Parts
    secrets: Callable[[], frozenset[str]]
    _turns: Locks = field(default_factory=Locks)

    async def collect_commits(self, command: CollectCommits) -> Collected:
        collector = await collector_for(self.parts, self.secrets(), command)
        with reading_commits():
            return await collector.collect(command.checkout)

    async def vet_commits(self, command: VetCommits) -> None:
        store = self._store(command.repository)
        await store.require(command.commit)
        await self._vet(store, command.commit, command.closes)

    async def push_commit(self, command: PushCommit) -> Pushed:
        mirror = self.parts.launcher.worksites.workspaces.mirror(command.repository)
        store, branch = Store(mirror.path), command.branch
        await store.require(command.commit)
        validity = ("check-ref-format", f"refs/heads/{branch}")
        if "\0" in branch or (await store.attempt(*validity)).returncode:
            raise UserError(f"{branch[:200]!r} is not a valid branch name.")
        async with self._turns[command.to or command.repository, branch]:
            await self.parts.pause.lifted()
            remote = await self.parts.host.remote_to_push(command.repository, command.to)
            pushed = await self._push(
                command, Upstream(store, remote, branch, await mirror.network())
            )
            # It shows that the workspace holds no unpushed work, even once the branch is gone.
            name = hashlib.sha256(f"{command.to} {branch}".encode()).hexdigest()
            async with mirror.held() as git:
                await git("update-ref", f"refs/crewline/pushed/{name}", command.commit)
        return pushed

    async def _push(self, command: PushCommit, upstream: Upstream) -> Pushed:
        commit, branch = command.commit, BranchRecord(self.parts.db, upstream.store, command)
        if await branch.has_landed(tip := await upstream.tip()):
            return Pushed(commit, command.branch, already=True)
        await branch.allow(tip)
        await upstream.upload(await self._vet(upstream.store, commit, command.closes, tip))
        await branch.intend(tip)
        try:
            await upstream.push(commit, tip)
        except UserError:
            # The answer may have been lost, or a killed service's push may have come first.
            with suppress(UserError):
                tip = await upstream.tip()
            if tip != commit:
                raise
        return Pushed(commit, command.branch)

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

    def _store(self, repository: str) -> Store:
        return Store(self.parts.launcher.worksites.workspaces.mirror(repository).path)


async def collector_for(parts: Parts, held: frozenset[str], command: CollectCommits) -> Collector:
    """For a workspace on this machine. `held` are the runner's own secrets."""
    worksites, checkout = parts.launcher.worksites, command.checkout
    workspaces = worksites.workspaces
    store = Store(workspaces.mirror(checkout.repository).path)
    if not (path := workspaces.path(command.group)).is_dir() or not store.path.is_dir():
        raise NotFound(f"`{command.group}` has no clone of the repository, or it was freed.")
    source = Source(path, workspaces.borrowed(checkout), worksites.sandbox)
    copied = await asyncio.to_thread(_copies, path, workspaces.repositories.copies(checkout))
    held |= (await parts.host.secrets()).values
    return Collector(source, store, needles(held, copied), copied)


@contextmanager
def reading_commits() -> Iterator[None]:
    try:
        yield
    except GitError as error:
        raise UserError(f"The workspace's commits could not be read: {error}") from None


def _copies(workspace: Path, sources: Mapping[str, Path]) -> list[Copy]:
    """Each from its source and from the workspace, as either may have changed since."""
    found = set()
    for path in record.load(workspace).copied:
        with suppress(KeyError, UserError):
            found.add(Copy(path, copies.read(sources[path])))
        try:
            found.add(Copy(path, read_file(workspace, path, limit=copies.MAX_FILE_MIB << 20)))
        except OSError:
            found.add(Copy(path, b""))
    return list(found)
