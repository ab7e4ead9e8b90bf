"""The files, such as `.env`, that a repository's settings put in its trusted workspaces."""

import hashlib
import os
import re
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

from crewline.runner.errors import TooLarge, UserError
from crewline.runner.shipping.secrets import Copy, needles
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
    found = needles((), [Copy(source.name, read(source))])
    return frozenset(secret.decode(errors="replace") for secret in found)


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
