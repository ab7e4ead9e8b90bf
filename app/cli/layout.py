"""Fitting text to a terminal. All that enters a cell or a paragraph is made inert first."""

import os
import re
import shutil
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import typer

from crewline.app.terminal import inert, one_line

INDENT = "  "
_UNLIMITED = 100_000
_WORD = re.compile(r"\s*\S+")


class Cell(NamedTuple):
    text: str
    colour: str | None = None


def columns() -> int:
    """A program that reads the output gets each line whole."""
    return max(shutil.get_terminal_size().columns, 30) if sys.stdout.isatty() else _UNLIMITED


def paint(text: str, colour: str | None = None, *, bold: bool = False) -> str:
    if not (text and (colour or bold) and sys.stdout.isatty()) or os.environ.get("NO_COLOR"):
        return text
    return typer.style(text, fg="bright_black" if colour == "grey" else colour, bold=bold or None)


def show(lines: Iterable[str]) -> None:
    if text := "\n".join(lines):
        print(text, flush=True)


def show_progress(text: str) -> None:
    """On standard error, so that standard output has only the result."""
    print(inert(text), file=sys.stderr, flush=True)


def cells(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def fit(text: str, width: int) -> str:
    """One line of at most this many cells."""
    line = one_line(text, _UNLIMITED)
    return line if cells(line) <= width else _cut(line, width - 1) + "…"


def table(
    rows: Sequence[Sequence[str | Cell]],
    width: int,
    heads: Sequence[str] = (),
    indent: str = "",
    spare: str | None = None,
) -> list[str]:
    """A line for the heads and one for each row, without the columns that are empty.

    To fit, the column whose head is `spare` goes, and then the widest give way.
    """
    grid = [[cell if isinstance(cell, Cell) else Cell(cell) for cell in row] for row in rows]
    kept = [place for place, column in enumerate(zip(*grid, strict=True)) if _filled(column)]
    if heads:
        grid.insert(0, [Cell(head, "grey") for head in heads])
    sizes = {at: max(cells(fit(row[at].text, width)) for row in grid) for at in kept}

    def excess() -> int:
        return len(indent) + sum(sizes.values()) + 2 * (len(sizes) - 1) - width

    if spare and excess() > 0:
        sizes.pop(heads.index(spare), None)
    while excess() > 0:
        sizes[max(sizes, key=sizes.__getitem__)] -= 1
    lines = ("  ".join(_padded(row[at], size) for at, size in sizes.items()) for row in grid)
    return [(indent + line).rstrip() for line in lines]


def paragraph(text: str, width: int, indent: str = "", most: int | None = None) -> list[str]:
    """Wrapped, and cut to `most` lines. Each is indented, so none can pass for one of ours."""
    lines: list[str] = []
    room = width - len(indent)
    for line in _wrapped(inert(text.replace("\r\n", "\n").strip("\n").expandtabs(4)), room):
        if len(lines) == most:
            lines[-1] = indent + _cut(lines[-1].removeprefix(indent), room - 2) + " …"
            break
        lines.append(indent + line)
    return lines


def span(seconds: float) -> str:
    for unit, size in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= size:
            return f"{seconds // size:.0f}{unit}"
    return f"{max(seconds, 0) // 1:.0f}s"


def ago(moment: float) -> str:
    return f"{span(time.time() - moment)} ago"


def amount(number: int) -> str:
    for unit, size in (("B", 10**9), ("M", 10**6), ("k", 10**3)):
        if number >= size:
            return f"{number * 10 // size / 10:.1f}{unit}"
    return str(number)


def words(value: Any) -> str:
    return str(value).replace("_", " ")


def _wrapped(text: str, width: int) -> Iterator[str]:
    for source in text.split("\n"):
        line, used = "", 0
        for word in _WORD.findall(source.rstrip()):
            if line and used + cells(word) > width:
                yield line
                line, used, word = "", 0, word.lstrip()
            while not line and (head := _cut(word, width)) != word:
                yield head
                word = word[len(head) :]
            line, used = line + word, used + cells(word)
        yield line


def _cut(text: str, width: int) -> str:
    text = text[: max(width, 0)]
    while (excess := cells(text) - width) > 0 and text:
        text = text[: -max(excess // 2, 1)]
    return text


def _filled(column: Iterable[Cell]) -> bool:
    return any(cell.text for cell in column)


def _padded(cell: Cell, size: int) -> str:
    text = fit(cell.text, size)
    return paint(text, cell.colour) + " " * (size - cells(text))
