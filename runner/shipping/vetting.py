"""Checks the commits that a remote has not got: all of them, as a push sends all of them."""

import asyncio
import re
from bisect import bisect_right
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from crewline.runner.shipping import messages
from crewline.runner.shipping.paths import shown, spelled
from crewline.runner.shipping.reading import list_commits
from crewline.runner.shipping.secrets import Copy
from crewline.runner.shipping.store import UNPUBLISHED, Bytes, Store, lines, mapped_file
from crewline.runner.shipping.values import PushRefused, Refusal

MAX_FILE_MIB = 100
MAX_TOTAL_MIB = 1024

_REWRITE = "Rewrite the commits so that none has it: a later one that removes it is not enough."
_POINTER = re.compile(rb"version https://git-lfs\S+\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\n")
_WRITTEN = re.compile(rb":+(?:\d{6} )*(\d{6}) (?:\w{40} )*(\w{40}) \w+\0([^\0]+)\0")


@dataclass(frozen=True)
class _Object:
    id: str
    kind: str
    size: int
    path: str

    def __str__(self) -> str:
        if self.kind == "commit":
            return f"The message or author of commit {self.id[:12]}"
        return shown(self.path) if self.kind == "blob" else "A file's name"


@dataclass(frozen=True)
class Outgoing:
    store: Store
    commit: str
    needles: Mapping[bytes, str]
    copies: Sequence[Copy] = ()
    tip: str | None = None
    """A commit that the remote has, and that no ref of the mirror may name."""

    @property
    def _range(self) -> tuple[str, ...]:
        return (self.commit, *([f"^{self.tip}"] if self.tip else []), *UNPUBLISHED)

    async def vet_messages(
        self, closes: Collection[str], private: Collection[str], credential: str
    ) -> None:
        for commit in await list_commits(self.store, *self._range):
            subject = f"The message of commit {commit.id[:12]}"
            if credential and re.search(credential, commit.message):
                raise PushRefused(Refusal.SECRET, f"{subject} holds a credential. Reword it.")
            if why := messages.objection(commit.message, closes, private):
                raise PushRefused(Refusal.MESSAGE, f"{subject} {why}. Reword it.")

    async def vet_content(self) -> dict[str, str]:
        """Returns the path of each large file that the commits point to, by its id."""
        objects = await self._objects()
        for each in objects:
            if each.size > MAX_FILE_MIB << 20:
                why = f"{each} is larger than {MAX_FILE_MIB} MiB. {_REWRITE}"
                raise PushRefused(Refusal.CONTENT, why)
        if sum(each.size for each in objects) > MAX_TOTAL_MIB << 20:
            why = f"The commits hold more than {MAX_TOTAL_MIB} MiB of new files. Commit less."
            raise PushRefused(Refusal.CONTENT, why)

        # git prints each object after one empty line, and ends it with a line feed.
        starts = list(accumulate((each.size + 2 for each in objects), initial=1))
        ids = lines(each.id for each in objects)
        async with self.store.mapped("cat-file", "--batch=", stdin=ids) as content:
            if leak := await self._leak(content):
                raise _refusal(objects[bisect_right(starts, leak[0]) - 1], leak[1])
            large = {
                pointer[1].decode(): each.path
                for each, start in zip(objects, starts, strict=False)
                if (pointer := _POINTER.match(content, start, start + each.size))
            }
        paths = {each.id: each.path for each in objects if each.size} | large
        for copy in self.copies:
            if path := next(filter(None, map(paths.get, copy.ids)), None):
                raise _refusal(shown(path), f"the copied file `{copy.path}`")
        return large

    async def vet_paths(self) -> dict[str, str]:
        """Returns the commit that each submodule is newly pointed at, by its path."""
        commits = await self.store("rev-list", "--reverse", "--topo-order", *self._range)
        # With -c, a merge lists only what none of its parents has.
        options = ("-r", "-c", "-z", "--root", "--no-commit-id", "--ignore-submodules=none")
        changes = await self.store("diff-tree", "--stdin", *options, stdin=commits)
        copied = {copy.path for copy in self.copies}
        submodules: dict[str, str] = {}
        for mode, id, name in _WRITTEN.findall(changes):
            if (path := spelled(name)) in copied and int(mode):
                why = f"{shown(path)} was copied into the workspace, and must stay there."
                raise PushRefused(Refusal.SECRET, f"{why} {_REWRITE}")
            submodules.pop(path, None)
            if mode == b"160000":
                submodules[path] = id.decode()
        return submodules

    async def vet_large_file(self, file: Path, path: str) -> None:
        with file.open("rb") as opened, mapped_file(opened) as content:
            if leak := await self._leak(content):
                raise _refusal(shown(path), leak[1])

    async def _objects(self) -> list[_Object]:
        listing = await self.store("rev-list", "--objects", *self._range)
        # A name may end in a carriage return or hold spaces, so it is kept from cat-file.
        names = dict(line.partition(b" ")[::2] for line in listing.split(b"\n")[:-1])
        facts = await self.store.words("cat-file", "--batch-check", stdin=b"\n".join(names))
        return [
            _Object(id, kind, int(size), spelled(names[id.encode()]))
            for id, kind, size in zip(facts[::3], facts[1::3], facts[2::3], strict=True)
        ]

    async def _leak(self, content: Bytes) -> tuple[int, str] | None:
        def search() -> list[tuple[int, bytes]]:
            return [(at, needle) for needle in self.needles if (at := content.find(needle)) >= 0]

        for at, needle in await asyncio.to_thread(search):
            if not await self._is_published(needle):
                return at, self.needles[needle]
        return None

    async def _is_published(self, needle: bytes) -> bool:
        """As a value is that `.env` shares with `.env.example`."""
        listed = await self.store.words("rev-list", "--boundary", *self._range)
        parents = [each[1:] for each in listed if each.startswith("-")]
        search = ("grep", "--quiet", "--fixed-strings", "-f", "-", *parents, "--")
        return bool(parents) and (await self.store.attempt(*search, stdin=needle)).returncode == 0


def _refusal(where: object, what: str) -> PushRefused:
    return PushRefused(Refusal.SECRET, f"{where} holds {what}. {_REWRITE}")
