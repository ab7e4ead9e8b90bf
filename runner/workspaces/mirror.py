"""The service's bare copy of a repository. It only ever gains objects."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path

from crewline.runner.errors import UserError
from crewline.runner.values import Checkout, Remote
from crewline.runner.workspaces.git import Git, GitError, drafted, locked

INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md")
MAX_INSTRUCTION_BYTES = 64 * 1024

_BRANCHES_AND_TAGS = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
_COMMIT = re.compile(r"[0-9a-f]{40}")
# The rules of git-check-ref-format(1).
_BAD_REF = re.compile(r"[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|/\.|\.lock(/|$)|[/.]$")


@dataclass(frozen=True)
class Commits:
    """Both are missing in a repository that has no commits yet."""

    base: str | None
    target: str | None


class Mirror:
    def __init__(self, path: Path, remote: Callable[[], Awaitable[Remote]]) -> None:
        self.path = path
        self._remote = remote
        self._turn = asyncio.Lock()
        self._network: dict[str, str] | None = None

    async def update(self, checkout: Checkout) -> Commits:
        """Fetch all that `checkout` needs, and say which commits it stands for."""
        _validate(checkout)
        async with self._turn, locked(self.path) as lock:
            if not self.path.exists():
                async with drafted(self.path) as draft:
                    await Git(draft, lock)("init", "--bare", "--template=", "-b", "unborn")
            # With the lock held, these can only be left by a git that was killed.
            for stale in (*self.path.glob("*.lock"), *self.path.glob("refs/**/*.lock")):
                stale.unlink()
            git = Git(self.path, lock)
            if self._network is None:
                self._network = await git.network_settings()
            try:
                return await self._fetch(git, checkout, self._network)
            except GitError as error:
                raise UserError(f"The repository could not be fetched: {error}") from None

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

    async def _fetch(self, git: Git, checkout: Checkout, network: dict[str, str]) -> Commits:
        remote = await self._remote()
        base_ref = f"refs/heads/{checkout.base}"
        ref = checkout.ref or base_ref
        extra = [] if ref.startswith(("refs/heads/", "refs/tags/")) else [f"+{ref}:{ref}"]
        await git.fetch(remote, *_BRANCHES_AND_TAGS, *extra, network=network)
        found = await git(
            "cat-file",
            "--batch-check=%(objectname)",
            stdin=f"{base_ref}^{{commit}}\n{ref}^{{commit}}\n",
        )
        base, tip = (line if _COMMIT.fullmatch(line) else None for line in found.split("\n"))
        if base is None and await git("for-each-ref", "--count=1", "refs/heads"):
            raise UserError(f"The repository has no branch `{checkout.base}`.")
        if (commit := checkout.commit) and commit != tip:
            try:
                await git.fetch(remote, f"+{commit}:refs/pinned/{commit}", network=network)
            except GitError as error:
                raise UserError(
                    f"Commit {commit[:12]} could not be fetched. A force push may have replaced"
                    f" it: ask again for the current one. ({error})"
                ) from None
            return Commits(base, commit)
        if tip is None and checkout.ref:
            raise UserError(f"The repository has no `{checkout.ref}`.")
        return Commits(base, tip)


def _validate(checkout: Checkout) -> None:
    if _BAD_REF.search(f"refs/heads/{checkout.base}"):
        raise UserError(f"{checkout.base!r} is not a valid branch name.")
    if checkout.ref and (not checkout.ref.startswith("refs/") or _BAD_REF.search(checkout.ref)):
        raise UserError(f"{checkout.ref!r} is not a full ref, such as refs/heads/main.")
    if checkout.commit and not _COMMIT.fullmatch(checkout.commit):
        raise UserError(f"{checkout.commit!r} is not a full commit id.")
