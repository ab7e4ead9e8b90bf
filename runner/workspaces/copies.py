"""The files, such as `.env`, that a repository's settings put in its trusted workspaces."""

import hashlib
import os
import re
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path, PurePosixPath

from crewline.runner.errors import TooLarge, UserError
from crewline.runner.settings import RepositorySettings
from crewline.runner.workspaces.clone import Clone
from crewline.runner.workspaces.git import GitError

MAX_FILE_MIB = 16

_WRITE = """
mkdir -p -- "$(dirname -- "./$1")"
rm -f -- "./$1"
cat >"./$1"
"""
# git does not call a file ignored if it is tracked, lies beyond a link or in a submodule, or is
# let back in by a `.gitignore`. Each of these would get it committed.
_COPY = f"""
mkdir -p .git/info
grep -qsxF -- "$2" .git/info/exclude || printf '\\n%s\\n' "$2" >>.git/info/exclude
git --git-dir=.git --work-tree=. check-ignore -q -- "./$1"
umask 077
{_WRITE}
"""
_ASSIGNED_SECRET = re.compile(
    r"""(?:key|token|secret|passw|credential|auth)\w*["']?[ \t]*[=:][ \t]*["']?([^\s"',]{12,4096})
    | ://[^\s:/@]*:([^\s/@]{12,4096})@""",
    re.IGNORECASE | re.VERBOSE,
)


def sources(settings: RepositorySettings, home: Path, folder: Path | None) -> dict[str, Path]:
    """Each file by its path in the workspace. `folder` is the repository's on this machine."""
    if isinstance(settings.copy_files, dict):
        named = settings.copy_files.items()
        return {inside(path): located(source, home) for path, source in named}
    if folder:
        return {inside(path): folder / path for path in settings.copy_files}
    if settings.copy_files:
        raise UserError(
            "A list under `copy` needs a `local_clone` to copy from."
            " Or name each file's source, as in `copy: {.env: ~/secrets/app.env}`."
        )
    return {}


def located(setting: str, home: Path) -> Path:
    return home / os.path.expanduser(setting)  # noqa: PTH111 (never raises)


def inside(path: str) -> str:
    """`path` in its plain form, if it names a file of a work tree."""
    parts = PurePosixPath(path).parts
    leaves = {"/", "//", "..", ".git"}.intersection(part.lower() for part in parts)
    if not parts or leaves or parts[0] == "~" or re.search("[\0-\x1f]", path):
        raise UserError(f"{path[:200]!r} is not the path of a file within the repository.")
    return "/".join(parts)


def read(source: Path) -> bytes:
    try:
        if not source.is_file():
            raise UserError(f"`copy` names {source}, which is not a file.")
        if source.stat().st_size > MAX_FILE_MIB << 20:
            raise TooLarge(f"`copy` names {source}, which is larger than {MAX_FILE_MIB} MiB.")
        return source.read_bytes()
    except OSError as error:
        raise UserError(f"`copy` names {source}, which cannot be read: {error.strerror}.") from None


def secrets_in(source: Path) -> frozenset[str]:
    """Asked for every line of the log, so the file is read again only once it has changed."""
    try:
        return _secrets_in(source, source.stat().st_ctime_ns)
    except (OSError, UserError):
        return frozenset()


@lru_cache
def _secrets_in(source: Path, _version: int) -> frozenset[str]:
    found = _ASSIGNED_SECRET.findall(read(source).decode(errors="replace"))
    # `AUTH_URL=https://…` is no secret, and masking it would garble replies.
    return frozenset(value or password for value, password in found if "://" not in value)


async def copy_in(clone: Clone, files: Mapping[str, Path], copied: dict[str, str]) -> str:
    """Notes each in `copied`. An agent's change to one stays until its source changes."""
    refused = []
    for path, source in files.items():
        content = read(source)
        digest = hashlib.sha256(content).hexdigest()
        if copied.get(path) == digest and os.path.lexists(clone.path / path):
            continue
        pattern = "/" + re.sub(r"[\\*?\[ ]", r"\\\g<0>", path)
        try:
            await clone.run("sh", "-ec", _COPY, "sh", path, pattern, stdin=content)
            copied[path] = digest
        except GitError:
            refused.append(f"`{path}`")
    return f"Not copied in, as git would commit it: {', '.join(refused)}." if refused else ""


async def write_into(clone: Clone, path: str, text: str) -> None:
    try:
        await clone.run("sh", "-ec", _WRITE, "sh", path, stdin=text.encode())
    except GitError as error:
        raise UserError(f"`{path}` could not be written: {error}") from None
