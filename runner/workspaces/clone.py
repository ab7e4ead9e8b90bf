"""A group's clone: made by the service, and from then on touched only through the sandbox."""

from dataclasses import dataclass
from pathlib import Path

from crewline.runner.sandbox import Confinement, Sandbox
from crewline.runner.workspaces.git import (
    TIME_LIMIT_MINUTES,
    Git,
    GitError,
    drafted,
    environment,
    output,
)

_IDENTITY = {"user.name": "Crewline", "user.email": "agent@crewline.invalid"}
_START = "refs/crewline/start"
"""The commit that the service last put the work tree at."""


@dataclass(frozen=True)
class Clone:
    path: Path
    branch: str
    mirror: Path
    sandbox: Sandbox

    async def create(self, target: str | None, lock: int) -> None:
        # Without a sandbox, nothing else would keep a push out of the mirror.
        settings = {**_IDENTITY, "remote.origin.pushurl": "pushing-is-done-by-crewline"}
        options = [f"--config={key}={value}" for key, value in settings.items()]
        async with drafted(self.path) as draft:
            git = Git(draft, lock)
            await git(
                "clone", "--shared", "--no-checkout", "--template=", *options, str(self.mirror), "."
            )
            if target is None:
                await git("symbolic-ref", "HEAD", f"refs/heads/{self.branch}")
            else:
                await git("checkout", "--quiet", "-B", self.branch, target)
                await git("update-ref", _START, target)

    async def advance(self, target: str | None) -> str:
        """Update the remote refs, and go to `target` if nothing is lost. Says what happened."""
        await self._git(
            *("fetch", "--quiet", "--prune", "--no-recurse-submodules", "--no-write-fetch-head"),
            *(str(self.mirror), "+refs/heads/*:refs/remotes/origin/*"),
        )
        if target is None:
            return ""
        recovery = await self._recover()
        head, start = await self._commit("HEAD"), await self._commit(_START)
        if target == start and head:
            return recovery + ("" if head == target else "Your own commits are kept.")
        if head and await self._contains(head, target):
            await self._git("update-ref", _START, target)
            return f"{recovery}The work tree already has it."
        if obstacle := await self._obstacle(head, start, target) or await self._move(target):
            return (
                f"{recovery}The work tree was not moved there, because {obstacle}."
                f" Merge or rebase onto {target[:12]} if the task needs it."
            )
        return f"{recovery}The work tree was moved there" + (f" from {head[:12]}." if head else ".")

    async def _obstacle(self, head: str, start: str, target: str) -> str | None:
        if await self._git("branch", "--show-current") != self.branch:
            return f"it is not on `{self.branch}`"
        if await self._git("status", "--porcelain", "--untracked-files=normal"):
            return "it has uncommitted changes"
        if head and head != start and not await self._contains(target, head):
            return "it has commits of its own"
        return None

    async def _move(self, target: str) -> str | None:
        self._moving.touch()
        try:
            await self._git("checkout", "-q", "--no-overwrite-ignore", "-B", self.branch, target)
            await self._git("update-ref", _START, target)
        except GitError as error:
            self._moving.unlink()
            return f"git refused ({error})"
        self._moving.unlink()
        return None

    async def _recover(self) -> str:
        """Undo a move that the service's death cut short, and keep whatever is in the tree."""
        if not self._moving.exists():
            return ""
        locks = ("index", "HEAD", f"refs/heads/{self.branch}", _START)
        await self._run("rm", "-f", *(f".git/{name}.lock" for name in locks))
        changed = await self._git("status", "--porcelain") and await self._commit("HEAD")
        if changed:
            await self._git("stash", "push", "--include-untracked", "-m", "Interrupted update")
        self._moving.unlink()
        return "An update was interrupted; what it left is in `git stash`. " if changed else ""

    @property
    def _moving(self) -> Path:
        return self.path.with_name(f".{self.path.name}.moving")

    async def _commit(self, name: str) -> str:
        return await self._git("rev-list", "--ignore-missing", "--max-count=1", name, "--")

    async def _contains(self, commit: str, other: str) -> bool:
        return not await self._git("rev-list", "--max-count=1", other, f"^{commit}", "--")

    async def _git(self, *arguments: str) -> str:
        # Named outright, so that git never looks for a repository further up.
        return await self._run("git", "--git-dir=.git", "--work-tree=.", *arguments)

    async def _run(self, *argv: str) -> str:
        confinement = Confinement(self.path, read=(self.mirror,), env=environment(_IDENTITY))
        try:
            result = await self.sandbox.run(argv, confinement, timeout=TIME_LIMIT_MINUTES * 60)
        except TimeoutError:
            raise GitError(f"git took more than {TIME_LIMIT_MINUTES} minutes") from None
        return output(result)
