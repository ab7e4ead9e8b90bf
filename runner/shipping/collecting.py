"""Brings a workspace's commits into the mirror.

Every workspace of the repository can read the mirror, an outsider's too. So the commits wait in
quarantine until they are known to be whole and to hold no secret.
"""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from crewline.runner.shipping import large_files
from crewline.runner.shipping.diffs import read_diff
from crewline.runner.shipping.paths import shown
from crewline.runner.shipping.reading import list_commits
from crewline.runner.shipping.secrets import Copy
from crewline.runner.shipping.store import EMPTY_TREE, Store, lines
from crewline.runner.shipping.values import Collected, FileChange, PushRefused, Refusal
from crewline.runner.shipping.vetting import Outgoing
from crewline.runner.values import Checkout
from crewline.runner.workspaces.git import GitError


class Work(Protocol):
    """A workspace, on this machine or another. Nothing that it hands over is taken on trust."""

    async def state(self) -> tuple[str | None, tuple[str, ...]]: ...

    async def bundle(self, file: Path, known: bytes) -> None: ...

    async def is_only_here(self, submodule: str, commit: str) -> bool: ...

    async def large_file(self, id: str, path: str, file: Path) -> bool: ...


@dataclass(frozen=True)
class Collector:
    source: Work
    store: Store
    needles: Mapping[bytes, str]
    copies: Sequence[Copy]

    async def admit(self, checkout: Checkout) -> tuple[str | None, tuple[str, ...]]:
        """The source's state, once its commits have been vetted and are in the mirror."""
        head, uncommitted = await self.source.state()
        start, known = await self.store.resolve(_start(checkout), head or "")
        if head and not known:
            await self._bring_in(head, start)
        return head, uncommitted

    async def collect(self, checkout: Checkout) -> Collected:
        store = self.store
        head, uncommitted = await self.admit(checkout)
        tip, start = await store.resolve(f"refs/heads/{checkout.base}", _start(checkout))
        base = await store.merge_base(tip, head)
        if head is None or head == base or (start and await store.contains(start, head)):
            return Collected(None, base, uncommitted=uncommitted)
        if tip and not base:
            onto = shown(f"origin/{checkout.base}")
            why = f"The commits share no history with the repository. Rebase them onto {onto}."
            raise PushRefused(Refusal.CONTENT, why)
        commits = await list_commits(store, head, f"^{tip or EMPTY_TREE}", "--")
        files = await read_diff(store, base, head, hunks=False)
        changes = tuple(FileChange(file.path, file.added, file.removed) for file in files)
        return Collected(head, base, commits, changes, uncommitted)

    async def _bring_in(self, head: str, start: str | None) -> None:
        known = await self.store("for-each-ref", "--format=^%(objectname)")
        known += lines([f"^{start}"] if start else [])
        async with self.store.quarantine() as (held, folder):
            await self.source.bundle(folder / "bundle", known)
            try:
                await held("bundle", "unbundle", str(folder / "bundle"))
                # Packed anew, which leaves behind whatever else the bundle held.
                wanted = lines([head]) + known
                await held.into(folder / "new", "pack-objects", "--revs", "--stdout", stdin=wanted)
                outgoing = Outgoing(held, head, self.needles, self.copies)
                await self._vet_submodules(await outgoing.vet_paths())
                await self._bring_large_files(outgoing, await outgoing.vet_content(), folder)
                await self.store.fed(folder / "new", "index-pack", "--stdin", "--strict")
            except GitError as error:
                why = f"The commits are malformed or incomplete: {error}"
                raise PushRefused(Refusal.CONTENT, why) from None

    async def _vet_submodules(self, submodules: Mapping[str, str]) -> None:
        for path, commit in submodules.items():
            if await self.source.is_only_here(path, commit):
                raise PushRefused(
                    Refusal.CONTENT,
                    f"The submodule {shown(path)} points at {commit[:12]}, which exists only in the"
                    " workspace. Crewline pushes no submodule: point it at a published commit.",
                )

    async def _bring_large_files(
        self, outgoing: Outgoing, paths: Mapping[str, str], folder: Path
    ) -> None:
        for id, path in paths.items():
            if not await self.source.large_file(id, path, file := folder / id):
                continue
            if not await asyncio.to_thread(large_files.is_whole, file):
                why = f"What Git LFS has stored for {shown(path)} is damaged. Add the file again."
                raise PushRefused(Refusal.CONTENT, why)
            await outgoing.vet_large_file(file, path)
            large_files.keep(file, self.store.path)


def _start(checkout: Checkout) -> str:
    return checkout.commit or checkout.ref or f"refs/heads/{checkout.base}"
