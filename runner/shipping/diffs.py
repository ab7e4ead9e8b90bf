"""Reads the difference between two commits, with one run of git however many files it has."""

import asyncio
import re
from collections.abc import Collection, Iterator
from dataclasses import replace

from crewline.runner.shipping.paths import spelled
from crewline.runner.shipping.store import EMPTY_TREE, Bytes, Store
from crewline.runner.shipping.values import FileDiff, Hunk, Status

MAX_FILE_BYTES = 2 * 1024 * 1024
MAX_DIFF_BYTES = 128 * 1024 * 1024

COMPARE = ("diff-tree", "-r", "-M", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none")

_ENTRY = re.compile(rb":(\d+) (\d+) (\w+) (\w+) (?:R\d+\0([^\0]+)|\w)\0([^\0]+)\0")
_COUNTS = re.compile(rb"([\d-]+)\t([\d-]+)\t(?:\0[^\0]+\0)?[^\0]+\0")
_HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
_NEXT_FILE = b"\ndiff --git "
_NO_MODE = b"000000"


async def read_diff(
    store: Store, old: str | None, new: str, *, hunks: bool, paths: Collection[str] | None = None
) -> tuple[FileDiff, ...]:
    # git is not given the paths: it would no longer see that one of them was renamed.
    form = ("--raw", "--numstat", "-z", *(("--patch", "--unified=3") if hunks else ()))
    wanted = None if paths is None else frozenset(paths)
    async with store.mapped(*COMPARE, *form, old or EMPTY_TREE, new, "--") as printed:
        return await asyncio.to_thread(lambda: tuple(_files(printed, hunks, wanted)))


def files_listed(printed: bytes) -> list[FileDiff]:
    """From `--raw --numstat -z`."""
    return list(_files(printed, False, None))


def _files(printed: Bytes, hunks: bool, wanted: frozenset[str] | None) -> Iterator[FileDiff]:
    """git prints an entry for each file, then each one's counts, then each one's patch."""
    entries, at = [], 0
    while entry := _ENTRY.match(printed, at):
        entries.append(entry.groups())
        at = entry.end()
    files = []
    for fields in entries:
        counts = _COUNTS.match(printed, at)
        assert counts
        files.append(_file(fields, counts[1], counts[2]))
        at = counts.end()

    room = MAX_DIFF_BYTES
    for file in files:
        start = at
        # A file that becomes a link, or the like, is printed as removed and then as added.
        modes = {mode[:2] for mode in (file.old_mode, file.new_mode) if mode}
        for _ in modes if hunks else ():
            at = printed.find(_NEXT_FILE, at) + 1 or len(printed)
        if wanted is not None and wanted.isdisjoint((file.path, file.old_path)):
            continue
        if not (hunks and (file.added or file.removed)):
            yield file
        elif at - start > min(MAX_FILE_BYTES, room):
            yield replace(file, too_large=True)
        else:
            room -= at - start
            yield replace(file, hunks=tuple(_hunks(printed[start:at].decode(errors="replace"))))


def _file(fields: tuple[bytes, ...], added: bytes, removed: bytes) -> FileDiff:
    old_mode, new_mode, old_blob, new_blob, old_path, path = fields
    existed, exists, binary = old_mode != _NO_MODE, new_mode != _NO_MODE, added == b"-"
    status: Status = "renamed" if old_path else "modified"
    return FileDiff(
        path=spelled(path),
        old_path=spelled(old_path) if old_path else None,
        status="added" if not existed else status if exists else "removed",
        old_mode=old_mode.decode() if existed else None,
        new_mode=new_mode.decode() if exists else None,
        old_blob=old_blob.decode() if existed else None,
        new_blob=new_blob.decode() if exists else None,
        added=0 if binary else int(added),
        removed=0 if binary else int(removed),
        binary=binary,
    )


def _hunks(patch: str) -> Iterator[Hunk]:
    for part in patch.removesuffix("\n").split(_NEXT_FILE.decode()):
        for rest in part.split("\n@@ ")[1:]:
            text = f"@@ {rest}\n"
            header = _HUNK.match(text)
            assert header
            old_start, old_lines, new_start, new_lines = map(int, header.groups("1"))
            yield Hunk(old_start, old_lines, new_start, new_lines, text)
