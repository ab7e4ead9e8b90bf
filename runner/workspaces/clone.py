"""A group's clone: made by the service, and from then on touched only through the sandbox."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from crewline.runner.sandbox import Confinement, Sandbox
from crewline.runner.values import Identity
from crewline.runner.workspaces import layout
from crewline.runner.workspaces.git import (
    AS_CREWLINE,
    CREWLINE,
    TIME_LIMIT_MINUTES,
    Git,
    GitError,
    drafted,
    environment,
    output,
)
from crewline.runner.workspaces.layout import START
from crewline.runner.workspaces.mirror import Commits


class Shape(Enum):
    BORROWING = auto()
    """All the history, in the mirror's objects."""
    SHALLOW = auto()
    """One commit, in objects of its own."""
    EXPORT = auto()
    """One commit's files, in a new commit that says nothing of it."""


@dataclass(frozen=True)
class Clone:
    path: Path
    branch: str
    mirror: Path
    sandbox: Sandbox
    author: Identity | None = None

    async def create(self, commits: Commits, lock: int | None, shape: Shape) -> None:
        async with drafted(self.path) as draft:
            git, folder = Git(draft, lock), draft / ".git"
            layout.borrow(folder, self.branch, self.mirror)
            if target := commits.target:
                # With no config, no filter that the commit's attributes name can run out here.
                await git("read-tree", "--reset", "-u", target)
                if shape is Shape.EXPORT:
                    who = [word for pair in AS_CREWLINE.items() for word in ("-c", "=".join(pair))]
                    target = await git(*who, "commit-tree", "-m", "Start", f"{target}^{{tree}}")
                layout.start_at(folder, self.branch, target, shallow=shape is Shape.SHALLOW)
            if borrows := shape is Shape.BORROWING:
                layout.copy_refs(folder, commits.refs)
            else:
                await git("repack", "-a", "-d", "-q")
                (folder / "objects/info/alternates").unlink()
            layout.configure(folder, self.author or CREWLINE, self.mirror if borrows else None)

    async def advance(self, target: str | None, before_move: Callable[[], None]) -> str:
        """Update the remote refs, and go to `target` if nothing is lost. Says what happened."""
        await self.git(
            *("fetch", "--quiet", "--prune", "--no-recurse-submodules", "--no-write-fetch-head"),
            *("--update-shallow", str(self.mirror), "+refs/heads/*:refs/remotes/origin/*"),
        )
        if target is None:
            return ""
        recovery = await self._recover()
        head, start = await self.commit("HEAD"), await self.commit(START)
        if target == start and head:
            return recovery + ("" if head == target else "Your own commits are kept.")
        if head and await self._contains(head, target):
            await self.git("update-ref", START, target)
            return f"{recovery}The work tree already has it."
        if not (obstacle := await self._obstacle(head, start, target)):
            before_move()
            obstacle = await self._move(target)
        if obstacle:
            return (
                f"{recovery}The work tree was not moved there, because {obstacle}."
                f" Merge or rebase onto {target[:12]} if the task needs it."
            )
        return f"{recovery}The work tree was moved there" + (f" from {head[:12]}." if head else ".")

    async def name_author(self) -> None:
        if self.author:
            await self.git("config", "--", "user.name", self.author.name)
            await self.git("config", "--", "user.email", self.author.email)

    async def commit(self, name: str) -> str:
        return await self.git("rev-list", "--ignore-missing", "--max-count=1", name, "--")

    async def git(self, *arguments: str) -> str:
        # Named outright, so that git never looks for a repository further up.
        return await self.run("git", "--git-dir=.git", "--work-tree=.", *arguments)

    async def run(
        self,
        *argv: str,
        stdin: bytes = b"",
        sockets: Path | None = None,
        env: Mapping[str, str] | None = None,
    ) -> str:
        """For the service's own commands. The mirror is in view, whatever the clone's shape."""
        env = {**environment(AS_CREWLINE), **(env or {})}
        confinement = Confinement(self.path, read=(self.mirror,), env=env, sockets=sockets)
        try:
            limit = TIME_LIMIT_MINUTES * 60
            return output(await self.sandbox.run(argv, confinement, stdin=stdin, timeout=limit))
        except TimeoutError:
            raise GitError(f"git took more than {TIME_LIMIT_MINUTES} minutes") from None

    async def _obstacle(self, head: str, start: str, target: str) -> str | None:
        if await self.git("branch", "--show-current") != self.branch:
            return f"it is not on `{self.branch}`"
        if await self.git("status", "--porcelain", "--untracked-files=normal"):
            return "it has uncommitted changes"
        if head and head != start and not await self._contains(target, head):
            return "it has commits of its own"
        return None

    async def _move(self, target: str) -> str | None:
        self._moving.touch()
        try:
            await self.git("checkout", "-q", "--no-overwrite-ignore", "-B", self.branch, target)
            await self.git("update-ref", START, target)
        except GitError as error:
            self._moving.unlink()
            return f"git refused ({error})"
        self._moving.unlink()
        return None

    async def _recover(self) -> str:
        """Undo a move that the service's death cut short, and keep whatever is in the tree."""
        if not self._moving.exists():
            return ""
        locks = ("index", "HEAD", f"refs/heads/{self.branch}", START)
        await self.run("rm", "-f", *(f".git/{name}.lock" for name in locks))
        changed = await self.git("status", "--porcelain") and await self.commit("HEAD")
        if changed:
            await self.git("stash", "push", "--include-untracked", "-m", "Interrupted update")
        self._moving.unlink()
        return "An update was interrupted; what it left is in `git stash`. " if changed else ""

    @property
    def _moving(self) -> Path:
        return self.path.with_name(f".{self.path.name}.moving")

    async def _contains(self, commit: str, other: str) -> bool:
        return not await self.git("rev-list", "--max-count=1", other, f"^{commit}", "--")
