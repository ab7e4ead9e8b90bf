"""Brings a group's workspace to the state that a task asks for."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from pathlib import Path

from crewline.runner.errors import SetUpFailed, UserError
from crewline.runner.locks import Locks
from crewline.runner.names import branch_of
from crewline.runner.places import Places
from crewline.runner.sandbox import Sandbox
from crewline.runner.settings import RunnerSettings
from crewline.runner.values import Checkout, Remote
from crewline.runner.workspaces import record as records
from crewline.runner.workspaces.clone import Clone, Shape
from crewline.runner.workspaces.commands import OpenLocalRepository
from crewline.runner.workspaces.git import GitError, locked, remove_tree
from crewline.runner.workspaces.mirror import Commits, Extras, Mirror
from crewline.runner.workspaces.outfit import Outfit, own_cache
from crewline.runner.workspaces.record import Record
from crewline.runner.workspaces.repositories import Repositories, folder_name
from crewline.runner.workspaces.unpushed import shed_ignored

log = logging.getLogger(__name__)

_SHOWN_LINES = 20
_SHOWN_CHARACTERS = 2000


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
        self,
        places: Places,
        sandbox: Sandbox,
        remote: Callable[[str], Awaitable[Remote]],
        settings: Callable[[], RunnerSettings] = RunnerSettings,
    ) -> None:
        self.repositories = Repositories(places, remote, settings)
        self.folders: dict[str, str] = {}
        """For a group that has another's workspace, the group that it is named after."""
        self.after_discard: list[Callable[[str], object]] = []
        """Each is called with the group."""
        self.before_outsiders_code: list[Callable[[str], Awaitable[None]]] = []
        """The same, once its record says so and before any of it is checked out."""
        self._places = places
        self._sandbox = sandbox
        self._turns = Locks()

    def path(self, group: str) -> Path:
        return self._places.workspaces / folder_name(self.folders.get(group, group))

    def mirror(self, repository: str) -> Mirror:
        return self.repositories.mirror(repository)

    def borrowed(self, checkout: Checkout | None) -> tuple[Path, ...]:
        """What must be mounted read-only for git to work in a workspace with this checkout."""
        return (self.mirror(checkout.repository).path,) if checkout and not checkout.export else ()

    def cache(self, group: str) -> Path | None:
        """Where the set-up command kept its downloads, which the group's agents need too."""
        cache = self.record(group).cache
        return Path(cache) if cache and Path(cache).is_dir() else None

    def record(self, group: str) -> Record:
        return records.load(self.path(group))

    async def prepare(
        self, group: str, checkout: Checkout | None, *, set_up: bool = True
    ) -> Prepared:
        """Safe to repeat, also after a crash. It never discards an agent's work."""
        path = self.path(group)
        if checkout is None:
            path.mkdir(mode=0o700, parents=True, exist_ok=True)
            return Prepared("", "")
        require_sandbox(checkout, self._sandbox)
        mirror = self.mirror(checkout.repository)
        clone = Clone(path, branch_of(group), mirror.path, self._sandbox, checkout.author)
        async with self._turns[group], locked(path) as lock:
            commits = await mirror.update(checkout)
            notes = [_describe(checkout, commits.target)]
            record = records.load(path)
            existed = path.exists() and any(path.iterdir())
            if existed and _must_be_replaced(record, checkout):
                notes.append(await self._set_aside(path, mirror))
                existed = False
            if not existed:
                record = _first_record(record, checkout, commits)
                await remove_tree(own_cache(path))
            record.untrusted |= not checkout.trusted
            outfit = Outfit(self._places, self.repositories, checkout, clone, record, group)
            outfit.save()
            for listener in self.before_outsiders_code if record.untrusted else ():
                await listener(group)

            survey = asyncio.create_task(mirror.survey(commits))
            try:
                step = _advance(outfit, commits) if existed else _create(outfit, commits, lock)
                notes.append(await step)
                instructions, extras = await survey
            finally:
                survey.cancel()
            if existed and checkout.export:
                # An agent's git config could run while these have the mirror in view.
                extras = Extras()
            notes += await self._finish(outfit, commits, extras, set_up=set_up)
        untouched = not existed and not self.repositories.settings(checkout).setup
        note = " ".join(filter(None, notes))
        return Prepared(instructions, note, untouched and bool(commits.target))

    async def make_room(self, group: str, repository: str) -> None:
        """Take the workspace out of a new one's way. Unpushed work is kept beside it."""
        path = self.path(group)
        async with self._turns[group]:
            if path.exists():
                await self._set_aside(path, self.mirror(repository))

    async def discard(self, group: str, is_unwanted: Callable[[], Awaitable[bool]]) -> bool:
        """Delete the workspace if `is_unwanted` says so, with no task prepared meanwhile."""
        path = self.path(group)
        remains = path.with_name(f".{path.name}.discarded")
        async with self._turns[group]:
            # Asking deletes the ignored files, and so what set-up has made.
            records.save(path, replace(records.load(path), set_up_by=None))
            if unwanted := await is_unwanted():
                # Half a clone must never be taken for a workspace.
                remains.mkdir(exist_ok=True)
                path.rename(remains / str(time.time_ns()))
                records.save(path, Record())
                await remove_tree(own_cache(path))
                for listener in self.after_discard:
                    listener(group)
        await remove_tree(remains)
        return unwanted

    async def _finish(
        self, outfit: Outfit, commits: Commits, extras: Extras, *, set_up: bool
    ) -> list[str]:
        try:
            notes = await outfit.complete(commits, extras)
        except GitError as error:
            return [f"Your clone could not be completed ({error})."]
        record, settings = outfit.record, self.repositories.settings(outfit.checkout)
        command = settings.setup
        if not (set_up and command and commits.target) or command == record.set_up_by:
            return notes
        scripts = outfit.scripts(self.borrowed(outfit.checkout), "set-up")
        ran = await scripts.run(command, settings.setup_minutes)
        if ran.status == 0:
            record.set_up_by, record.failure_told = command, None
            outfit.save()
            return notes
        failure = f"The set-up command `{' '.join(command.split())[:200]}` {ran.failure()}."
        # Work on another commit may be what broke it, and the task may be to mend that.
        if commits.target != commits.base or record.failure_told == command:
            return [*notes, f"{failure} Run it to see why, and say so in your answer."]
        record.failure_told = command
        outfit.save()
        tail = "\n".join(ran.output.strip().splitlines()[-_SHOWN_LINES:])[-_SHOWN_CHARACTERS:]
        raise SetUpFailed(f"{failure}\n\n{tail}".strip())

    async def _set_aside(self, path: Path, mirror: Mirror) -> str:
        kept = path.rename(path.with_name(f"{path.name}.kept-{time.time_ns()}"))
        try:
            holds_work = await shed_ignored(kept, (mirror.path,), self._sandbox)
        except UserError:
            holds_work = True
        if not holds_work:
            await remove_tree(kept)
            return "It needed a new workspace."
        log.warning("A workspace had to be replaced. Its unpushed work is kept in %s", kept)
        return (
            "It needed a new workspace. Say in your answer that the unpushed work of the old one"
            f" is kept in `state/workspaces/{kept.name}`."
        )


@dataclass(frozen=True)
class RepositoryCommands:
    repositories: Repositories

    async def open_local_repository(self, command: OpenLocalRepository) -> Checkout:
        return await self.repositories.open_local(command.folder)


def require_sandbox(checkout: Checkout, sandbox: Sandbox) -> None:
    if not checkout.trusted and not sandbox.enabled:
        raise UserError(
            "An outsider's code is checked out only in the sandbox, and config.yaml has"
            " `sandbox: none`."
        )


def _must_be_replaced(record: Record, checkout: Checkout) -> bool:
    # Deleting the copied files would not do: a build may have put their secrets anywhere.
    if record.privileged and not checkout.trusted:
        return True
    if record.export is None:
        return checkout.export
    return not checkout.export or checkout.commit not in (None, record.export)


def _first_record(earlier: Record, checkout: Checkout, commits: Commits) -> Record:
    record = Record(export=(commits.target or "") if checkout.export else None)
    if checkout.export or earlier != Record():
        record.made_at = time.time()
    return record


async def _create(outfit: Outfit, commits: Commits, lock: int) -> str:
    clone, export = outfit.clone, outfit.checkout.export
    try:
        await clone.create(commits, lock, Shape.EXPORT if export else Shape.BORROWING)
    except GitError as error:
        raise UserError(f"The repository could not be checked out: {error}") from None
    if export:
        return "Your working directory holds those files, in a new repository with no history."
    return f"Your working directory is a clone of it, on the branch `{clone.branch}`."


async def _advance(outfit: Outfit, commits: Commits) -> str:
    def before_move() -> None:
        outfit.record.has_submodules, outfit.record.set_up_by = False, None
        outfit.save()

    try:
        await outfit.clone.name_author()
        if outfit.checkout.export:
            return ""
        return await outfit.clone.advance(commits.target, before_move)
    except GitError as error:
        # The agent may have broken its clone. It can mend that only if it gets its task.
        return f"Your clone could not be updated ({error})."


def _describe(checkout: Checkout, target: str | None) -> str:
    if target is None:
        return "The repository has no commits yet."
    if checkout.export:
        return "The work starts from the files of one commit."
    if checkout.ref:
        return (
            f"The work is on `{checkout.ref}` at {target[:12]}, against `origin/{checkout.base}`."
        )
    return f"The work starts from `{checkout.base}` at {target[:12]}."
