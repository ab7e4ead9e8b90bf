"""Where an agent works: its group's folder, or a clone of that."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from crewline.runner.assignments import Assignment
from crewline.runner.errors import UserError
from crewline.runner.group_folder import group_folder
from crewline.runner.locks import Locks
from crewline.runner.names import branch_of
from crewline.runner.places import Places
from crewline.runner.pool.records import Member
from crewline.runner.sandbox import Confinement, Sandbox
from crewline.runner.subtasks.parcels import Parcel, waiting_at
from crewline.runner.values import Checkout
from crewline.runner.workspaces import Workspaces
from crewline.runner.workspaces.folder_instructions import folder_instructions
from crewline.runner.workspaces.git import (
    CREWLINE,
    TIME_LIMIT_MINUTES,
    drafted,
    environment,
    locked,
    output,
)
from crewline.runner.workspaces.guard import git_folders, guard
from crewline.runner.workspaces.scripts import cache_variables


@dataclass(frozen=True)
class Site:
    folder: Path
    read: tuple[Path, ...] = ()
    """Mounted read-only, within the folder or beside it."""
    instructions: str = ""
    """The folder's own, for a group with no checkout."""
    write: tuple[Path, ...] = ()
    """Mounted as the folder is, within it or beside it."""
    env: Mapping[str, str] = field(default_factory=dict)
    cache: Path | None = None
    """What the set-up command has downloaded."""

    def confinement(self, env: Mapping[str, str], *, writable: bool) -> Confinement:
        write = (*self.write, *filter(None, [self.cache]))
        read, write = (self.read, write) if writable else ((*self.read, *write), ())
        if self.cache and writable:
            env = {**cache_variables(self.cache), **env}
        return Confinement(
            self.folder, workdir_writable=writable, read=read, write=write, env={**self.env, **env}
        )


class Worksites:
    def __init__(self, places: Places, workspaces: Workspaces, sandbox: Sandbox) -> None:
        self.places = places
        self.workspaces = workspaces
        self.sandbox = sandbox
        self.private = (places.home, places.state, places.runtime)
        self.frozen: dict[str, tuple[Path, ...]] = {}
        """For each agent in a folder of the user's, what it must not write."""
        self.guarding = asyncio.Event()
        self._turns = Locks()

    async def site(self, member: Member, assignment: Assignment, checkout: Checkout | None) -> Site:
        """Ready for a launch. Safe to repeat."""
        guarded = self.sandbox.enabled and not assignment.own_workspace
        if assignment.folder is None:
            shared = await self._managed(member.group, checkout)
        else:
            shared = await self._users(member.group, assignment.folder, guarded=guarded)
        if checkout is None:
            text = folder_instructions(shared.folder, self.private)
            shared = replace(shared, instructions=f"{text}\n\n{shared.instructions}".strip())
        if assignment.folder is not None and guarded and shared.read:
            self.frozen[member.id] = shared.read
            self.guarding.set()
        else:
            self.frozen.pop(member.id, None)
        site = await self._own(member, shared) if assignment.own_workspace else shared
        # A clone for a thread has an identity of its own, and the user's is not in the sandbox.
        return site if checkout else replace(site, env=_git_identity(member.id))

    async def for_service(self, setting: str) -> Site:
        """A folder of the user's, guarded as it is for agents."""
        if not (folder := group_folder(self.places, setting)).is_dir():
            raise UserError(f"Its folder is missing: {folder}")
        return await self._users("", setting, guarded=self.sandbox.enabled)

    async def _managed(self, group: str, checkout: Checkout | None) -> Site:
        folder = self.workspaces.path(group)
        if not folder.is_dir():
            await self.workspaces.prepare(group, checkout)
        site = Site(folder, self.workspaces.borrowed(checkout), cache=self.workspaces.cache(group))
        async with self._turns[str(folder)]:
            if (parcel := waiting_at(folder)).exists():
                confinement = site.confinement({}, writable=True)
                await Parcel(self.sandbox, parcel).open_as_start(confinement, branch_of(group))
        return site

    async def _users(self, group: str, setting: str, *, guarded: bool) -> Site:
        places, folder = self.places, group_folder(self.places, setting)
        if not folder.is_dir():
            raise UserError(f"The folder of the group `{group}` is missing: {folder}")
        if not guarded:
            git = git_folders(folder)
            return Site(folder, (git.common,) if git and git.own != git.common else ())
        # The home is hidden, but its config.yaml may be a link that leads out of it.
        config = (places.home / "config.yaml").resolve()
        linked = () if config.is_relative_to(places.home) else (config,)
        try:
            mounts = await guard(folder, (*self.private, *linked))
        except OSError as error:
            raise UserError(f"{error.filename} cannot be made safe: {error.strerror}.") from None
        note = ""
        if places.home.is_relative_to(folder):
            note = (
                f"`{places.home.relative_to(folder)}/` is hidden from you. If git shows its files"
                " as deleted, they are not: never stage or restore them."
            )
        return Site(folder, tuple(sorted(mounts.read)), note, tuple(sorted(mounts.write)))

    async def _own(self, member: Member, shared: Site) -> Site:
        """The group's folder stays in view, read-only, as the clone's `origin`."""
        folder = self.places.workspaces / f"{member.group}@{member.id}"
        origin = (shared.folder, *shared.read)
        async with self._turns[member.id]:
            if git_folders(shared.folder) and not (folder.is_dir() and any(folder.iterdir())):
                async with locked(folder), drafted(folder) as draft:
                    await self._clone(shared.folder, Confinement(draft, read=origin))
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return Site(folder, origin, shared.instructions)

    async def _clone(self, source: Path, confinement: Confinement) -> None:
        # Hard links would let the agent damage the objects of the original.
        argv = ("git", "clone", "--quiet", "--no-local", "--template=", "--", str(source), ".")
        confinement, limit = replace(confinement, env=environment()), TIME_LIMIT_MINUTES * 60
        try:
            output(await self.sandbox.run(argv, confinement, timeout=limit))
        except (UserError, TimeoutError) as error:
            cause = str(error) or f"git took more than {TIME_LIMIT_MINUTES} minutes"
            raise UserError(f"{source} could not be cloned: {cause}") from None


def _git_identity(agent: str) -> dict[str, str]:
    values = {"NAME": agent, "EMAIL": CREWLINE.email}
    return {f"GIT_{who}_{key}": values[key] for who in ("AUTHOR", "COMMITTER") for key in values}
