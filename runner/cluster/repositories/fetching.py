"""The runner's side: mirrors and `copy` files come from the hub, and wait while it is away."""

import hashlib
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from crewline.runner.cluster.link import Link
from crewline.runner.cluster.repositories import large_files, packs
from crewline.runner.cluster.repositories.messages import (
    FetchLargeFiles,
    FillMirror,
    LocateRepository,
    Refill,
    SendCopies,
)
from crewline.runner.cluster.waiting import once_present
from crewline.runner.errors import Unreachable, UserError
from crewline.runner.files import replace_file
from crewline.runner.places import Places
from crewline.runner.repository_paths import inside
from crewline.runner.shipping.large_files import keep, place
from crewline.runner.shipping.store import Store
from crewline.runner.values import Checkout
from crewline.runner.workspaces.git import Git
from crewline.runner.workspaces.mirror import Commits, Mirror
from crewline.runner.workspaces.repositories import folder_name

MAX_PACK_GIB = 32


@dataclass(frozen=True)
class HubOrigin:
    link: Link
    repository: str

    async def url(self) -> str:
        asking = LocateRepository(self.repository)
        return await once_present(self.link, lambda: self.link.call(asking))

    async def fill(self, mirror: Mirror, checkout: Checkout) -> Commits:
        refill = await once_present(self.link, lambda: self._refill(mirror, checkout, ()))
        return Commits(refill.base, refill.target, await mirror.refs())

    async def catch_up(self, mirror: Mirror, commits: Collection[str] = ()) -> None:
        await once_present(self.link, lambda: self._refill(mirror, None, tuple(commits)))

    async def fetch_lfs(self, mirror: Mirror, commits: Collection[str]) -> None:
        await once_present(self.link, lambda: self._fetch_lfs(mirror.path, tuple(commits)))

    async def _refill(
        self, mirror: Mirror, checkout: Checkout | None, commits: tuple[str, ...]
    ) -> Refill:
        async with mirror.held() as git:
            own, store = await packs.list_refs(mirror.path), Store(mirror.path)
            asking = FillMirror(self.repository, tuple({*own.values()}), checkout, commits)
            refill = await self.link.call(asking)
            if refill.shallow:
                replace_file(mirror.path / "shallow", refill.shallow)
            if refill.file:
                async with store.quarantine() as (_, scratch):
                    await self.link.take_file(refill.file, scratch / "new", MAX_PACK_GIB << 30)
                    await packs.unpack(store, scratch / "new")
            pins = {f"refs/pinned/{commit}": commit for commit in refill.pins}
            await packs.follow(git, own, refill.refs | pins)
        return refill

    async def _fetch_lfs(self, mirror: Path, commits: tuple[str, ...]) -> None:
        listings = [await Git(mirror)("lfs", "ls-files", "--long", each) for each in commits]
        ids = set(re.findall(r"^[0-9a-f]{64}", "\n".join(listings), re.MULTILINE))
        if not (lacking := [id for id in ids if not (mirror / place(id)).exists()]):
            return
        try:
            await self.link.call(FetchLargeFiles(self.repository, commits))
        except Unreachable:
            raise
        except UserError:  # One file that the server has lost keeps no other away.
            await self._take_large_files(mirror, lacking)
            raise
        await self._take_large_files(mirror, lacking)

    async def _take_large_files(self, mirror: Path, ids: Collection[str]) -> None:
        async with Store(mirror).quarantine() as (_, scratch):
            for id in ids:
                if await large_files.take(self.link, self.repository, id, scratch / id):
                    keep(scratch / id, mirror)


class HubSupplier:
    """The `copy` files are kept on disk, so that their secrets are known after a restart too."""

    def __init__(self, link: Link, places: Places) -> None:
        self._link = link
        self._root = places.state / "copies"
        self._known = {folder.name: _files_below(folder) for folder in self._root.glob("*")}

    def origin(self, repository: str) -> HubOrigin:
        return HubOrigin(self._link, repository)

    def copies(self, repository: str) -> dict[str, Path]:
        return self._known.get(repository, {})

    def all_copies(self) -> Iterator[Path]:
        return (file for files in list(self._known.values()) for file in files.values())

    async def fetch_copies(self, repository: str) -> None:
        folder, before = self._root / folder_name(repository), self.copies(repository)
        has = {path: hashlib.sha256(file.read_bytes()).hexdigest() for path, file in before.items()}
        sent = await once_present(self._link, lambda: self._link.call(SendCopies(repository, has)))
        files = {inside(path): folder / inside(path) for path in sent}
        for path in before.keys() - files.keys():
            before[path].unlink(missing_ok=True)
        for path, content in sent.items():
            if content is not None:
                files[path].parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                replace_file(files[path], content)
        self._known[repository] = files


def _files_below(folder: Path) -> dict[str, Path]:
    return {str(file.relative_to(folder)): file for file in folder.rglob("*") if file.is_file()}
