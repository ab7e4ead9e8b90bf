"""The runner's side of collecting. Only it knows its own logins, so it vets the commits first."""

from collections.abc import Callable
from dataclasses import dataclass

from crewline.runner.cluster.link import Link
from crewline.runner.cluster.repositories import large_files
from crewline.runner.cluster.repositories.messages import (
    Offer,
    OfferCommits,
    SendCommits,
    SendLargeFile,
)
from crewline.runner.pool.parts import Parts
from crewline.runner.shipping.handlers import collector_for, reading_commits
from crewline.runner.shipping.store import Store
from crewline.runner.workspaces.mirror import Mirror

_OFFERED = "refs/crewline/offered"
"""A bundle holds only what a ref names."""
_ON_THE_HUB = (f"--exclude={_OFFERED}", "--exclude=refs/crewline/kept/*", "--all")


@dataclass(frozen=True)
class Offering:
    link: Link
    parts: Parts
    secrets: Callable[[], frozenset[str]]

    async def offer_commits(self, command: OfferCommits) -> Offer:
        collector = await collector_for(self.parts, self.secrets(), command.request)
        with reading_commits():
            head, uncommitted = await collector.admit(command.request.checkout)
        return Offer(head, uncommitted, tuple({copy.path for copy in collector.copies}))

    async def send_commits(self, command: SendCommits) -> str:
        mirror = self._mirror(command.repository)
        store = Store(mirror.path)
        await store.require(command.head)
        async with store.quarantine() as (_, scratch):
            async with mirror.held() as git:
                await git("update-ref", _OFFERED, command.head)
                try:
                    bundling = ("bundle", "create", "--quiet", str(scratch / "bundle"))
                    await store(*bundling, _OFFERED, "--not", *_ON_THE_HUB)
                finally:
                    await git("update-ref", "-d", _OFFERED)
            return await self.link.put_file(scratch / "bundle")

    async def send_large_file(self, command: SendLargeFile) -> str | None:
        return await large_files.send(self.link, self._mirror(command.repository).path, command.id)

    def _mirror(self, repository: str) -> Mirror:
        return self.parts.launcher.worksites.workspaces.mirror(repository)
