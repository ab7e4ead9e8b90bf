"""What the author has changed since the last reviewed head.

Comparing the two heads would bring in all that the base branch did meanwhile, after a rebase or a
merge. So each head is compared with its own merge base, and the two changes with each other.
"""

import asyncio
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

from crewline.bot.review.findings import MAX_LINES, Finding
from crewline.runner.errors import NotFound
from crewline.runner.ports import Runner
from crewline.runner.shipping.commands import ReadDiff
from crewline.runner.shipping.values import Diff, FileDiff, Line


@dataclass(frozen=True)
class News:
    """Of one file. With no lines, what is new is its name, its mode or content that is not text."""

    added: tuple[int, ...] = ()
    """As numbered at the head."""
    removed: tuple[int, ...] = ()
    """As numbered at the merge base."""
    undone: int = 0
    """How many lines that the change added or removed before, it no longer does."""


class Located(NamedTuple):
    finding: Finding
    """With its present path and lines. Of lines that are gone, it has none."""
    state: Literal["same", "edited", "gone", "unknown"]
    """Of its lines. Whether the fault is fixed is for the reviewer to say."""


@dataclass(frozen=True)
class Round:
    now: Diff
    """From the merge base to the head."""
    before: Diff | None = None
    """From the last reviewed head's merge base to that head. None makes everything new."""
    between: Diff = field(default=Diff(()))
    """From that head to this one."""

    @cached_property
    def news(self) -> Mapping[str, News]:
        """By path. A file of the change that is missing here is as it was when last reviewed."""
        found = {file.path: self._news(file) for file in self.now.files}
        return {path: news for path, news in found.items() if news}

    @cached_property
    def withdrawn(self) -> tuple[str, ...]:
        """The paths that were part of the change, and no longer are."""
        return tuple(each.path for each in self._before.values() if not self._successor(each))

    def locate(self, finding: Finding) -> Located:
        """Where a finding on the last reviewed head is now."""
        if self.before is None:
            return Located(finding, "unknown")
        earlier = self._before.get(finding.path)
        if earlier and (finding.side == "old" or earlier.status == "removed"):
            return _still_removed(finding, earlier, self._successor(earlier))
        step = self._steps.get(finding.path)
        return _followed(finding, step) if step else Located(finding, "same")

    @cached_property
    def _before(self) -> dict[str, FileDiff]:
        return {file.path: file for file in self.before.files} if self.before else {}

    @cached_property
    def _now(self) -> dict[str, FileDiff]:
        by_origin = {file.old_path: file for file in self.now.files if file.old_path}
        return by_origin | {file.path: file for file in self.now.files}

    @cached_property
    def _steps(self) -> dict[str, FileDiff]:
        """By the path at the last reviewed head."""
        return {file.old_path or file.path: file for file in self.between.files}

    @cached_property
    def _predecessors(self) -> dict[str, FileDiff]:
        pairs = ((self._successor(file), file) for file in self._before.values())
        return {file.path: earlier for file, earlier in pairs if file}

    def _successor(self, earlier: FileDiff) -> FileDiff | None:
        names = (self._steps.get(earlier.path, earlier).path, earlier.old_path or "")
        return next(filter(None, map(self._now.get, names)), None)

    def _news(self, file: FileDiff) -> News | None:
        earlier = self._predecessors.get(file.path)
        is_same_form = earlier is not None and _form(earlier) == _form(file)
        if earlier and (earlier.old_blob, earlier.new_blob) == (file.old_blob, file.new_blob):
            return None if is_same_form else News()
        step = self._steps.get(earlier.path) if earlier else None
        added, lost = _fresh(_added(file), _added(earlier), _added(step))
        # Lines that both steps remove were there at the last head, whatever they read like.
        lately = {line.text for line in _removed(step) if line.text.strip()}
        removed, restored = _fresh(
            _removed(file),
            _removed(earlier),
            [line for line in _removed(file) if line.text in lately],
        )
        news = News(added, removed, lost + restored)
        is_readable = earlier and not any(each.binary or each.too_large for each in (file, earlier))
        return None if news == News() and is_same_form and is_readable else news


async def read_round(
    runner: Runner, repository: str, now: Diff, head: str, last: tuple[str | None, str] | None
) -> Round:
    """`last` is the merge base and the head of the last review. `now` needs its hunks."""
    if last is None:
        return Round(now)
    try:
        before, between = await asyncio.gather(
            runner.execute(ReadDiff(repository, *last)),
            runner.execute(ReadDiff(repository, last[1], head)),
        )
    except NotFound:  # A force push has dropped it, and the mirror has let it go.
        return Round(now)
    return Round(now, before, between)


def _form(file: FileDiff) -> object:
    """What the change does to a file, apart from its content."""
    name = file.path if file.status in ("added", "renamed") else None
    return file.status, name, file.new_mode if file.new_mode != file.old_mode else None


def _lines(file: FileDiff | None) -> Iterable[Line]:
    return (line for hunk in (file.hunks if file else ()) for line in hunk.lines())


def _added(file: FileDiff | None) -> list[Line]:
    return [line for line in _lines(file) if line.old is None]


def _removed(file: FileDiff | None) -> list[Line]:
    return [line for line in _lines(file) if line.new is None]


def _fresh(now: list[Line], before: list[Line], lately: list[Line]) -> tuple[tuple[int, ...], int]:
    """The numbers of the lines of `now` that are new, and how many of `before` are not there.

    A line in `lately` is new even if `before` has its like, as when it was moved.
    """
    unmatched, recent, fresh = Counter(line.text for line in before), set(lately), []
    for line in now:
        if line in recent or not unmatched[line.text]:
            fresh.append(line.new or line.old or 0)
        else:
            unmatched[line.text] -= 1
    return tuple(fresh), unmatched.total()


def _followed(finding: Finding, step: FileDiff) -> Located:
    finding = replace(finding, path=step.path)
    if step.status == "removed":
        return Located(_on(finding, []), "gone")
    if step.old_blob == step.new_blob:
        return Located(finding, "same")
    if not finding.lines:
        return Located(finding, "edited")
    if not step.hunks:
        return Located(_on(finding, []), "unknown")
    places = [_place(line, step) for line in finding.lines]
    lines = sorted({line for found, _ in places for line in found})
    if all(is_kept for _, is_kept in places) and lines[-1] - lines[0] < len(places):
        return Located(_on(finding, lines), "same")
    lines = _moved(finding, step) or lines
    return Located(replace(_on(finding, lines), suggestion=None), "edited" if lines else "gone")


def _moved(finding: Finding, step: FileDiff) -> list[int]:
    """Where its lines were added again, if all were removed and there is just one such place."""
    texts = [line.text.split() for line in _removed(step) if (line.old or 0) in finding.lines]
    if len(texts) < len(finding.lines):
        return []
    added = {line.new: line.text.split() for line in _added(step) if line.new}
    runs = (range(start, start + len(texts)) for start in added if added[start] == texts[0])
    found = [run for run in runs if [added.get(line) for line in run] == texts]
    return list(found[0]) if len(found) == 1 else []


def _place(old: int, step: FileDiff) -> tuple[list[int], bool]:
    """Where a line is after the step, and whether it was kept. Else, what took its place."""
    shift = 0
    for hunk in step.hunks:
        if old < hunk.old_start:
            break
        if old >= hunk.old_start + hunk.old_lines:
            shift += hunk.new_lines - hunk.old_lines
            continue
        rows = list(hunk.lines())
        at = next(index for index, row in enumerate(rows) if row.old == old)
        if kept := rows[at].new:
            return [kept], True
        end = next((i for i in range(at, len(rows)) if None not in rows[i]), len(rows))
        instead = [row for row in rows[at:end] if row.new]
        # It may only have been indented, or have got another line ending.
        alike = [row for row in instead if row.text.split() == rows[at].text.split()]
        return [row.new for row in alike[:1] or instead if row.new], False
    return [old + shift], True


def _still_removed(finding: Finding, earlier: FileDiff, file: FileDiff | None) -> Located:
    """Its numbers are those of a merge base, which may have moved."""
    if file is None:
        return Located(_on(finding, []), "gone")
    finding = replace(finding, path=file.path)
    if not finding.lines:
        return Located(finding, "same" if file.new_blob == earlier.new_blob else "edited")
    was = [line for line in _removed(earlier) if (line.old or 0) in finding.lines]
    if not was:
        return Located(finding, "unknown")
    removed, lines = _removed(file), []
    for line in was:
        if alike := [row.old for row in removed if row.old and row.text == line.text]:
            lines.append(min((abs(old - (line.old or 0)), old) for old in alike)[1])
    state: Literal["same", "edited"] = "same" if len(set(lines)) == len(was) else "edited"
    return Located(_on(finding, sorted(lines)), state if lines else "gone")


def _on(finding: Finding, lines: list[int]) -> Finding:
    if not lines:
        return replace(finding, line=None, end_line=None, suggestion=None)
    return replace(finding, line=lines[0], end_line=min(lines[-1], lines[0] + MAX_LINES - 1))
