"""Carries work between a parent's workspace and its child's, as a git pack in a folder.

Each end is touched only through its own sandbox, and never sees the other.
"""

import asyncio
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from crewline.runner.errors import UserError
from crewline.runner.sandbox import Confinement, Sandbox
from crewline.runner.subtasks.values import PATCH
from crewline.runner.workspaces.git import (
    AS_CREWLINE,
    REFUSE_TOO_MUCH,
    GitError,
    environment,
    run_script,
)

DRAFTS = ".parcels"
"""Among the workspaces: the folder of those that are being packed."""
_TIME_LIMIT_SECONDS = 300
_LFS, _NESTED = "lfs", "nested"
_HEX = frozenset("0123456789abcdef")
_SETTINGS = {
    **AS_CREWLINE,
    "commit.gpgSign": "false",
    "core.safecrlf": "false",
    "core.splitIndex": "false",
    "lfs.skipDownloadErrors": "true",
}

# It writes nothing in the workspace, which need not even be a repository.
_LOOK = f"""
set -e
parcel=$1; shift
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
if [ -e .git ]; then
    export GIT_DIR="$PWD/.git"
else
    git init -q --bare --template= "$scratch/git"
    export GIT_DIR="$scratch/git"
fi
export GIT_WORK_TREE="$PWD"
git() {{ command git -c lfs.storage="$scratch/lfs" "$@"; }}
own() {{ git rev-parse --path-format=absolute --git-path "$1"; }}
[ ! -e "$(own index)" ] || cp -p "$(own index)" "$scratch/index"
[ ! -e "$(own shallow)" ] || cp "$(own shallow)" "$parcel/shallow"
mkdir -p "$scratch/objects/info"
own objects >"$scratch/objects/info/alternates"
export GIT_INDEX_FILE="$scratch/index" GIT_OBJECT_DIRECTORY="$scratch/objects"
head=$(git rev-parse -q --verify HEAD) || :
gather() {{
    {REFUSE_TOO_MUCH}
    git add -A
}}
record() {{
    tree=$(git write-tree)
    if [ "$head" ] && [ "$tree" = "$(git rev-parse 'HEAD^{{tree}}')" ]; then tip=$head
    else tip=$(git commit-tree -m "$1" ${{head:+-p $head}} "$tree"); fi
}}
pack() {{
    {{ echo "$tip"; git rev-parse --revs-only --not "$@"; }} |
        git pack-objects -q --revs --stdout >"$parcel/pack"
    git config filter.lfs.clean >/dev/null || return 0
    git log -p --format= --no-ext-diff --no-textconv "$tip" --not "$@" -- |
        sed -nE 's,^[+]oid sha256:(([0-9a-f]{{2}})([0-9a-f]{{2}})[0-9a-f]{{60}})$,\\2/\\3/\\1,p' |
        while read -r name; do for store in .git "$scratch"; do
            [ -f "$store/lfs/objects/$name" ] || continue
            mkdir -p "$parcel/{_LFS}/objects/${{name%/*}}"
            cp -f "$store/lfs/objects/$name" "$parcel/{_LFS}/objects/$name"
        done; done
}}
"""
_FOR_CHILD = f"""{_LOOK}
start=$1; shift
if [ "$start" = work ]; then gather; else git read-tree "${{head:---empty}}"; fi
record "Uncommitted work of the parent task"
pack "$@"
echo "$tip" >"$parcel/tip"
echo "$tip $head"
"""
_FOR_PARENT = f"""{_LOOK}
message=$1 start=$2 shared=$3; shift 3
gather
for evidence; do
    git cat-file -e "HEAD:$evidence" 2>/dev/null || git update-index --force-remove -- "$evidence"
done
record "$message"
if [ -z "$start" ]; then
    start=$(git rev-parse -q --verify refs/crewline/start || git mktree </dev/null)
    shared=$(git rev-parse -q --verify refs/crewline/start) || :
fi
git diff-tree -r -p --binary --find-renames "$start" "$tip" >"$parcel/{PATCH}"
{{ git diff-tree -r "$start" "$tip"; git diff --raw --ignore-submodules=none; }} |
    if grep -q '^:[0-7]* 160000'; then touch "$parcel/{_NESTED}"; fi
pack $shared
echo "$start $tip"
"""
_RECEIVE = f"""
set -e
export GIT_DIR="$PWD/.git" GIT_WORK_TREE="$PWD"
git index-pack --stdin <"$1/pack"
[ ! -d "$1/{_LFS}" ] || cp -Rf "$1/{_LFS}" .git/
"""
_START_FROM = f"""
[ -e .git ] || git init -q --template= --initial-branch="$2" || exit
[ ! -e "$1/shallow" ] || cp "$1/shallow" .git/shallow
{_RECEIVE}
rm -f .git/index.lock
git reset -q --hard "$(cat "$1/tip")"
"""
_MIRRORED = ("--remotes=origin", "--glob=refs/crewline/star[t]")


def waiting_at(workspace: Path) -> Path:
    """The parcel that a subtask's workspace starts from, until it has been opened."""
    return workspace.with_name(f".{workspace.name}.parcel")


async def throw_away(parcel: Path) -> None:
    await asyncio.to_thread(shutil.rmtree, parcel, ignore_errors=True)


@dataclass(frozen=True)
class Parcel:
    sandbox: Sandbox
    folder: Path

    @property
    def has_large_files(self) -> bool:
        """A patch holds only their LFS pointers."""
        return (self.folder / _LFS).exists()

    @property
    def lacks_submodules(self) -> bool:
        """Something changed in a repository within the workspace, and stayed there."""
        return (self.folder / _NESTED).exists()

    async def pack_for_child(
        self, parent: Confinement, start: str, *, mirrored: bool
    ) -> tuple[str, str]:
        """The commit that the child starts at, and the parent's `HEAD` if it has one."""
        return await self._pack(parent, _FOR_CHILD, start, *(_MIRRORED if mirrored else ()))

    async def pack_for_parent(
        self, child: Confinement, message: str, start: str, shared: str, evidence: Sequence[str]
    ) -> tuple[str, str]:
        """Where the child began and where it ended, uncommitted files included."""
        return await self._pack(child, _FOR_PARENT, message, start, shared, *evidence)

    async def open_as_start(self, child: Confinement, branch: str) -> None:
        """Safe to repeat, until the child has begun."""
        try:
            await self._open(child, _START_FROM, branch)
        except GitError as error:
            raise UserError(f"The parent's work could not be checked out: {error}") from None
        opened = self.folder.with_suffix(".opened")
        await throw_away(opened)
        await throw_away(self.folder.rename(opened))

    async def add_commits(self, parent: Confinement) -> None:
        """As bare objects: no branch, file or ref of the parent's changes."""
        await self._open(parent, _RECEIVE)

    async def _pack(self, site: Confinement, script: str, *arguments: str) -> tuple[str, str]:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        site = replace(site, write=(*site.write, self.folder))
        first, _, second = (await self._run(site, script, *arguments)).partition(" ")
        # The workspace's own git settings can run any program, and so print anything.
        if not all(len(each) <= 64 and set(each) <= _HEX for each in (first, second)):
            raise GitError("git named no commit")
        return first, second

    async def _open(self, site: Confinement, script: str, *arguments: str) -> None:
        await self._run(replace(site, read=(*site.read, self.folder)), script, *arguments)

    async def _run(self, site: Confinement, script: str, *arguments: str) -> str:
        site = replace(site, env={**site.env, **environment(_SETTINGS)})
        return await run_script(
            self.sandbox, site, script, str(self.folder), *arguments, seconds=_TIME_LIMIT_SECONDS
        )
