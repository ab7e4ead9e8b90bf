"""The hub's side of collecting: a runner's commits are vetted as a workspace's are."""

import asyncio
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from crewline.runner.cluster.link import Link
from crewline.runner.cluster.repositories import large_files
from crewline.runner.cluster.repositories.messages import Offer, OfferCommits, SendCommits
from crewline.runner.errors import NotFound, UserError
from crewline.runner.pool.parts import Parts
from crewline.runner.shipping.collecting import Collector
from crewline.runner.shipping.commands import CollectCommits
from crewline.runner.shipping.handlers import reading_commits
from crewline.runner.shipping.secrets import Copy, needles
from crewline.runner.shipping.source import MAX_BUNDLE_MIB
from crewline.runner.shipping.store import Store
from crewline.runner.shipping.values import Collected
from crewline.runner.workspaces import copies


@dataclass(frozen=True)
class _OfferedWork:
    link: Link
    repository: str
    offer: Offer

    async def state(self) -> tuple[str | None, tuple[str, ...]]:
        if not re.fullmatch(r"(?:[0-9a-f]{40})?", self.offer.head or ""):
            raise UserError(f"The runner `{self.link.name}` named no commit.")
        return self.offer.head or None, self.offer.uncommitted

    async def bundle(self, file: Path, known: bytes) -> None:
        """The runner leaves out what it got from the hub, which may know of newer commits."""
        sent = await self.link.call(SendCommits(self.repository, self.offer.head or ""))
        await self.link.take_file(sent, file, MAX_BUNDLE_MIB << 20)

    async def is_only_here(self, submodule: str, commit: str) -> bool:
        """Only the runner can tell, and it offers no such commit."""
        return False

    async def large_file(self, id: str, path: str, file: Path) -> bool:
        return await large_files.take(self.link, self.repository, id, file)


async def collect(
    link: Link, parts: Parts, held: frozenset[str], command: CollectCommits
) -> Collected:
    """`held` are the secrets of the hub's own runner."""
    checkout, repositories = command.checkout, parts.launcher.worksites.workspaces.repositories
    offer = await link.call(OfferCommits(command))
    if not (store := Store(repositories.mirror(checkout.repository).path)).path.is_dir():
        raise NotFound("The repository has not been fetched yet.")
    every = await asyncio.to_thread(_read, repositories.copies(checkout))
    held |= (await parts.host.secrets()).values
    # A file that git tracks was never copied in, and may be changed like any other.
    copied = [copy for copy in every if copy.path in offer.copied]
    work = _OfferedWork(link, checkout.repository, offer)
    with reading_commits():
        return await Collector(work, store, needles(held, every), copied).collect(checkout)


def _read(sources: dict[str, Path]) -> list[Copy]:
    found = []
    for path, source in sources.items():
        with suppress(UserError):
            found.append(Copy(path, copies.read(source)))
    return found
