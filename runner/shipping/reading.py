"""Answers questions about the commits in a mirror."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

from crewline.runner.errors import TooLarge
from crewline.runner.shipping.commands import (
    FetchCommits,
    ListCommits,
    ListFiles,
    MakePatch,
    ReadDiff,
    ReadFile,
    TryMerge,
)
from crewline.runner.shipping.diffs import COMPARE, read_diff
from crewline.runner.shipping.paths import raw, shown, spelled
from crewline.runner.shipping.store import EMPTY_TREE, Store
from crewline.runner.shipping.values import Commit, Diff, Revisions
from crewline.runner.workspaces import Workspaces
from crewline.runner.workspaces.git import output

_LONGEST_PATH = 4096


@dataclass(frozen=True)
class MirrorCommands:
    workspaces: Workspaces

    async def fetch_commits(self, command: FetchCommits) -> Revisions:
        mirror = self.workspaces.mirror(command.checkout.repository)
        found = await mirror.update(command.checkout)
        merge_base = await Store(mirror.path).merge_base(found.base, found.target)
        return Revisions(found.base, found.target, merge_base)

    async def read_diff(self, command: ReadDiff) -> Diff:
        old, new = command.old, command.new
        store = await self._store(command.repository, old, new)
        return Diff(await read_diff(store, old, new, hunks=command.hunks, paths=command.paths))

    async def list_commits(self, command: ListCommits) -> tuple[Commit, ...]:
        store = await self._store(command.repository, command.old, command.new)
        return await list_commits(store, command.new, f"^{command.old or EMPTY_TREE}", "--")

    async def list_files(self, command: ListFiles) -> tuple[str, ...]:
        store = await self._store(command.repository, command.commit)
        folder = raw(command.folder).strip(b"/")
        if folder and not _is_path(folder):
            return ()
        options = ("-r",) if command.recursive else ()
        below = (os.fsdecode(folder + b"/"),) if folder else ()
        listing = await store("ls-tree", "-z", *options, command.commit, "--", *below)
        return tuple(spelled(name) for name, _ in _blobs(listing))

    async def read_file(self, command: ReadFile) -> bytes | None:
        store = await self._store(command.repository, command.commit)
        if not _is_path(name := raw(command.path)):
            return None
        listing = await store("ls-tree", "-z", "--long", command.commit, "--", os.fsdecode(name))
        for _, (blob, size) in _blobs(listing):
            if int(size) > command.limit:
                raise TooLarge(f"{shown(command.path)} is larger than {command.limit:,} bytes.")
            return await store("cat-file", "blob", blob.decode())
        return None

    async def try_merge(self, command: TryMerge) -> tuple[str, ...]:
        store = await self._store(command.repository, command.base, command.head)
        merge = ("merge-tree", "--write-tree", "--name-only", "--no-messages", "-z")
        async with store.quarantine() as (scratch, _):
            result = await scratch.attempt(*merge, command.base, command.head)
        if not result.stdout:
            output(result)
        return tuple(map(spelled, filter(None, result.stdout.split(b"\0")[1:])))

    async def make_patch(self, command: MakePatch) -> bytes:
        store = await self._store(command.repository, command.old, command.new)
        return await store(*COMPARE, "--binary", command.old or EMPTY_TREE, command.new, "--")

    async def _store(self, repository: str, *commits: str | None) -> Store:
        store = Store(self.workspaces.mirror(repository).path)
        await store.require(*commits)
        return store


async def list_commits(store: Store, *revisions: str) -> tuple[Commit, ...]:
    form = ("-z", "--reverse", "--topo-order", "--format=%H%n%an <%ae>%n%s%n%B")
    printed = (await store("log", *form, *revisions)).decode(errors="replace")
    records = (record.split("\n", 3) for record in printed.split("\0")[:-1])
    return tuple(Commit(id, subject, text.strip(), who) for id, who, subject, text in records)


def _is_path(name: bytes) -> bool:
    steps = name.split(b"/")
    return len(name) <= _LONGEST_PATH and 0 not in name and {b"", b".", b".."}.isdisjoint(steps)


def _blobs(listing: bytes) -> Iterator[tuple[bytes, list[bytes]]]:
    for entry in listing.split(b"\0")[:-1]:
        facts, _, name = entry.partition(b"\t")
        _, kind, *rest = facts.split()
        if kind == b"blob":
            yield name, rest
