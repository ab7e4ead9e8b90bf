"""Runs a check in a workspace that nothing else has touched, and deletes that afterwards."""

import asyncio
import os
import tempfile
from pathlib import Path

from crewline.runner.checks.commands import CheckResult, RunCheck
from crewline.runner.errors import TooLarge, UserError
from crewline.runner.pausing.switch import Switch
from crewline.runner.places import Places
from crewline.runner.repository_paths import inside
from crewline.runner.sandbox import Sandbox
from crewline.runner.workspaces import copies
from crewline.runner.workspaces.clone import Clone, Shape
from crewline.runner.workspaces.git import GitError, remove_tree
from crewline.runner.workspaces.mirror import Commits
from crewline.runner.workspaces.outfit import Outfit
from crewline.runner.workspaces.preparation import require_sandbox
from crewline.runner.workspaces.record import Record
from crewline.runner.workspaces.repositories import Repositories

MAX_COMMAND_CHARACTERS = 10_000
MAX_FILES = 100
AT_ONCE = max(2, (os.cpu_count() or 1) // 2)


class CheckCommands:
    def __init__(
        self, places: Places, sandbox: Sandbox, repositories: Repositories, pause: Switch
    ) -> None:
        self._pause = pause
        self._places = places
        self._sandbox = sandbox
        self._repositories = repositories
        self._room = asyncio.Semaphore(AT_ONCE)
        self._root = places.state / "checks"
        self._leftovers = list(self._root.glob("*"))
        """Of checks that the service's death cut short."""

    async def run_check(self, command: RunCheck) -> CheckResult | None:
        return await self._pause.outside(lambda: self._run(command))

    async def _run(self, command: RunCheck) -> CheckResult | None:
        checkout = command.checkout
        line = (command.command or "").strip() or self._repositories.settings(checkout).check
        if not line:
            return None
        _validate(line, command)
        require_sandbox(checkout, self._sandbox)
        mirror, commit = self._repositories.mirror(checkout.repository), checkout.commit
        if not (commit and await mirror.holds(commit)):
            commit = (await mirror.update(checkout)).target
        if commit is None:
            raise UserError("The repository has no commit to check yet.")
        async with self._room:
            while self._leftovers:
                await remove_tree(self._leftovers.pop())
            self._root.mkdir(mode=0o700, parents=True, exist_ok=True)
            scratch = Path(tempfile.mkdtemp(dir=self._root))
            try:
                return await self._check(command, line, commit, scratch / "work")
            except GitError as error:
                raise UserError(f"{commit[:12]} could not be checked out: {error}") from None
            finally:
                await remove_tree(scratch)

    async def _check(self, request: RunCheck, line: str, commit: str, path: Path) -> CheckResult:
        checkout = request.checkout
        mirror = self._repositories.mirror(checkout.repository)
        settings = self._repositories.settings(checkout)
        # The mirror holds other work too, some of it not pushed yet.
        borrows = checkout.trusted and not checkout.export
        clone = Clone(path, "check", mirror.path, self._sandbox, checkout.author)
        commits = Commits(None, commit, await mirror.refs())
        await clone.create(commits, None, Shape.BORROWING if borrows else Shape.SHALLOW)
        record = Record(untrusted=not checkout.trusted, export=commit if checkout.export else None)
        outfit = Outfit(self._places, self._repositories, checkout, clone, record, request.group)
        notes = await outfit.complete(commits, await mirror.extras(commit))
        for name, text in request.files.items():
            await copies.write_into(clone, name, text)

        scripts = outfit.scripts((mirror.path,) if borrows else (), "check")
        ran = await scripts.run(settings.setup, settings.setup_minutes) if settings.setup else None
        set_up_failed = ran is not None and ran.status != 0
        if ran is None or not set_up_failed:
            ran = await scripts.run(line, settings.check_minutes)
        passed = ran.status == 0
        said = "".join(f"\nCrewline: {note}" for note in notes if not passed)
        return CheckResult(
            *(ran.command, commit, passed, ran.status, ran.status is None),
            *(ran.output + said, ran.seconds, set_up_failed),
        )


def _validate(line: str, command: RunCheck) -> None:
    if len(line) > MAX_COMMAND_CHARACTERS:
        raise TooLarge(f"A check command has at most {MAX_COMMAND_CHARACTERS:,} characters.")
    if "\0" in line:
        raise UserError("A check command cannot hold a NUL character.")
    if len(command.files) > MAX_FILES:
        raise TooLarge(f"A check can be given at most {MAX_FILES} files.")
    for name in command.files:
        inside(name)
