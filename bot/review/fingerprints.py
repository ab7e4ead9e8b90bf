"""Recognises a finding in a later round, though its lines have moved and its words differ.

It goes by the code that the finding points at, so it needs neither line numbers nor old commits.
"""

import asyncio
import hashlib
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from crewline.bot.review.findings import Finding, Severity, Side
from crewline.bot.review.merging import likeness, words_of
from crewline.runner.errors import TooLarge
from crewline.runner.ports import Runner
from crewline.runner.shipping.commands import ReadFile
from crewline.runner.shipping.values import Diff

_SHAPES: tuple[tuple[int, ...], ...] = ((0,), (-1, 0), (0, 1), (-1, 0, 1), (-1, 1))
"""The lines that go into a mark, counted from the marked one."""
_NEAR = 5
_MARKED_LINES = 20
_FILES_AT_ONCE = 8

_ALIKE_ON_SAME_CODE = 0.2
_ALIKE_NEARBY = 0.4
_ALIKE_WITHOUT_CODE = 0.5


@dataclass(frozen=True)
class Fingerprint:
    """Plain data, to be stored with its finding."""

    path: str
    severity: Severity
    words: frozenset[str]
    code: frozenset[str] = frozenset()
    """Marks of its lines. Empty for a whole file, or for lines that the file does not have."""
    gaps: frozenset[str] = frozenset()
    """Marks of each line's two neighbours, which outlast an edit of the line."""
    near: frozenset[str] = frozenset()
    """Marks of the lines around."""

    def repeats(self, earlier: "Fingerprint", changed: Container[str]) -> bool:
        """`changed` has the paths of the present change. A file that has left it may be renamed."""
        is_same_file = self.path == earlier.path
        if not is_same_file and earlier.path in changed:
            return False
        alike = likeness(self.words, earlier.words)
        if not (self.code and earlier.code):
            return is_same_file and alike >= _ALIKE_WITHOUT_CODE
        if shared := len(self.code & earlier.code):
            # On the very same lines, only a worse fault in other words is news.
            is_same_place = 2 * shared >= max(len(self.code), len(earlier.code))
            is_no_worse = self.severity.rank <= earlier.severity.rank
            if alike >= _ALIKE_ON_SAME_CODE or (is_same_file and is_same_place and is_no_worse):
                return True
        is_close = self.gaps & earlier.gaps or self.code & earlier.near
        return bool(is_close) and alike >= _ALIKE_NEARBY


class Source:
    """A file on one side of a change. A mark is a hash of a line, alone or with its neighbours,
    that occurs only once in the file, so two lines that read the same are told apart."""

    def __init__(self, content: bytes | None) -> None:
        text = (content or b"").decode("utf-8-sig", errors="replace")
        self._lines = lines = ["", *("".join(line.split()) for line in text.split("\n")), ""]
        self._counts = {
            shape: Counter(zip(*(lines[offset + 1 :] for offset in shape), strict=False))
            for shape in _SHAPES
        }

    def fingerprint(self, finding: Finding) -> Fingerprint:
        lines = finding.lines
        near = range(lines.start - _NEAR, lines.stop + _NEAR) if lines else ()
        own = self._filled(lines)[:_MARKED_LINES]
        return Fingerprint(
            finding.path,
            finding.severity,
            words_of(finding),
            code=self._code(own),
            gaps=frozenset(mark for line in own if (mark := self._mark(line, (-1, 1)))),
            near=self._code(self._filled(near)[: _MARKED_LINES + 2 * _NEAR]),
        )

    def _filled(self, lines: Iterable[int]) -> list[int]:
        return [line for line in lines if 0 < line < len(self._lines) and self._lines[line]]

    def _code(self, lines: list[int]) -> frozenset[str]:
        marks: set[str] = set()
        for line in lines:
            found = (self._mark(line, shape) for shape in _SHAPES if 0 in shape)
            marks.update([*filter(None, found)] or [self._counted(line)])
        return frozenset(marks)

    def _mark(self, line: int, shape: tuple[int, ...]) -> str | None:
        texts = tuple([self._lines[line + offset] for offset in shape])
        return _hash(shape, texts) if self._counts[shape][texts] == 1 else None

    def _counted(self, line: int) -> str:
        return _hash(self._lines[line], self._lines[:line].count(self._lines[line]))


async def read_fingerprints(
    runner: Runner,
    repository: str,
    merge_base: str | None,
    head: str,
    diff: Diff,
    findings: Sequence[Finding],
) -> tuple[Fingerprint, ...]:
    """One for each finding, which `Anchors.settled` has seen."""
    old_paths = {file.path: file.old_path for file in diff.files if file.old_path}
    turn = asyncio.Semaphore(_FILES_AT_ONCE)

    async def read(path: str, side: Side) -> Source:
        commit, name = (head, path) if side == "new" else (merge_base, old_paths.get(path, path))
        if commit:
            with suppress(TooLarge):
                async with turn:
                    return Source(await runner.execute(ReadFile(repository, commit, name)))
        return Source(None)

    files = list({(finding.path, finding.side) for finding in findings})
    sources = dict(zip(files, await asyncio.gather(*(read(*file) for file in files)), strict=True))
    return tuple(sources[each.path, each.side].fingerprint(each) for each in findings)


def _hash(*parts: object) -> str:
    return hashlib.blake2s(repr(parts).encode(), digest_size=5).hexdigest()
