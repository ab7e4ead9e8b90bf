"""What a work tree gets besides its commit, and what an outsider's code does not."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from crewline.runner.network.visitors import Visitor
from crewline.runner.places import Places
from crewline.runner.values import Checkout
from crewline.runner.workspaces import record as records
from crewline.runner.workspaces.clone import Clone
from crewline.runner.workspaces.copies import copy_in
from crewline.runner.workspaces.lfs import bring_lfs_files
from crewline.runner.workspaces.mirror import Commits, Extras
from crewline.runner.workspaces.record import Record
from crewline.runner.workspaces.repositories import Repositories
from crewline.runner.workspaces.scripts import Scripts
from crewline.runner.workspaces.submodules import bring_submodules


def own_cache(workspace: Path) -> Path:
    return workspace.with_name(f".{workspace.name}.cache")


@dataclass(frozen=True)
class Outfit:
    places: Places
    repositories: Repositories
    checkout: Checkout
    clone: Clone
    record: Record
    group: str | None
    """In whose name a person is asked about hosts."""

    async def complete(self, commits: Commits, extras: Extras) -> list[str]:
        """All but the set-up command. Safe to repeat. Returns a sentence for each thing missing."""
        notes = [*await self._contents(commits, extras), await self._privileges()]
        self.save()
        return list(filter(None, notes))

    def scripts(self, read: tuple[Path, ...], what: Literal["set-up", "check"]) -> Scripts:
        cache = Path(self.record.cache) if self.record.cache else None
        gate = self.repositories.guard.gate(replace(self._visitor, what=what))
        return Scripts(self.clone.path, read, cache, self.clone.sandbox, self.places.runtime, gate)

    def save(self) -> None:
        records.save(self.clone.path, self.record)

    @property
    def _visitor(self) -> Visitor:
        trusted = not self.record.untrusted
        return Visitor("set-up", self.group, checkout=self.checkout, trusted=trusted)

    async def _contents(self, commits: Commits, extras: Extras) -> list[str]:
        clone, record, notes = self.clone, self.record, []
        mirror = self.repositories.mirror(self.checkout.repository)
        if extras.lfs:
            wanted = filter(None, (commits.target, commits.base))
            notes.append(await bring_lfs_files(clone, mirror, *wanted))
        # Updating them under an agent's own work could drop its commits in one.
        if (
            extras.submodules
            and not record.has_submodules
            and (record.export or await clone.commit("HEAD") == commits.target)
        ):
            url, guard = await mirror.url(), self.repositories.guard
            notes.append(
                await bring_submodules(clone, url, self.places.runtime, guard, self._visitor)
            )
            record.has_submodules = True
        return notes

    async def _privileges(self) -> str:
        record, settings = self.record, self.repositories.settings(self.checkout)
        entitled = not record.untrusted and record.export is None
        files = await self.repositories.fresh_copies(self.checkout) if entitled else {}
        record.cache = None
        if settings.setup or settings.check:
            cache = own_cache(self.clone.path)
            if entitled and settings.cache:
                cache, record.privileged = self.repositories.cache(self.checkout), True
            cache.mkdir(mode=0o700, parents=True, exist_ok=True)
            record.cache = str(cache)
        if files:
            record.privileged = True
            self.save()  # before the first secret is in place
            return await copy_in(self.clone, files, record.copied)
        if settings.copy_files and record.untrusted:
            return "Files such as `.env` are not copied in beside an outsider's code."
        return ""
