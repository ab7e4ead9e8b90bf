"""Fills a mirror from the repository's own server, or from a folder."""

import logging
import re
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass
from pathlib import Path

from crewline.runner.errors import UserError
from crewline.runner.values import Checkout, Remote
from crewline.runner.workspaces.git import Git, GitError
from crewline.runner.workspaces.mirror import Commits, Mirror
from crewline.runner.workspaces.outages import patiently

log = logging.getLogger(__name__)

_BRANCHES_AND_TAGS = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")


@dataclass(frozen=True)
class RemoteOrigin:
    remote: Callable[[], Awaitable[Remote]]
    local_clone: Callable[[Checkout], Path | None]

    async def url(self) -> str:
        return (await self.remote()).url

    async def fill(self, mirror: Mirror, checkout: Checkout) -> Commits:
        async with mirror.held() as git:
            if (clone := self.local_clone(checkout)) and not await _has_branches(git):
                await _start_from(git, clone, checkout.name)
            return await self._fetch(mirror, git, checkout)

    async def catch_up(self, mirror: Mirror, commits: Collection[str] = ()) -> None:
        """Pushes leave from this very mirror, so it has missed nothing."""

    async def fetch_lfs(self, mirror: Mirror, commits: Collection[str]) -> None:
        remote, network = await self.remote(), await mirror.network()
        await patiently(lambda: Git(mirror.path).fetch_lfs(remote, *commits, network=network))

    async def _fetch(self, mirror: Mirror, git: Git, checkout: Checkout) -> Commits:
        async def fetch(*refspecs: str) -> None:
            await git.fetch(await self.remote(), *refspecs, network=await mirror.network())

        base_ref = f"refs/heads/{checkout.base}"
        ref = checkout.ref or base_ref
        extra = [] if ref.startswith(("refs/heads/", "refs/tags/")) else [f"+{ref}:{ref}"]
        await patiently(lambda: fetch(*_BRANCHES_AND_TAGS, *extra))
        refs = await mirror.refs()
        base, tip = refs.get(base_ref), refs.get(ref)
        if not ref.startswith("refs/heads/"):
            tip = await git.search("rev-parse", "-q", "--verify", f"{ref}^{{commit}}") or None
        if base is None and any(name.startswith("refs/heads/") for name in refs):
            raise UserError(f"The repository has no branch `{checkout.base}`.")
        if (commit := checkout.commit) and commit != tip:
            try:
                if not await mirror.holds(commit):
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
