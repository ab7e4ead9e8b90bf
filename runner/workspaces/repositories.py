"""What is kept for each repository: its mirror, its cache, and where a local one lies."""

import hashlib
import os
import re
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Protocol

from crewline.runner.errors import NotFound, UserError
from crewline.runner.files import replace_file
from crewline.runner.network.guard import Guard
from crewline.runner.places import Places
from crewline.runner.repository_paths import files_to_copy, local_folder
from crewline.runner.settings import RepositorySettings, RunnerSettings
from crewline.runner.values import LOCAL, Checkout, Remote
from crewline.runner.workspaces import copies
from crewline.runner.workspaces.git import Git, GitError
from crewline.runner.workspaces.mirror import Mirror, Origin
from crewline.runner.workspaces.origin import RemoteOrigin


class Supplier(Protocol):
    """Where a joined machine gets all of a repository from, as it can reach none itself."""

    def origin(self, repository: str) -> Origin: ...

    async def fetch_copies(self, repository: str) -> None: ...

    def copies(self, repository: str) -> dict[str, Path]:
        """As they were last fetched."""

    def all_copies(self) -> Iterable[Path]: ...


class Repositories:
    def __init__(
        self,
        places: Places,
        remote: Callable[[str], Awaitable[Remote]],
        settings: Callable[[], RunnerSettings],
    ) -> None:
        self.guard = Guard(settings)
        self.supplier: Supplier | None = None
        """Set it before the first mirror is asked for."""
        self._places = places
        self._hosted = remote
        self._settings = settings
        self._mirrors: dict[str, Mirror] = {}

    def settings(self, checkout: Checkout) -> RepositorySettings:
        return self._settings().repository(checkout.name)

    def mirror(self, repository: str) -> Mirror:
        if repository not in self._mirrors:
            path = self._places.mirrors / f"{folder_name(repository)}.git"
            self._mirrors[repository] = Mirror(path, self._origin(repository))
        return self._mirrors[repository]

    def cache(self, checkout: Checkout) -> Path:
        return self._places.state / "repository-caches" / folder_name(checkout.repository)

    def copies(self, checkout: Checkout) -> dict[str, Path]:
        """The source of each file to copy in, by its path in a workspace."""
        if self.supplier:
            return self.supplier.copies(checkout.repository)
        return self._copies(checkout.name)

    async def fresh_copies(self, checkout: Checkout) -> dict[str, Path]:
        if self.supplier:
            await self.supplier.fetch_copies(checkout.repository)
        return self.copies(checkout)

    def secrets(self) -> set[str]:
        """What looks like a credential in any repository's files to copy."""
        found: set[str] = set()
        if self.supplier:
            return found.union(*map(copies.secrets_in, self.supplier.all_copies()))
        for name in self._settings().repositories:
            with suppress(UserError):
                found.update(*map(copies.secrets_in, self._copies(name).values()))
        return found

    async def open_local(self, folder: str) -> Checkout:
        if not Path(folder).is_absolute() or not os.path.isdir(folder):  # noqa: PTH112 (never raises)
            raise NotFound(f"There is no folder {folder!r}. Give its absolute path.")
        git = Git(Path(folder))
        try:
            root = Path(await git("rev-parse", "--show-toplevel")).resolve()
            commit = await git.search("rev-parse", "-q", "--verify", "HEAD")
            branch = await git.search("symbolic-ref", "-q", "HEAD") or await git(
                *("for-each-ref", "--count=1", "--sort=-committerdate"),
                *("--format=%(refname)", "refs/heads"),
            )
        except GitError as error:
            raise UserError(f"{folder} is not in a git work tree: {error}") from None
        if root.is_relative_to(self._places.state):
            raise UserError(f"{root} lies in Crewline's private state.")
        key = LOCAL + hashlib.sha256(os.fsencode(root)).hexdigest()[:16]
        self._places.mirrors.mkdir(mode=0o700, parents=True, exist_ok=True)
        replace_file(self._source_file(key), root.as_uri())
        names = (name for name in self._settings().repositories if self._folder(name) == root)
        base = branch.removeprefix("refs/heads/") or "HEAD"
        return Checkout(key, base, commit=commit or None, name=next(names, str(root)))

    def _origin(self, repository: str) -> Origin:
        if self.supplier:
            return self.supplier.origin(repository)
        return RemoteOrigin(partial(self._remote, repository), self._seed)

    async def _remote(self, repository: str) -> Remote:
        if not repository.startswith(LOCAL):
            return await self._hosted(repository)
        try:
            return Remote(self._source_file(repository).read_text())
        except FileNotFoundError:
            raise NotFound(f"No local repository has been opened as `{repository}`.") from None

    def _source_file(self, repository: str) -> Path:
        return self._places.mirrors / f"{repository}.source"

    def _seed(self, checkout: Checkout) -> Path | None:
        return None if checkout.is_local else self._folder(checkout.name)

    def _copies(self, name: str) -> dict[str, Path]:
        return files_to_copy(name, self._settings().repository(name), self._places.home)

    def _folder(self, name: str) -> Path | None:
        return local_folder(name, self._settings().repository(name), self._places.home)


def folder_name(key: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,200}", key):
        raise UserError(f"{key!r} is not a valid name: use letters, digits, `-` and `_`.")
    return key
