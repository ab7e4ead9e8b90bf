"""The service's bare copy of a repository. It only ever gains objects."""

import asyncio
import re
from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from crewline.runner.errors import UserError
from crewline.runner.values import Checkout
from crewline.runner.workspaces.git import Git, GitError, drafted, locked

INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md")
MAX_INSTRUCTION_BYTES = 64 * 1024

_COMMIT = re.compile(r"[0-9a-f]{40}")
# The rules of git-check-ref-format(1).
_BAD_REF = re.compile(r"[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|/\.|\.lock(/|$)|[/.]$")


@dataclass(frozen=True)
class Commits:
    """Both are missing in a repository that has no commits yet."""

    base: str | None
    target: str | None
    refs: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The mirror's branches and tags, by full name."""


@dataclass(frozen=True)
class Extras:
    """What a commit's work tree needs besides the commit."""

    lfs: bool = False
    submodules: bool = False


class Origin(Protocol):
    """What fills a mirror: the repository's server, or on a joined machine the hub."""

    async def url(self) -> str:
        """The repository's own, which those of its submodules may be relative to."""

    async def fill(self, mirror: "Mirror", checkout: Checkout) -> Commits: ...

    async def catch_up(self, mirror: "Mirror", commits: Collection[str] = ()) -> None:
        """Learn what Crewline has pushed, and get those of `commits` that it has ever held."""

    async def fetch_lfs(self, mirror: "Mirror", commits: Collection[str]) -> None: ...


class Mirror:
    def __init__(self, path: Path, origin: Origin) -> None:
        self.path = path
        self._origin = origin
        self._turn = asyncio.Lock()
        self._network: dict[str, str] | None = None
        self._surveyed: tuple[object, tuple[str, Extras]] | None = None

    @asynccontextmanager
    async def held(self) -> AsyncIterator[Git]:
        """Whoever changes a ref holds the mirror meanwhile. It is made if it is missing."""
        async with self._turn, locked(self.path) as lock:
            if not self.path.exists():
                async with drafted(self.path) as draft:
                    await Git(draft, lock)("init", "--bare", "--template=", "-b", "unborn")
            # With the lock held, these can only be left by a git that was killed.
            for stale in (*self.path.glob("*.lock"), *self.path.glob("refs/**/*.lock")):
                stale.unlink()
            yield Git(self.path, lock)

    async def network(self) -> dict[str, str]:
        if self._network is None:
            self._network = await Git(self.path).network_settings()
        return self._network

    async def update(self, checkout: Checkout) -> Commits:
        """Fetch all that `checkout` needs, and say which commits it stands for."""
        _validate(checkout)
        try:
            return await self._origin.fill(self, checkout)
        except GitError as error:
            raise UserError(f"The repository could not be fetched: {error}") from None

    async def catch_up(self, *commits: str) -> None:
        """Call before asking what has been pushed, or for commits that another machine had."""
        await self._origin.catch_up(self, commits)

    async def keep(self, group: str, commit: str) -> None:
        """It counts as saved from now on, though it was never pushed."""
        async with self.held() as git:
            await git("update-ref", "--", f"refs/crewline/kept/{group}", commit)

    async def url(self) -> str:
        return await self._origin.url()

    async def refs(self) -> dict[str, str]:
        form = "--format=%(refname) %(objectname)"
        listing = await Git(self.path)("for-each-ref", form, "refs/heads", "refs/tags")
        return dict(re.findall(r"^([^ ]+) (\w+)$", listing, re.MULTILINE))

    async def holds(self, commit: str) -> bool:
        """With all its files and history, which a fetch that was cut short may have left out."""
        if not (_COMMIT.fullmatch(commit) and self.path.exists()):
            return False
        walk = ("rev-list", "--quiet", "--objects", f"{commit}^{{commit}}", "--not", "--all", "--")
        try:
            await Git(self.path)(*walk)
        except GitError:
            return False
        return True

    async def survey(self, commits: Commits) -> tuple[str, Extras]:
        """The base's instructions and the target's extras. Most work starts where the last did."""
        key = (commits.base, commits.target)
        if self._surveyed is None or self._surveyed[0] != key:
            instructions = await self.instructions(commits.base) if commits.base else ""
            self._surveyed = key, (instructions, await self.extras(commits.target))
        return self._surveyed[1]

    async def extras(self, commit: str | None) -> Extras:
        if commit is None:
            return Extras()
        marks = ("-F", "-e", "filter=lfs", "-e", "[submodule")
        paths = (":(glob)**/.gitattributes", ".gitmodules")
        listing = await Git(self.path).search("grep", "-lz", *marks, commit, "--", *paths)
        return Extras(".gitattributes\0" in listing, f"{commit}:.gitmodules\0" in listing)

    async def fetch_lfs(self, *commits: str) -> None:
        await self._origin.fetch_lfs(self, dict.fromkeys(commits))

    async def instructions(self, commit: str) -> str:
        """The instruction files at `commit`. One that links to or equals the other counts once."""
        git = Git(self.path)
        listing = await git(
            "cat-file",
            "--follow-symlinks",
            "--batch-check=%(objecttype) %(objectname) %(objectsize) %(rest)",
            stdin="".join(f"{commit}:{name} {name}\n" for name in INSTRUCTION_FILES),
        )
        sections: dict[str, str] = {}
        for blob, size, name in re.findall(r"^blob (\w+) (\d+) (\S+)$", listing, re.MULTILINE):
            if blob in sections:
                continue
            if int(size) > MAX_INSTRUCTION_BYTES:
                text = (
                    f"This file is larger than {MAX_INSTRUCTION_BYTES // 1024} KiB."
                    f" Read it with `git show {blob}`."
                )
            else:
                text = await git("cat-file", "blob", blob)
            text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\0", "").strip()
            sections[blob] = f"# {name}\n\n{text}" if text else ""
        return "\n\n".join(filter(None, sections.values()))


def _validate(checkout: Checkout) -> None:
    if _BAD_REF.search(f"refs/heads/{checkout.base}"):
        raise UserError(f"{checkout.base!r} is not a valid branch name.")
    if checkout.ref and (not checkout.ref.startswith("refs/") or _BAD_REF.search(checkout.ref)):
        raise UserError(f"{checkout.ref!r} is not a full ref, such as refs/heads/main.")
    if checkout.commit and not _COMMIT.fullmatch(checkout.commit):
        raise UserError(f"{checkout.commit!r} is not a full commit id.")
