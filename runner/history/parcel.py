"""A snapshot in one file, from which another machine makes the same workspace.

The file is a tar archive: the snapshot's id, the clone's branches, a pack of the objects that the
mirror's refs do not reach, and the Git LFS files that those point to. An agent can decide what is
in it, so it is written and read only in the sandbox.
"""

import re
from pathlib import Path

from crewline.runner.history.work_tree import WorkTree
from crewline.runner.shipping.source import Source
from crewline.runner.workspaces.layout import START

MAX_FOUNDATIONS = 200

_RESTORED = "refs/crewline/restored"
# An export has no mirror. It is made again from the same commit, so its first files are left out.
_LOOK = f"""
set -e
snapshot=$1 mirror=$2
if [ "$mirror" ]; then
    known=$(git --git-dir="$mirror" rev-parse --not --glob='refs/crewline/pushed/*' \\
        --exclude='refs/crewline/*' --all)
fi
export GIT_DIR="$PWD/.git"
[ "$mirror" ] || known=$(git rev-parse -q --verify '^{START}^{{tree}}') || :
refs=$(git for-each-ref --format='%(objectname) %(refname)' refs/heads {START})
tips=$(printf '%s\\n' "$snapshot" "$refs" | cut -d ' ' -f 1)
range() {{ printf '%s\\n' $tips $known; }}
"""
_FOUNDATIONS = f"""{_LOOK}
git rev-parse -q --verify {START} || echo
range | git rev-list --boundary --stdin | sed -n 's/^-//p'
printf '%s\\n' $tips
"""
_PACK = f"""{_LOOK}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
echo "$snapshot" >"$scratch/snapshot"
printf '%s\\n' "$refs" >"$scratch/refs"
range | git pack-objects -q --revs --delta-base-offset --stdout >"$scratch/pack"
: >"$scratch/large"
[ ! -d .git/lfs/objects ] || range | git log --stdin -p --format= --no-ext-diff --no-textconv |
    sed -nE 's,^[+]oid sha256:((..)(..)[0-9a-f]{{60}})$,lfs/objects/\\2/\\3/\\1,p' | sort -u |
    while read -r name; do [ ! -f ".git/$name" ] || echo "$name"; done >"$scratch/large"
tar -c -f - -C "$scratch" snapshot refs pack -C "$GIT_DIR" -T "$scratch/large"
"""
_UNPACK = """
set -e
export GIT_DIR="$PWD/.git"
scratch=$(mktemp -d "$GIT_DIR/parcel-XXXXXX")
trap 'rm -rf "$scratch"' EXIT
tar -x -f "$1" -C "$scratch"
git index-pack --stdin <"$scratch/pack" >/dev/null
[ ! -d "$scratch/lfs" ] || cp -Rf "$scratch/lfs" .git/
while read -r commit name; do
    [ -z "$name" ] || git update-ref -- "$name" "$commit"
done <"$scratch/refs"
git rev-parse --verify --end-of-options "$(cat "$scratch/snapshot")^{commit}"
"""


async def pack(tree: WorkTree, snapshot: str, file: Path) -> tuple[str | None, tuple[str, ...]]:
    """Returns where the clone's work began, and the commits that the file may build on."""
    arguments = (snapshot, *map(str, tree.borrowed))
    await Source(tree.path, tree.borrowed, tree.sandbox).into(file, _PACK, *arguments)
    if not tree.borrowed:
        return None, ()
    start, _, rest = (await tree.run(_FOUNDATIONS, *arguments)).partition("\n")
    found = dict.fromkeys(re.findall(r"^[0-9a-f]{40}$", f"{start}\n{rest}", re.MULTILINE))
    return start if start in found else None, tuple(found)[:MAX_FOUNDATIONS]


async def unpack(tree: WorkTree, file: Path) -> None:
    """Into a new clone, whose mirror has the commits that the file builds on."""
    snapshot = await tree.run(_UNPACK, str(file), read=(file,))
    await tree.restore(snapshot, _RESTORED)
    await tree.run(f"git --git-dir=.git update-ref -d {_RESTORED}")
