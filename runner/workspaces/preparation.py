"""Brings a group's workspace to the state that a task asks for."""

import asyncio
import re
import shutil
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from crewline.runner.errors import UserError
from crewline.runner.names import branch_of
from crewline.runner.places import Places
from crewline.runner.sandbox import Sandbox
from crewline.runner.values import Checkout, Remote
from crewline.runner.workspaces.clone import Clone
from crewline.runner.workspaces.git import GitError, locked
from crewline.runner.workspaces.mirror import Mirror


@dataclass(frozen=True)
class Prepared:
    instructions: str
    """AGENTS.md and CLAUDE.md, as the base branch has them."""
    note: str
    """One line for the agent on what is checked out, or on what moved."""
    pristine: bool = False
    """It was cloned just now, so it holds its commit and nothing else."""


class Workspaces:
    def __init__(
        self, places: Places, sandbox: Sandbox, remote: Callable[[str], Awaitable[Remote]]
    ) -> None:
        self._places = places
        self._sandbox = sandbox
        self._remote = remote
        self._mirrors: dict[str, Mirror] = {}
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def path(self, group: str) -> Path:
        return self._places.workspaces / _folder_name(group)

    def borrowed(self, checkout: Checkout | None) -> tuple[Path, ...]:
        """What must be mounted read-only for git to work in a workspace with this checkout."""
        return (self._mirror(checkout.repository).path,) if checkout else ()

    async def prepare(self, group: str, checkout: Checkout | None) -> Prepared:
        """Safe to repeat, also after a crash. It never discards an agent's work."""
        path = self.path(group)
        if checkout is None:
            path.mkdir(mode=0o700, parents=True, exist_ok=True)
            return Prepared("", "")
        if not checkout.trusted and not self._sandbox.enabled:
            raise UserError(
                "An outsider's code is checked out only in the sandbox, and config.yaml has"
                " `sandbox: none`."
            )
        mirror = self._mirror(checkout.repository)
        clone = Clone(path, branch_of(group), mirror.path, self._sandbox)
        async with self._turns[group], locked(path) as lock:
            commits = await mirror.update(checkout)
            instructions = await mirror.instructions(commits.base) if commits.base else ""
            existed = path.exists() and any(path.iterdir())
            if existed:
                outcome = await _advance(clone, commits.target)
            else:
                outcome = await _create(clone, commits.target, lock)
        note = f"{_describe(checkout, commits.target)} {outcome}".strip()
        return Prepared(instructions, note, pristine=not existed and commits.target is not None)

    async def discard(self, group: str, is_unwanted: Callable[[], Awaitable[bool]]) -> bool:
        """Delete the workspace if `is_unwanted` says so, with no task prepared meanwhile."""
        path = self.path(group)
        remains = path.with_name(f".{path.name}.discarded")
        async with self._turns[group]:
            if unwanted := await is_unwanted():
                # Half a clone must never be taken for a workspace.
                remains.mkdir(exist_ok=True)
                path.rename(remains / str(time.time_ns()))
        await asyncio.to_thread(shutil.rmtree, remains, ignore_errors=True)
        return unwanted

    def _mirror(self, repository: str) -> Mirror:
        if repository not in self._mirrors:
            path = self._places.mirrors / f"{_folder_name(repository)}.git"
            self._mirrors[repository] = Mirror(path, partial(self._remote, repository))
        return self._mirrors[repository]


async def _create(clone: Clone, target: str | None, lock: int) -> str:
    try:
        await clone.create(target, lock)
    except GitError as error:
        raise UserError(f"The repository could not be checked out: {error}") from None
    return f"Your working directory is a clone of it, on the branch `{clone.branch}`."


async def _advance(clone: Clone, target: str | None) -> str:
    try:
        return await clone.advance(target)
    except GitError as error:
        # The agent may have broken its clone. It can mend that only if it gets its task.
        return f"Your clone could not be updated ({error})."


def _describe(checkout: Checkout, target: str | None) -> str:
    if target is None:
        return "The repository has no commits yet."
    if checkout.ref:
        return (
            f"The work is on `{checkout.ref}` at {target[:12]}, against `origin/{checkout.base}`."
        )
    return f"The work starts from `{checkout.base}` at {target[:12]}."


def _folder_name(key: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,200}", key):
        raise UserError(f"{key!r} is not a valid name: use letters, digits, `-` and `_`.")
    return key
