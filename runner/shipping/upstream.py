"""One branch of a remote repository: looking at it, and pushing to it."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from crewline.runner.errors import UserError
from crewline.runner.shipping import large_files
from crewline.runner.shipping.paths import shown
from crewline.runner.shipping.refusals import refusal
from crewline.runner.shipping.store import Store
from crewline.runner.shipping.values import PushRefused, Refusal
from crewline.runner.values import Remote
from crewline.runner.workspaces.git import lfs_url, online_environment
from crewline.runner.workspaces.outages import once_admitted

_IDS_AT_ONCE = 500


@dataclass(frozen=True)
class Upstream:
    store: Store
    remote: Remote
    branch: str
    network: Mapping[str, str]

    @property
    def _ref(self) -> str:
        return f"refs/heads/{self.branch}"

    async def tip(self) -> str | None:
        """Fetched into the mirror. The remote says which branch is its default one right now."""
        listing = await self._git("ls-remote", "--symref", "--", self.remote.url, "HEAD", self._ref)
        pairs = [tuple(line.split("\t")) for line in listing.split("\n") if line]
        if (f"ref: {self._ref}", "HEAD") in pairs:
            why = f"{shown(self.branch)} is the default branch, and Crewline never pushes to one."
            raise PushRefused(Refusal.PROTECTED, why)
        tips = {name: id for id, name in pairs if not id.startswith("ref: ")}
        if "HEAD" not in tips:
            raise PushRefused(
                Refusal.EMPTY,
                f"The repository has no commits, so {shown(self.branch)} would become its default"
                " branch. Add a first commit, such as a README, and ask again. The work is kept.",
            )
        tip = tips.get(self._ref)
        if tip and await self.store.resolve(tip) != [tip]:
            options = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
            await self._git("fetch", *options, "--", self.remote.url, tip)
        return tip

    async def push(self, commit: str, tip: str | None) -> None:
        """Only if the branch is still at `tip`."""
        lease = f"--force-with-lease={self._ref}:{tip or ''}"
        options = ("--porcelain", "--no-verify", "--recurse-submodules=no", lease)
        await self._git("push", *options, "--", self.remote.url, f"{commit}:{self._ref}")

    async def upload(self, large: Collection[str]) -> None:
        """To the repository's own LFS server, whatever an `.lfsconfig` says."""
        server = lfs_url(self.remote)
        settings = {**self.network, "remote.origin.url": self.remote.url, "lfs.url": server}
        # The answer names other addresses to upload to, with credentials of their own.
        env = online_environment(self.remote, f"{server}/objects/batch", settings)
        ids = [id for id in large if (self.store.path / large_files.place(id)).is_file()]
        for first in range(0, len(ids), _IDS_AT_ONCE):
            some = ids[first : first + _IDS_AT_ONCE]
            await self._git("lfs", "push", "--object-id", "origin", *some, env=env)

    async def _git(self, *arguments: str, env: Mapping[str, str] | None = None) -> str:
        env = env or online_environment(self.remote, self.remote.url, self.network)
        return await once_admitted(lambda: self._try(replace(self.store, env=env), *arguments))

    async def _try(self, store: Store, *arguments: str) -> str:
        result = await store.attempt(*arguments)
        if result.returncode == 0:
            return result.stdout.decode(errors="replace")
        complaint = (result.stderr + result.stdout).decode(errors="replace")
        if "'lfs' is not a git command" in complaint:
            raise UserError("The commits hold Git LFS files. Install git-lfs to push them.")
        if self.remote.authorization:
            complaint = complaint.replace(self.remote.authorization.split()[-1], "***")
        raise refusal(re.sub(r"://[^/\s]*@", "://", complaint), shown(self.branch))
