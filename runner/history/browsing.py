"""Any workspace's diff, in pages. git runs in the sandbox, and writes nothing to the workspace."""

import asyncio
import os
import re
from dataclasses import dataclass

from crewline.runner.errors import NotFound, UserError
from crewline.runner.group_folder import group_folder
from crewline.runner.history import commands as c
from crewline.runner.pool import roster
from crewline.runner.pool.parts import Parts
from crewline.runner.sandbox import Confinement
from crewline.runner.shipping.diffs import files_listed
from crewline.runner.shipping.paths import raw
from crewline.runner.shipping.values import FileDiff
from crewline.runner.workspaces.git import REFUSE_TOO_MUCH, GitError, environment, output
from crewline.runner.workspaces.guard import git_folders
from crewline.runner.workspaces.layout import START

_TIME_LIMIT_SECONDS = 60
_MAX_PAGE = 100_000
_LINE_BYTES = 1000
_MORE = "\nmore"
_NEXT_FILE = re.compile(r"^file$", re.MULTILINE)
_SETTINGS = {"core.looseCompression": "0", "core.splitIndex": "false", "core.safecrlf": "false"}

# Prints lines `from` to `to` of files `first` to `last`. A file that changes its type is printed
# by git twice, under one header.
_WINDOW = rf"""
/^diff --git / {{
    if ($0 != header) {{ n = 0; if (++file > last) exit; if (file >= first) print "file" }}
    header = $0; within = 0; next
}}
file < first {{ next }}
/^@@ / {{ within = 1; old = int(substr($2, 2)); new = int(substr($3, 2)) }}
!within {{ next }}
++n > to {{ if (n == to + 1) print "more"; next }}
n == from && !/^@@ / {{ print "@@ -" old " +" new " @@" }}
n >= from {{ print (length($0) > {_LINE_BYTES} ? substr($0, 1, {_LINE_BYTES}) " [...]" : $0) }}
/^[- ]/ {{ old++ }}
/^[+ ]/ {{ new++ }}
"""
_SCRIPT = f"""
set -e
window=$1 first=$2 last=$3 from=$4 to=$5
shift 5
export GIT_DIR="$PWD/.git" GIT_WORK_TREE="$PWD"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
index=$(git rev-parse --git-path index)
[ ! -e "$index" ] || cp -p "$index" "$scratch/index"
mkdir -p "$scratch/objects/info"
git rev-parse --git-path objects >"$scratch/objects/info/alternates"
export GIT_INDEX_FILE="$scratch/index" GIT_OBJECT_DIRECTORY="$scratch/objects"
{REFUSE_TOO_MUCH}
git add -A --ignore-errors || [ $? = 1 ]
for start in {START} origin/HEAD '@{{upstream}}' main master HEAD; do
    base=$(git merge-base "$start" HEAD 2>/dev/null) && break
done
[ -z "$base" ] || git log -1 --no-show-signature --format='%h %s' "$base"
base=${{base:-$(git mktree </dev/null)}}
compare() {{
    git -c diff.suppressBlankEmpty=false diff --cached -M --no-color --no-ext-diff --no-textconv \\
        --submodule=short "$base" "$@"
}}
# Each looks for renames, which takes most of the time.
compare -U3 -- "$@" | tr '\\0' ' ' |
    awk -v first="$first" -v last="$last" -v from="$from" -v to="$to" "$window" >"$scratch/patch" &
printf '\\0'
compare --raw --numstat -z -- "$@"
printf '\\0'
wait $!
cat "$scratch/patch"
"""


@dataclass(frozen=True)
class DiffCommands:
    parts: Parts

    async def read_diff(self, command: c.ReadDiff) -> c.DiffPage:
        if not 1 <= command.page <= _MAX_PAGE:
            raise UserError(f"Pages are numbered from 1 to {_MAX_PAGE:,}.")
        names = [raw(path) for path in (command.path, command.old_path) if path]
        if any(b"\0" in name or len(name) > 4096 for name in names):
            raise UserError("A path has at most 4,096 bytes, and no NUL.")
        sandbox, place = self.parts.launcher.worksites.sandbox, await self._place(command)
        paths = [f":(literal){os.fsdecode(name)}" for name in names]
        # The sandbox hides a home that lies in the folder, so its files would seem deleted.
        if (home := self.parts.launcher.places.home).is_relative_to(place.workdir):
            paths.append(f":(exclude,literal){home.relative_to(place.workdir)}")
        argv = ("sh", "-c", _SCRIPT, "sh", _WINDOW, *map(str, _window(command)), *paths)
        try:
            result = await sandbox.run(argv, place, timeout=_TIME_LIMIT_SECONDS)
            if result.returncode:
                output(result)
        except (GitError, TimeoutError) as error:
            cause = str(error) or f"git took more than {_TIME_LIMIT_SECONDS} s"
            raise UserError(f"The changes could not be read: {cause}") from None
        return await asyncio.to_thread(_page, result.stdout, command)

    async def _place(self, command: c.ReadDiff) -> Confinement:
        places, workspaces = self.parts.launcher.places, self.parts.launcher.worksites.workspaces
        await roster.group_row(self.parts.db, group := command.group)
        checkout, _ = await roster.workspace_of(self.parts.db, group)
        declared = self.parts.settings.groups.get(group)
        if command.agent is not None:
            agents = declared.agents if declared else []
            if not any(one.id == command.agent and one.workspace == "own" for one in agents):
                raise NotFound(f"No agent of `{group}` with that id has a clone of its own.")
            folder = places.workspaces / f"{group}@{command.agent}"
        elif declared and declared.folder:
            folder = group_folder(places, declared.folder)
        else:
            folder = workspaces.path(group)
        if not folder.is_dir():
            raise UserError("There is no workspace now. One is made when an agent starts.")
        if (git := git_folders(folder)) is None:
            raise UserError(
                "The workspace is no git repository, so it has no base to compare with."
            )
        read = (*workspaces.borrowed(checkout), *([git.common] if git.own != git.common else []))
        return Confinement(folder, workdir_writable=False, read=read, env=environment(_SETTINGS))


def _window(command: c.ReadDiff) -> tuple[int, int, int, int]:
    """The first and last file, and the first and last line of each, counted from 1."""
    page = command.page
    if command.path:
        return 1, 2, (page - 1) * c.LINES_OF_ONE + 1, page * c.LINES_OF_ONE
    return (page - 1) * c.FILES_IN_PAGE + 1, page * c.FILES_IN_PAGE, 1, c.LINES_OF_EACH


def _page(printed: bytes, command: c.ReadDiff) -> c.DiffPage:
    base, _, rest = printed.partition(b"\0")
    listing, _, patches = rest.rpartition(b"\0")
    every, (first, last, _, _) = files_listed(listing), _window(command)
    texts = _NEXT_FILE.split(patches.decode(errors="replace"))[1:]
    files = tuple(map(_changed, every[first - 1 : last], texts))
    return c.DiffPage(
        base.decode(errors="replace").strip(),
        len(every),
        sum(file.added for file in every),
        sum(file.removed for file in every),
        files,
        any(file.more for file in files) if command.path else len(every) > last,
    )


def _changed(file: FileDiff, text: str) -> c.ChangedFile:
    text, note = text.removesuffix("\n"), None
    if file.binary:
        note = "Binary"
    elif file.old_mode and file.new_mode and file.old_mode != file.new_mode:
        note = f"Mode {file.old_mode} → {file.new_mode}"
    patch, more = text.removesuffix(_MORE).removeprefix("\n"), text.endswith(_MORE)
    return c.ChangedFile(
        file.path, file.old_path, file.status, file.added, file.removed, note, patch, more
    )
