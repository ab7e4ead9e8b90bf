"""One branch of a remote repository: looking at it, and pushing to it."""

import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Self

from crewline.runner.errors import UserError
from crewline.runner.sandbox import CERTIFICATE_VARIABLES
from crewline.runner.shipping import large_files
from crewline.runner.shipping.paths import shown
from crewline.runner.shipping.refusals import refusal
from crewline.runner.shipping.store import Store
from crewline.runner.shipping.values import PushRefused, Refusal
from crewline.runner.values import Remote

_IDS_AT_ONCE = 500


@dataclass(frozen=True)
class Upstream:
    store: Store
    remote: Remote
    branch: str

    @classmethod
    def reach(cls, store: Store, remote: Remote, branch: str, network: Mapping[str, str]) -> Self:
        settings = {**network, "http.followRedirects": "false"}
        if remote.authorization:
            settings[f"http.{remote.url}.extraHeader"] = f"Authorization: {remote.authorization}"
        env = {name: os.environ[name] for name in CERTIFICATE_VARIABLES if name in os.environ}
        return cls(replace(store, env=env, settings=settings), remote, branch)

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
        ids = [id for id in large if (self.store.path / large_files.place(id)).is_file()]
        for first in range(0, len(ids), _IDS_AT_ONCE):
            some = ids[first : first + _IDS_AT_ONCE]
            await self._git("lfs", "push", "--object-id", self.remote.url, *some)

    async def _git(self, *arguments: str) -> str:
        result = await self.store.attempt(*arguments)
        if result.returncode == 0:
            return result.stdout.decode(errors="replace")
        complaint = (result.stderr + result.stdout).decode(errors="replace")
        if "'lfs' is not a git command" in complaint:
            raise UserError("The commits hold Git LFS files. Install git-lfs to push them.")
        if self.remote.authorization:
            complaint = complaint.replace(self.remote.authorization.split()[-1], "***")
        raise refusal(re.sub(r"://[^/\s]*@", "://", complaint), shown(self.branch))
