"""Whether deleting a clone would lose anything."""

from pathlib import Path

from crewline.runner.sandbox import Confinement, Sandbox
from crewline.runner.workspaces.git import (
    environment,
    run_script,
)

_TIME_LIMIT_SECONDS = 120

# Each line that it prints is a reason to keep the clone. The arguments are its mirrors, which know
# of pushes and fetches that the clone has not seen. One `-f` makes `git clean` pass over
# repositories within the clone.
_SHED = """
set -e
start='--glob=refs/crewline/star[t]'
published=$(for mirror; do
    git --git-dir="$mirror" rev-parse --not --glob='refs/crewline/pushed/*' \
        --glob='refs/crewline/kept/*' --exclude='refs/pinned/*' --exclude='refs/crewline/*' --all
done)
export GIT_DIR="$PWD/.git" GIT_WORK_TREE="$PWD"
git status --porcelain --untracked-files=normal --ignore-submodules=none
printf '%s' "$published" |
    git rev-list -n 1 --ignore-missing --stdin --all --not --remotes=origin "$start"
submodules=$(git submodule --quiet foreach --recursive 'printf "./%s/.git\\n" "$displaypath"')
[ ! -d .git/modules ] || find .git/modules -name objects -prune -print | while read -r objects; do
    GIT_DIR="$objects/.." git rev-list -n 1 --all --not --remotes --tags '--glob=refs/fetched/*'
done
find . -mindepth 2 -name .git -prune -print | grep -vxF -e "$submodules" || :
git clean -qfdX 2>/dev/null || :
"""


async def shed_ignored(path: Path, borrowed: tuple[Path, ...], sandbox: Sandbox) -> bool:
    """Delete the ignored files. Returns whether what is left holds unpushed work."""
    confinement = Confinement(path, read=borrowed, env=environment())
    mirrors = map(str, borrowed)
    return bool(
        await run_script(sandbox, confinement, _SHED, *mirrors, seconds=_TIME_LIMIT_SECONDS)
    )
