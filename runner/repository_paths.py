"""The paths that an entry under `repositories` names."""

import os
import re
from pathlib import Path, PurePosixPath

from crewline.runner.errors import UserError
from crewline.runner.settings import RepositorySettings


def is_folder(name: str) -> bool:
    """Whether an entry is for a local repository."""
    return name.startswith(("/", "~/", "./", "../")) or name == ".."


def local_folder(name: str, settings: RepositorySettings, home: Path) -> Path | None:
    """Where the repository lies on this machine."""
    folder = settings.local_clone or (name if is_folder(name) else None)
    return Path(os.path.realpath(_located(folder, home))) if folder else None


def files_to_copy(name: str, settings: RepositorySettings, home: Path) -> dict[str, Path]:
    """The source of each, by its path in a workspace."""
    files = settings.copy_files
    if isinstance(files, dict):
        return {inside(path): _located(source, home) for path, source in files.items()}
    if folder := local_folder(name, settings, home):
        return {inside(path): folder / path for path in files}
    if files:
        raise UserError(
            "A list under `copy` needs a `local_clone` to copy from."
            " Or name each file's source, as in `copy: {.env: ~/secrets/app.env}`."
        )
    return {}


def inside(path: str) -> str:
    """`path` in its plain form, if it names a file of a work tree."""
    parts = PurePosixPath(path).parts
    leaves = {"/", "//", "..", ".git"}.intersection(part.lower() for part in parts)
    if not parts or leaves or parts[0] == "~" or re.search("[\0-\x1f]", path):
        raise UserError(f"{path[:200]!r} is not the path of a file within the repository.")
    return "/".join(parts)


def _located(setting: str, home: Path) -> Path:
    return home / os.path.expanduser(setting)  # noqa: PTH111 (never raises)
