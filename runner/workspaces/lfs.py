"""Replaces LFS pointers with their files. Only the service downloads them, into the mirror."""

import shutil

from crewline.runner.errors import UserError
from crewline.runner.workspaces.clone import Clone
from crewline.runner.workspaces.mirror import Mirror

# A file that the mirror lacks stays a pointer, and fails no checkout or merge. The pull also
# brings back what the agent has deleted, which is then deleted again.
_PULL = """
export GIT_DIR="$PWD/.git" GIT_WORK_TREE="$PWD"
git lfs install --local --skip-repo --force
git config lfs.url "$1"
git config lfs.skipDownloadErrors true
deleted=$(mktemp)
trap 'xargs -0 rm -f -- "$deleted" <"$deleted"' EXIT
git ls-files -z --deleted >"$deleted"
git -c remote.origin.url="$1" lfs pull origin
"""


async def bring_lfs_files(clone: Clone, mirror: Mirror, *commits: str) -> str:
    """Safe to repeat: a file that is no pointer is left alone. Says what is missing."""
    if not shutil.which("git-lfs"):
        return "Git LFS files are only pointers, because `git-lfs` is not installed."
    complaint = ""
    try:
        await mirror.fetch_lfs(*commits)
    except UserError as error:
        complaint = str(error)
    try:
        await clone.run("sh", "-ec", _PULL, "sh", mirror.path.as_uri())
    except UserError as error:
        return f"Some Git LFS files are only pointers: {(complaint or str(error))[-300:]!r}"
    return ""
