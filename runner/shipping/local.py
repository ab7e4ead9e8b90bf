"""Finds what the current branch of a repository on this machine adds to its base."""

from dataclasses import dataclass, replace
from pathlib import Path

from crewline.runner.errors import UserError
from crewline.runner.shipping.commands import CompareLocally
from crewline.runner.shipping.paths import shown
from crewline.runner.shipping.values import Comparison
from crewline.runner.workspaces.git import Git, GitError
from crewline.runner.workspaces.repositories import Repositories

_USUAL_BASES = ("main", "master", "trunk", "develop")
_MESSAGES = 50


@dataclass(frozen=True)
class LocalCommands:
    repositories: Repositories

    async def compare_locally(self, command: CompareLocally) -> Comparison:
        checkout = await self.repositories.open_local(command.folder)
        git, head = Git(Path(command.folder)), checkout.commit
        if head is None:
            raise UserError("The repository has no commits yet.")
        usual = await _default_base(git)
        if not (base := (command.base or "").strip() or usual):
            raise UserError("The repository has no `main` or `master`. Name the base.")
        if not (commit := await _commit(git, base)):
            raise UserError(f"There is no branch or commit {shown(base)}.")
        if not (merge_base := await git.search("merge-base", commit, head)):
            raise UserError(f"This branch shares no history with {shown(base)}.")
        if merge_base == head:
            raise UserError(
                f"This branch has no commit that {shown(base)} lacks."
                " Commit your work, or name another base."
            )
        log = ("log", "--reverse", "--no-merges", f"-{_MESSAGES}", "--format=%B")
        messages = await git(*log, f"{merge_base}..{head}", "--")
        title = f"{await git('branch', '--show-current') or head[:12]} against {base}"
        # The mirror has only local branches, and takes the agents' instructions from this one.
        for name in filter(None, (base, base.partition("/")[2], usual.removeprefix("origin/"))):
            if await git("for-each-ref", "--format=x", f"refs/heads/{name}") and await _commit(
                git, f"refs/heads/{name}"
            ):
                return Comparison(replace(checkout, base=name), merge_base, title, messages)
        return Comparison(checkout, merge_base, title, messages)


async def _default_base(git: Git) -> str:
    """The remote's, since a local copy of it may be behind, or be the branch in hand."""
    remote = await git.search("symbolic-ref", "-q", "--short", "refs/remotes/origin/HEAD")
    for name in (remote, *(f"origin/{name}" for name in _USUAL_BASES), *_USUAL_BASES):
        if name and await _commit(git, name):
            return name
    return ""


async def _commit(git: Git, name: str) -> str:
    if not name.isprintable():
        return ""
    try:
        return await git.search(
            "rev-parse", "-q", "--verify", "--end-of-options", f"{name}^{{commit}}"
        )
    except GitError:  # As for `@{upstream}` on a branch that has none.
        return ""
