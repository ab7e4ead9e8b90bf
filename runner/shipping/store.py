"""git on a mirror's objects, byte for byte, whatever the commits in it say about themselves."""

import mmap
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO

from crewline.runner.errors import NotFound, UserError
from crewline.runner.sandbox import Launch, run_to_end
from crewline.runner.workspaces.git import (
    TIME_LIMIT_MINUTES,
    GitError,
    environment,
    output,
    remove_tree,
)

EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
UNPUBLISHED = ("--not", "--exclude=refs/pinned/*", "--exclude=refs/crewline/*", "--all", "--")
"""After a commit, leaves what the remote has not got. A pinned commit may never have been there."""
AS_STORED = {"GIT_NO_REPLACE_OBJECTS": "1", "GIT_GRAFT_FILE": os.devnull}

_ID = re.compile(r"[0-9a-f]{40}")
# Newer gits read the attributes of a bare repository's HEAD, and all read the user's.
_NO_ATTRIBUTES = {"attr.tree": EMPTY_TREE, "core.attributesFile": os.devnull}

Bytes = bytes | mmap.mmap


@dataclass(frozen=True)
class Store:
    path: Path
    env: Mapping[str, str] = field(default_factory=dict, repr=False)

    async def __call__(self, *arguments: str, stdin: bytes = b"") -> bytes:
        result = await self.attempt(*arguments, stdin=stdin)
        if result.returncode:
            output(result)
        return result.stdout

    async def words(self, *arguments: str, stdin: bytes = b"") -> list[str]:
        return (await self(*arguments, stdin=stdin)).decode().split()

    async def attempt(
        self, *arguments: str, stdin: bytes = b""
    ) -> subprocess.CompletedProcess[bytes]:
        return await self._run('exec git "$@"', "git", arguments, stdin)

    async def into(self, file: str | Path, *arguments: str, stdin: bytes = b"") -> None:
        """For output of any size."""
        output(await self._run('exec git "$@" >"$0"', str(file), arguments, stdin))

    async def fed(self, file: Path, *arguments: str) -> None:
        """For input of any size."""
        output(await self._run('exec git "$@" <"$0"', str(file), arguments, b""))

    @asynccontextmanager
    async def mapped(self, *arguments: str, stdin: bytes = b"") -> AsyncIterator[Bytes]:
        """What git prints, without holding it in memory."""
        with tempfile.NamedTemporaryFile(dir=self.path.parent, prefix=".output-") as file:
            await self.into(file.name, *arguments, stdin=stdin)
            with mapped_file(file) as content:
                yield content

    @asynccontextmanager
    async def quarantine(self) -> AsyncIterator[tuple["Store", Path]]:
        """A view whose new objects go to a folder that is deleted afterwards, and that folder."""
        folder = Path(tempfile.mkdtemp(dir=self.path.parent, prefix=".quarantine-"))
        try:
            (folder / "pack").mkdir()
            (folder / "info").mkdir()
            (folder / "info/alternates").write_text(f"../{self.path.name}/objects\n")
            yield replace(self, env={**self.env, "GIT_OBJECT_DIRECTORY": str(folder)}), folder
        finally:
            await remove_tree(folder)

    async def resolve(self, *names: str) -> list[str | None]:
        """The commit that each id or full ref stands for, if there is one."""
        asked = lines(f"{' '.join(name.splitlines())}^{{commit}}" for name in names)
        found = await self("cat-file", "--batch-check=%(objectname)", stdin=asked)
        answers = found.decode(errors="replace").split("\n")[:-1]
        return [answer if _ID.fullmatch(answer) else None for answer in answers]

    async def require(self, *commits: str | None) -> None:
        """Call before an id from outside goes into git's arguments."""
        given = [commit for commit in commits if commit is not None]
        if bad := [commit for commit in given if not _ID.fullmatch(commit)]:
            raise UserError(f"{bad[0][:80]!r} is not a full commit id.")
        if not self.path.is_dir():
            raise NotFound("The repository has not been fetched yet.")
        for commit, found in zip(given, await self.resolve(*given), strict=True):
            if found != commit:
                raise NotFound(f"There is no commit {commit[:12]}. It may not be fetched yet.")

    async def merge_base(self, one: str | None, other: str | None) -> str | None:
        if one is None or other is None:
            return None
        result = await self.attempt("merge-base", one, other)
        return None if result.returncode == 1 else output(result)

    async def contains(self, commit: str, other: str) -> bool:
        return not await self("rev-list", "--max-count=1", other, f"^{commit}", "--")

    async def _run(
        self, script: str, name: str, arguments: tuple[str, ...], stdin: bytes
    ) -> subprocess.CompletedProcess[bytes]:
        env = {
            **environment(_NO_ATTRIBUTES),
            **AS_STORED,
            "GIT_LITERAL_PATHSPECS": "1",
            "PATH": os.environ.get("PATH", os.defpath),
            **self.env,
        }
        argv = ("/bin/sh", "-c", script, name, "-C", str(self.path), "--git-dir=.", *arguments)
        try:
            return await run_to_end(Launch(argv, env), stdin=stdin, timeout=TIME_LIMIT_MINUTES * 60)
        except TimeoutError:
            raise GitError(f"git took more than {TIME_LIMIT_MINUTES} minutes") from None


def lines(items: Iterable[str]) -> bytes:
    return "".join(f"{item}\n" for item in items).encode()


@contextmanager
def mapped_file(file: IO[bytes]) -> Iterator[Bytes]:
    if not os.fstat(file.fileno()).st_size:
        yield b""
        return
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        yield content


def clear_leftovers(mirrors: Path) -> None:
    """Delete what a killed service was working on. Only for a start."""
    for folder in mirrors.glob(".quarantine-*"):
        shutil.rmtree(folder, ignore_errors=True)
    for file in mirrors.glob(".output-*"):
        file.unlink(missing_ok=True)
