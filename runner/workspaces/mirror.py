"""The service's bare copy of a repository. It only ever gains objects."""

import asyncio
import logging
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from crewline.runner.errors import UserError
from crewline.runner.values import Checkout, Remote
from crewline.runner.workspaces.git import Git, GitError, drafted, locked
from crewline.runner.workspaces.outages import patiently

log = logging.getLogger(__name__)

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
    refs: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The mirror's branches and tags, by full name."""


@dataclass(frozen=True)
class Extras:
    """What a commit's work tree needs besides the commit."""

    lfs: bool = False
    submodules: bool = False


class Mirror:
    def __init__(
        self,
        path: Path,
        remote: Callable[[], Awaitable[Remote]],
        local_clone: Callable[[Checkout], Path | None],
    ) -> None:
        self.path = path
        self.remote = remote
        self._local_clone = local_clone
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
        async with self.held() as git:
            try:
                if (clone := self._local_clone(checkout)) and not await _has_branches(git):
                    await _start_from(git, clone, checkout.name)
                return await self._fetch(git, checkout, await self.network())
            except GitError as error:
                raise UserError(f"The repository could not be fetched: {error}") from None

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
        remote, network = await self.remote(), await self.network()
        git, wanted = Git(self.path), dict.fromkeys(commits)
        await patiently(lambda: git.fetch_lfs(remote, *wanted, network=network))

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
        async def fetch(*refspecs: str) -> None:
            await git.fetch(await self.remote(), *refspecs, network=network)

        base_ref = f"refs/heads/{checkout.base}"
        ref = checkout.ref or base_ref
        extra = [] if ref.startswith(("refs/heads/", "refs/tags/")) else [f"+{ref}:{ref}"]
        await patiently(lambda: fetch(*_BRANCHES_AND_TAGS, *extra))
        refs = await self.refs()
        base, tip = refs.get(base_ref), refs.get(ref)
        if not ref.startswith("refs/heads/"):
            tip = await git.search("rev-parse", "-q", "--verify", f"{ref}^{{commit}}") or None
        if base is None and any(name.startswith("refs/heads/") for name in refs):
            raise UserError(f"The repository has no branch `{checkout.base}`.")
        if (commit := checkout.commit) and commit != tip:
            try:
                if not await self.holds(commit):
                    await patiently(lambda: fetch(f"+{commit}:refs/pinned/{commit}"))
            except GitError as error:
                raise UserError(
                    f"Commit {commit[:12]} could not be fetched. A force push may have replaced"
                    f" it: ask again for the current one. ({error})"
                ) from None
            return Commits(base, commit, refs)
        if tip is None and checkout.ref:
            raise UserError(f"The repository has no `{checkout.ref}`.")
        return Commits(base, tip, refs)


async def _has_branches(git: Git) -> bool:
    return bool(await git("for-each-ref", "--count=1", "refs/heads"))


async def _start_from(git: Git, clone: Path, name: str) -> None:
    """Take what the clone has fetched from this repository, and never its owner's own work."""
    if not clone.is_dir():
        raise UserError(f"The `local_clone` of `{name}` is missing: {clone}")
    try:
        urls = await Git(clone).search("config", "--get-regexp", r"^remote\..*\.url$")
        ours = rf"^remote\.(\S+)\.url .*[/:]{re.escape(name)}(?:\.git)?/?$"
        if found := re.search(ours, urls, re.MULTILINE | re.IGNORECASE):
            refspec = f"+refs/remotes/{found[1]}/*:refs/heads/*"
            await git("fetch", "-q", "--no-tags", "--no-write-fetch-head", str(clone), refspec)
        else:
            log.warning("%s has no remote for %s, so all of it is downloaded", clone, name)
    except GitError as error:
        log.warning("All of %s is downloaded, as %s could not be read: %s", name, clone, error)


def _validate(checkout: Checkout) -> None:
    if _BAD_REF.search(f"refs/heads/{checkout.base}"):
        raise UserError(f"{checkout.base!r} is not a valid branch name.")
    if checkout.ref and (not checkout.ref.startswith("refs/") or _BAD_REF.search(checkout.ref)):
        raise UserError(f"{checkout.ref!r} is not a full ref, such as refs/heads/main.")
    if checkout.commit and not _COMMIT.fullmatch(checkout.commit):
        raise UserError(f"{checkout.commit!r} is not a full commit id.")
