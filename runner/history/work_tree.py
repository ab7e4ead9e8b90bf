"""Records, compares and restores a clone's files. Each is one script, run in the sandbox.

A snapshot is a commit of all files that git does not ignore. Its parent holds the index and names
the branch, and that one's parent is `HEAD`.
"""

from dataclasses import dataclass
from pathlib import Path

from crewline.runner.errors import UserError
from crewline.runner.history.commands import Changes
from crewline.runner.sandbox import Confinement, Sandbox
from crewline.runner.workspaces.git import (
    AS_CREWLINE,
    REFUSE_TOO_MUCH,
    environment,
    run_script,
)
from crewline.runner.workspaces.unpushed import shed_ignored

_MAX_PATCH_BYTES = 1024 * 1024
_TIME_LIMIT_SECONDS = 120
_SETTINGS = {
    **AS_CREWLINE,
    "commit.gpgSign": "false",
    "core.quotePath": "false",
    "core.safecrlf": "false",
    "core.splitIndex": "false",
}

# Works on a copy of the index, so that it never holds a lock that an agent could meet.
_GATHER = f"""
set -e
export GIT_DIR="$PWD/.git" GIT_WORK_TREE="$PWD"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export GIT_INDEX_FILE="$scratch/index"
[ ! -e .git/index ] || cp -p .git/index "$GIT_INDEX_FILE"
head=$(git rev-parse -q --verify HEAD) || :
branch=$(git symbolic-ref -q HEAD) || :
staged=$(git write-tree 2>/dev/null || git rev-parse 'HEAD^{{tree}}')
{REFUSE_TOO_MUCH}
git add -A
record() {{
    index=$(git commit-tree -m "${{branch:-detached}}" ${{head:+-p $head}} "$staged")
    git commit-tree -m "Workspace snapshot" -p "$index" "$@" "$(git write-tree)"
}}
"""
_SNAPSHOT = f"{_GATHER}record"
# git would read every file of a new clone, as they are no older than its index.
_SNAPSHOT_OF_HEAD = """
set -e
index=$(git commit-tree -m "$(git symbolic-ref HEAD)" -p HEAD 'HEAD^{tree}')
git commit-tree -m "Workspace snapshot" -p "$index" 'HEAD^{tree}'
"""
_CHANGED_SINCE = """
find . -path ./.git -prune -o -cnewer "$1" -print | head -n 1
find .git/HEAD .git/index .git/refs -cnewer "$1" 2>/dev/null | head -n 1
"""
_DIFF = f"""{_GATHER}
base=$(git merge-base refs/crewline/start HEAD 2>/dev/null || git mktree </dev/null)
compare() {{ git diff --cached --no-color --no-ext-diff --no-textconv "$@" "$base" --; }}
compare --stat=48 --stat-graph-width=8 --stat-count=50
printf '\\0'
compare | head -c {_MAX_PATCH_BYTES}
"""
# Prints the newest commit since the snapshot that Crewline pushed, if any of those is the clone's
# own work, and then a commit beneath it that is not.
_PUSHED_SINCE = """
set -e
export GIT_DIR="$PWD/.git"
old_head=$(git rev-parse -q --verify "$1~2") || exit 0
since() { git rev-list --ignore-missing --topo-order "$@" "^$old_head" --; }
pushes=$(git --git-dir="$2" for-each-ref --format='%(objectname)' refs/crewline/pushed)
[ "$pushes" ] || exit 0
pushed=$(git merge-base HEAD $pushes) || exit 0
own() {
    since --no-merges -F --committer="<$(git config --local user.email)>" "$@" "$pushed" "^$base"
}
base="refs/remotes/origin/$3"
[ "$(own -1)" ] || exit 0
echo "$pushed"
{ own; since "$pushed"; git rev-list -1 "$old_head" "^$pushed" --; } | sort | uniq -u | head -n 1
"""
_RESTORE = f"""{_GATHER}
before=$1 keep=$2 pushed=$3
old_head=$(git rev-parse -q --verify "$before~2") || :
old_branch=$(git log -1 --format=%s "$before~1")
old_tip=$(git rev-parse -q --verify "$old_branch") || :
# What the task began to ignore is about to be overwritten too, so it is kept too.
git diff --cached -z --name-only --no-renames --diff-filter=D "$before" -- |
    git update-index -z --add --remove --stdin 2>/dev/null || :
git rev-parse -q --verify "$keep" >/dev/null ||
    {{ kept=$(record ${{old_tip:+-p $old_tip}}); git update-ref "$keep" "$kept"; }}
git diff --no-color --stat=48 --stat-graph-width=8 --stat-count=50 "$keep" "$before" --

# What was ignored before the task stays, even if the task changed the rules.
(
    export GIT_INDEX_FILE="$scratch/before"
    git read-tree "$before"
    git ls-files -z ':(glob)**/.gitignore' | git checkout-index -f -z --stdin
)
git ls-files -z -c -i --exclude-standard >"$scratch/ignored"
git update-index -z --force-remove --stdin <"$scratch/ignored"
git read-tree --reset -u "$before"

unset GIT_INDEX_FILE
rm -f .git/index.lock .git/HEAD.lock
for operation in merge rebase cherry-pick; do git $operation --quit 2>/dev/null || :; done
# The next task would move a branch that is merely behind to what was pushed, and undo the undo.
if [ "$pushed" ] && git diff --quiet "$pushed" "$old_head" --; then
    old_head=$pushed
elif [ "$pushed" ]; then
    old_head=$(
        git -c user.name="$(git config --local user.name)" \\
            -c user.email="$(git config --local user.email)" commit-tree -p "$pushed" \\
            -m "Undo earlier work" -m "This restores the files of $old_head." "$old_head^{{tree}}"
    )
fi
if [ "$old_branch" = detached ]; then
    git update-ref --no-deref HEAD "$old_head"
else
    git symbolic-ref HEAD "$old_branch"
    if [ "$old_head" ]; then git update-ref HEAD "$old_head"; else git update-ref -d HEAD; fi
fi
git read-tree "$before~1"
git update-index -q --refresh >/dev/null || :
"""


@dataclass(frozen=True)
class WorkTree:
    path: Path
    borrowed: tuple[Path, ...]
    sandbox: Sandbox

    async def snapshot(self, *, pristine: bool = False) -> str:
        return await self.run(_SNAPSHOT_OF_HEAD if pristine else _SNAPSHOT)

    async def changed_since(self, stamp: Path) -> bool:
        return bool(await self.run(_CHANGED_SINCE, str(stamp), read=(stamp,)))

    async def changes(self) -> Changes:
        summary, _, patch = (await self.run(_DIFF)).partition("\0")
        return Changes(summary.rstrip(), patch)

    async def pushed_since(self, snapshot: str, base: str) -> str:
        """The commit to pass to `restore`, or "" if none of the work has been pushed."""
        if not self.borrowed:
            return ""
        found = (await self.run(_PUSHED_SINCE, snapshot, str(self.borrowed[0]), base)).split()
        if len(found) > 1:
            raise UserError(
                "That work has been pushed along with a merge, a rewrite or others' commits, so"
                " it cannot be taken back alone. Ask the agent to revert it."
            )
        return "".join(found)

    async def restore(self, snapshot: str, keep: str, pushed: str = "") -> str:
        """Safe to repeat. What it replaces goes on the ref `keep`. Returns a list of the files.

        The branch keeps the history up to `pushed`, and gains a commit that takes it back.
        """
        return await self.run(_RESTORE, snapshot, keep, pushed)

    async def shed_ignored(self) -> bool:
        """Delete the ignored files. Returns whether what is left holds unpushed work."""
        return await shed_ignored(self.path, self.borrowed, self.sandbox)

    async def run(self, script: str, *arguments: str, read: tuple[Path, ...] = ()) -> str:
        confinement = Confinement(
            self.path, read=(*self.borrowed, *read), env=environment(_SETTINGS)
        )
        return await run_script(
            self.sandbox, confinement, script, *arguments, seconds=_TIME_LIMIT_SECONDS
        )
