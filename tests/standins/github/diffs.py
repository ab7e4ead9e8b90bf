"""A pull request's diff as GitHub shows it, and the lines that can be commented on."""

import re
from functools import lru_cache
from typing import NamedTuple

HEADER = re.compile(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)
NOTHING = "0" * 40
SUBMODULE = "160000"


class Change(NamedTuple):
    old_mode: str
    mode: str
    old_blob: str
    blob: str
    status: str
    old_path: str
    path: str


@lru_cache(64)
def changes(git, base, head):
    """By path, from the merge base, with renames."""
    raw = git.run("diff", "-M", "--raw", "--no-abbrev", "-z", f"{base}...{head}")
    fields, found = iter(raw.split("\0")[:-1]), {}
    for field in fields:
        *sides, status = field.removeprefix(":").split()
        old_path = next(fields)
        path = next(fields) if status.startswith("R") else old_path
        found[path] = Change(*sides, status[0], old_path, path)
    return found


@lru_cache(1024)
def patch(git, change):
    """Empty for a binary file, and where only the name or the mode changed."""

    def blob(mode, sha):
        if sha != NOTHING and mode != SUBMODULE:
            return sha
        text = "" if sha == NOTHING else f"Subproject commit {sha}\n"
        return git.run("hash-object", "-w", "--stdin", stdin=text.encode())

    shown = git.run("diff", blob(change.old_mode, change.old_blob), blob(change.mode, change.blob))
    _, mark, hunks = shown.partition("\n@@")
    return (mark + hunks).removeprefix("\n")


def place(patch, side, line):
    """The number of the line's hunk, and that hunk's rows down to it. None outside the diff."""
    hunks, rows, number = 0, [], 0
    for row in patch.split("\n") if patch else ():
        if header := HEADER.match(row):
            hunks, rows, number = hunks + 1, [row], int(header[1 if side == "LEFT" else 3]) - 1
            continue
        rows.append(row)
        if row[0] in (" -" if side == "LEFT" else " +"):
            number += 1
            if number == line:
                return hunks, rows
    return None


def followed(git, path, first, last, old, new):
    """Where the last of these lines is at a later commit. None if any of them has changed."""
    shift = 0
    shown = git.run("--literal-pathspecs", "diff", "--no-renames", "-U0", old, new, "--", path)
    for hunk in HEADER.finditer(shown):
        start, removed, added = int(hunk[1]), int(hunk[2] or 1), int(hunk[4] or 1)
        if start + max(removed, 1) <= first:
            shift += added - removed
        elif start < last or (removed and start == last):
            return None
    return last + shift
