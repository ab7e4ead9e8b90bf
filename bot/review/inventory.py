"""Every file that a change touches, by git's account and not the reviewer's."""

import asyncio
import json
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from crewline.bot.review.attributes import FILE, Attributes
from crewline.bot.review.paths import ROOT, folders_of
from crewline.runner.ports import Runner
from crewline.runner.shipping.commands import ListFiles, ReadFile
from crewline.runner.shipping.values import Diff, FileDiff, Status

Hint = Literal["generated", "vendored"]

_ATTRIBUTES: dict[str, Hint] = {"linguist-vendored": "vendored", "linguist-generated": "generated"}
_VENDORED = re.compile(r"(?:^|/)(?:vendor|vendored|_vendor|third[_-]party|node_modules)/")
_GENERATED = re.compile(
    r"(?:\.lock|-lock\.(?:json|yaml)|(?:^|/)go\.sum|\.min\.(?:js|css)|\.pb\.(?:go|cc|h)|_pb2\.pyi?)$"
)
# What steers agents, CI or git must be read, wherever it lies.
_STEERING = re.compile(
    r"(?:^|/)(?:\.(?:agents|claude|codex|crewline|github|opencode|pi)/"
    r"|(?:(?:agents|claude)(?:\.\w+)?\.md|\.mcp\.json|opencode\.jsonc?|\.git(?:attributes|modules))$)",
    re.IGNORECASE,
)
_KINDS = {"120000": "link", "160000": "submodule"}


@dataclass(frozen=True, slots=True)
class Entry:
    path: str
    status: Status
    added: int = 0
    removed: int = 0
    old_path: str | None = None
    notes: tuple[str, ...] = ()
    """Such as `binary`, `link` or `mode 100644 to 100755`."""
    hint: Hint | None = None
    """What the base branch takes the file for. The change itself has no say."""


def inventory(
    diff: Diff, base_files: Collection[str] = (), attributes: Mapping[str, str] | None = None
) -> tuple[Entry, ...]:
    """`attributes` has the text of the base branch's `.gitattributes` files, by folder."""
    base = _Base(base_files, attributes or {})
    return tuple(
        Entry(f.path, f.status, f.added, f.removed, f.old_path, _notes(f), base.hint(f))
        for f in diff.files
    )


async def read_inventory(
    runner: Runner, repository: str, base: str | None, diff: Diff
) -> tuple[Entry, ...]:
    """`base` is the tip of the base branch. `diff` is from the merge base, and needs no hunks."""
    if base is None:
        return inventory(diff)
    files = frozenset(await runner.execute(ListFiles(repository, base)))
    paths = (path for file in diff.files for path in (file.path, file.old_path) if path)
    folders = {folder for path in paths for folder in folders_of(path)}
    names = {each: name for each in folders if (name := each.removeprefix(ROOT) + FILE) in files}
    reads = (runner.execute(ReadFile(repository, base, name)) for name in names.values())
    texts = [(each or b"").decode("utf-8-sig", "replace") for each in await asyncio.gather(*reads)]
    return inventory(diff, files, dict(zip(names, texts, strict=True)))


def outline(entries: Sequence[Entry], limit: int = 300) -> str:
    """For a prompt: at most `limit` lines, and one more for what even they cannot hold.

    Files are summed up by folder as far as needed, the fullest folders first.
    """
    rows = {entry.path: [entry] for entry in entries}
    inside: dict[str, list[str]] = defaultdict(list)
    for entry in entries:
        for name, folder in pairwise([entry.path, *folders_of(entry.path)][:-1]):
            inside[folder].append(name)
    for folder in sorted(inside, key=lambda name: (-name.count("/"), -len(inside[name]))):
        if len(rows) <= limit:
            break
        rows[folder] = [entry for name in set(inside[folder]) for entry in rows.pop(name)]
    names = sorted(rows)
    lines = [_row(name, rows[name]) for name in names[:limit]]
    if rest := [entry for name in names[limit:] for entry in rows[name]]:
        lines.append(f"and {_summary(rest)}")
    return "\n".join(lines)


class _Base:
    def __init__(self, files: Collection[str], attributes: Mapping[str, str]) -> None:
        self._files = frozenset(files)
        self._attributes = Attributes(attributes, _ATTRIBUTES)
        self._vendored = {_vendor_folder(path) for path in files} - {None}

    def hint(self, file: FileDiff) -> Hint | None:
        """Moving a file among vendored ones does not make it one."""
        hint = self._hint(file.path)
        return hint if not file.old_path or self._hint(file.old_path) == hint else None

    def _hint(self, path: str) -> Hint | None:
        if _STEERING.search(path):
            return None
        said = self._attributes.of(path)
        # A name counts only if the base branch has it, since the change can choose its own.
        by_name = {
            "vendored": _vendor_folder(path) in self._vendored,
            "generated": path in self._files and bool(_GENERATED.search(path)),
        }
        for attribute, hint in _ATTRIBUTES.items():
            if by_name[hint] if said.get(attribute) is None else said[attribute]:
                return hint
        return None


def _vendor_folder(path: str) -> str | None:
    return path[: found.end()] if (found := _VENDORED.search(path)) else None


def _notes(file: FileDiff) -> tuple[str, ...]:
    old, new = file.old_mode, file.new_mode
    notes = (
        file.binary and "binary",
        _KINDS.get(new or old or ""),
        old and new and old != new and f"mode {old} to {new}",
        _STEERING.search(file.path) and "steers agents, CI or git",
    )
    return tuple(note for note in notes if note)


def _row(name: str, entries: list[Entry]) -> str:
    if name.endswith("/"):
        return f"{_quoted(name)}: {_summary(entries)}"
    (entry,) = entries
    status = f"renamed from {_quoted(entry.old_path)}" if entry.old_path else entry.status
    return f"{_quoted(name)}: {', '.join([status, _size(entries), *_remarks(entry)])}"


def _summary(entries: list[Entry]) -> str:
    remarks = Counter(remark for entry in entries for remark in _remarks(entry))
    counted = (f"{count:,} {remark}" for remark, count in sorted(remarks.items()))
    files = f"{len(entries):,} file{'s' * (len(entries) > 1)}"
    return ", ".join([files, _size(entries), *counted])


def _remarks(entry: Entry) -> Iterable[str]:
    return filter(None, (*entry.notes, entry.hint))


def _size(entries: list[Entry]) -> str:
    return f"+{sum(each.added for each in entries)} -{sum(each.removed for each in entries)}"


def _quoted(path: str) -> str:
    """A name must not pass for further lines of the list."""
    return path if path.isprintable() else json.dumps(path)
