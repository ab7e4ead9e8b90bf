"""Where in a diff a finding can be shown. One anchor that GitHub refuses sinks a whole review."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cache
from typing import Literal

from crewline.bot.publish.structure import fenced
from crewline.bot.review.findings import Finding
from crewline.bot.review.paths import Names
from crewline.runner.shipping.paths import raw
from crewline.runner.shipping.values import Diff, FileDiff, Hunk, Line

# Past these, GitHub does not show a file's diff: "Diff limits", in its "Repository limits".
_MOST_LINES = 20_000
_MOST_BYTES = 500_000

_NO_FINAL_NEWLINE = "\n\\ "


@dataclass(frozen=True)
class Anchor:
    """In the terms of an `InlineComment`."""

    path: str
    line: int
    """The last one."""
    side: Literal["LEFT", "RIGHT"] = "RIGHT"
    start_line: int | None = None
    suggestion: str | None = None
    """The finding's, if putting it in place of exactly these lines gives what was meant."""


class Outside(StrEnum):
    """Why a finding has no anchor, in words that can be shown."""

    WHOLE_FILE = "about the whole file"
    UNCHANGED_FILE = "in a file that this change leaves alone"
    UNCHANGED_LINES = "outside the changed lines"
    NOT_SHOWN = "in a file whose diff is not shown"


class Anchors:
    """For the diff from the merge base to the head. Make one for all the findings of a review."""

    def __init__(self, diff: Diff) -> None:
        self._files = {file.old_path: file for file in diff.files if file.old_path}
        self._files |= {file.path: file for file in diff.files}
        self._names = Names(self._files)
        self._rows: dict[Hunk, tuple[Line, ...]] = {}
        self._is_shown = cache(lambda path: _is_shown(self._files[path]))

    def file(self, path: str) -> FileDiff | None:
        return self._files.get(self._names.find(path) or "")

    def settled(self, finding: Finding) -> Finding:
        """With the path as the diff has it, and the only side that an added or removed file has."""
        if not (file := self.file(finding.path)):
            return replace(finding, path=finding.path.removeprefix("./") or finding.path)
        if file.status in ("added", "removed"):
            return replace(finding, path=file.path, side="new" if file.new_mode else "old")
        return replace(finding, path=file.path)

    def place(self, finding: Finding) -> Anchor | Outside:
        """A range that leaves its hunk is cut down to the hunk in which most of it changed."""
        if not (file := self.file(finding.path)):
            return Outside.UNCHANGED_FILE
        if not finding.lines:
            return Outside.WHOLE_FILE
        if not self._is_shown(file.path):
            return Outside.NOT_SHOWN
        finding = self.settled(finding)
        parts = [(hunk, rows) for hunk in file.hunks if (rows := self._within(hunk, finding))]
        if not parts:
            return Outside.UNCHANGED_LINES
        hunk, rows = max(parts, key=lambda part: sum(None in row for row in part[1]))
        if deleted := [row.old for row in rows if row.old and not row.new]:
            return _anchor(file, deleted, "LEFT")
        # Lines that stay take comments on the right only.
        anchor = _anchor(file, [row.new for row in rows if row.new], "RIGHT")
        return replace(anchor, suggestion=_applicable(finding, file, hunk, rows))

    def _within(self, hunk: Hunk, finding: Finding) -> list[Line]:
        lines, is_old = finding.lines, finding.side == "old"
        start = hunk.old_start if is_old else hunk.new_start
        if not start - len(lines) < lines.start < start + max(hunk.old_lines, hunk.new_lines):
            return []
        if hunk not in self._rows:
            self._rows[hunk] = tuple(hunk.lines())
        return [row for row in self._rows[hunk] if ((row.old if is_old else row.new) or 0) in lines]


def suggestion_block(
    finding: Finding, placed: Anchor | Outside, clean: Callable[[str], str]
) -> str:
    """Markdown that is ready to post, or nothing. `clean` is `OutputFilter.markdown`.

    Code that the filter alters, as by masking a secret, must not be committed with one click.
    """
    if isinstance(placed, Anchor) and placed.suggestion is not None:
        block = fenced(placed.suggestion, "suggestion")
        if block.startswith("`") and f"\n{placed.suggestion}\n" in block and clean(block) == block:
            return block
    return clean(fenced(finding.suggestion.removesuffix("\n"))) if finding.suggestion else ""


def _anchor(file: FileDiff, lines: list[int], side: Literal["LEFT", "RIGHT"]) -> Anchor:
    return Anchor(file.path, lines[-1], side, lines[0] if len(lines) > 1 else None)


def _is_shown(file: FileDiff) -> bool:
    kinds = {mode[:2] for mode in (file.old_mode, file.new_mode) if mode}
    return (
        not (file.binary or file.too_large)
        and len(kinds) == 1  # Of a file that becomes a link, git prints two diffs.
        and raw(file.path) == file.path.encode()  # JSON cannot name a path that is not UTF-8.
        and sum(hunk.text.count("\n") for hunk in file.hunks) <= _MOST_LINES
        and sum(len(hunk.text.encode()) for hunk in file.hunks) <= _MOST_BYTES
    )


def _applicable(finding: Finding, file: FileDiff, hunk: Hunk, rows: list[Line]) -> str | None:
    """A comment can carry neither a line's ending nor bytes that are not UTF-8."""
    if finding.suggestion is None or finding.side == "old" or len(rows) != len(finding.lines):
        return None
    code = finding.suggestion.removesuffix("\n")
    present = "\n".join(row.text for row in rows)
    ends_bare = rows[-1].new == hunk.new_start + hunk.new_lines - 1 and _ends_bare(hunk)
    is_clean = (
        file.new_mode in ("100644", "100755")
        and code != present
        and not ends_bare
        and {"\r", "\ufffd", "\ufeff"}.isdisjoint(present + code)
        and (_is_fenced(present) or not _is_fenced(code))
    )
    return code if is_clean else None


def _ends_bare(hunk: Hunk) -> bool:
    """Whether its last line on the new side ends the file without a newline."""
    before, mark, _ = hunk.text.rpartition(_NO_FINAL_NEWLINE)
    return bool(mark) and not before.rpartition("\n")[2].startswith("-")


def _is_fenced(code: str) -> bool:
    """Unless it replaces a code block, such a suggestion has been wrapped by mistake."""
    return code.startswith("```") and code.endswith("\n```")
