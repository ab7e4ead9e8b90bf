"""The hub's side of fetching. A runner gets the repositories of its groups, and no credential."""

import asyncio
import hashlib
from dataclasses import dataclass, replace

from crewline.runner.cluster.directory import Directory, Misplaced
from crewline.runner.cluster.link import Link
from crewline.runner.cluster.repositories import large_files, packs
from crewline.runner.cluster.repositories.messages import (
    FetchLargeFiles,
    FillMirror,
    LocateRepository,
    Refill,
    SendCopies,
    SendLargeFile,
)
from crewline.runner.errors import TooLarge
from crewline.runner.history.parcel import MAX_FOUNDATIONS
from crewline.runner.shipping.store import Store
from crewline.runner.values import Checkout
from crewline.runner.workspaces import copies
from crewline.runner.workspaces.mirror import Commits, Mirror
from crewline.runner.workspaces.repositories import Repositories

MAX_REFS = 500_000


@dataclass(frozen=True)
class Supplying:
    link: Link
    directory: Directory
    repositories: Repositories

    async def fill_mirror(self, command: FillMirror) -> Refill:
        mirror, found, followed = self._mirror(command.repository), Commits(None, None), []
        if len(command.has) > MAX_REFS:
            raise TooLarge(f"A mirror on a runner has at most {MAX_REFS:,} refs.")
        _refuse_many(command.commits)
        if checkout := command.checkout:
            name = self._name(command.repository)
            found = await mirror.update(replace(checkout, repository=command.repository, name=name))
            followed = [checkout.ref] if checkout.ref else []
        else:
            async with mirror.held():  # It is made if it is missing.
                pass
        refs = await packs.list_refs(mirror.path, *packs.FOLLOWED, *followed)
        named, store = {*refs.values()}, Store(mirror.path)
        pins = {each for each in {*command.commits} - named if await mirror.holds(each)}
        pins |= {*filter(None, (found.target, found.base))} - named
        file = None
        if wanted := (named | pins) - {*command.has}:
            async with store.quarantine() as (_, scratch):
                await packs.pack(store, wanted, command.has, scratch / "repository")
                file = await self.link.put_file(scratch / "repository")
        shallow = ends.read_text() if (ends := mirror.path / "shallow").exists() else None
        return Refill(refs, file, shallow, tuple(pins), found.base, found.target)

    async def locate_repository(self, command: LocateRepository) -> str:
        return await self._mirror(command.repository).url()

    async def fetch_large_files(self, command: FetchLargeFiles) -> None:
        mirror = self._mirror(command.repository)
        _refuse_many(command.commits)
        await Store(mirror.path).require(*command.commits)
        await mirror.fetch_lfs(*command.commits)

    async def send_large_file(self, command: SendLargeFile) -> str | None:
        return await large_files.send(self.link, self._mirror(command.repository).path, command.id)

    async def send_copies(self, command: SendCopies) -> dict[str, bytes | None]:
        checkout = Checkout(command.repository, "", name=self._name(command.repository))
        if not self.directory.may_copy(self.link.name, command.repository):
            return {}
        sent: dict[str, bytes | None] = {}
        for path, source in self.repositories.copies(checkout).items():
            content = await asyncio.to_thread(copies.read, source)
            is_known = command.has.get(path) == hashlib.sha256(content).hexdigest()
            sent[path] = None if is_known else content
        return sent

    def _mirror(self, repository: str) -> Mirror:
        self._name(repository)
        return self.repositories.mirror(repository)

    def _name(self, repository: str) -> str:
        """The hub's own word for it, since the name picks its settings."""
        runner = self.link.name
        if (name := self.directory.repositories_of(runner).get(repository)) is None:
            raise Misplaced(f"No group on `{runner}` has the repository {repository[:80]!r}.")
        return name


def _refuse_many(commits: tuple[str, ...]) -> None:
    if len(commits) > MAX_FOUNDATIONS:
        raise TooLarge(f"At most {MAX_FOUNDATIONS} commits can be asked for by their ids.")
