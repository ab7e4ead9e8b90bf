"""A CLI's records, one after another in either direction. The agent may have written anything."""

import json
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from crewline.runner.pool.folders import MAX_RECORD_BYTES
from crewline.runner.sandbox import read_file

TOO_LONG = object()
"""In place of the data of a record that is over `MAX_RECORD_BYTES`."""

_WINDOWS = (MAX_RECORD_BYTES // 32, MAX_RECORD_BYTES // 8, MAX_RECORD_BYTES)
_LEAST_LINE_COST, _LEAST_ROW_COST = 512, 16 * 1024


class Record(NamedTuple):
    position: int
    end: int
    data: Any
    cost: int
    """Of reading it, in bytes. It has a floor, so that a budget also limits their number."""
    is_open: bool = False
    """The CLI may yet rewrite it."""


class Source(Protocol):
    """Its methods block, and raise `OSError`."""

    def version(self) -> str: ...

    def forward(self, start: int, holding: str = "") -> Iterator[Record]:
        """Records that lack the ASCII text `holding` may come empty, or not at all."""

    def backward(self, end: int) -> Iterator[Record]: ...


@dataclass(frozen=True)
class Lines:
    """A file of JSON lines. A position is an offset, and a line counts once it has its end."""

    home: Path
    file: str

    def version(self) -> str:
        return _stamp(self.home, self.file)

    def forward(self, start: int, holding: str = "") -> Iterator[Record]:
        while True:
            for window in _WINDOWS:
                data = read_file(self.home, self.file, offset=start, limit=window)
                if whole := data.rfind(b"\n") + 1:
                    break
                if len(data) < window:
                    return
            else:
                yield Record(start, start + len(data), TOO_LONG, len(data))
                start += len(data)
            for line in BytesIO(data[:whole]):
                yield _line(start, line, holding)
                start += len(line)

    def backward(self, end: int) -> Iterator[Record]:
        end = min(end, _status(self.home, self.file).st_size)
        while end:
            for window in _WINDOWS:
                start = max(0, end - window)
                data = read_file(self.home, self.file, offset=start, limit=end - start)
                if len(data) < end - start:
                    return  # It has shrunk.
                first = data.find(b"\n", 0, -1) + 1 if start else 0
                if first or not start:
                    break
            else:
                yield Record(start, end, TOO_LONG, len(data))
                end = start
                continue
            for line in reversed(BytesIO(data[first:]).readlines()):
                end -= len(line)
                if line.endswith(b"\n"):
                    yield _line(end, line)


@dataclass(frozen=True)
class Rows:
    """OpenCode's database. A record is a message with its parts, and a position is its row."""

    home: Path
    file: str
    session: str
    query: Callable[[list[str]], bytes]
    """Runs `opencode_query.py` with these arguments, in the sandbox."""

    def version(self) -> str:
        stamp = _stamp(self.home, self.file)
        try:
            return f"{stamp}-{_stamp(self.home, f'{self.file}-wal')}"
        except FileNotFoundError:
            return stamp

    def forward(self, start: int, holding: str = "") -> Iterator[Record]:
        return self._records("forward", start, holding)

    def backward(self, end: int) -> Iterator[Record]:
        return self._records("backward", end, "")

    def _records(self, direction: str, position: int, holding: str) -> Iterator[Record]:
        is_last = False
        while not is_last:
            asked = [str(self.home / self.file), self.session, direction, str(position), holding]
            lines = self.query([*asked, str(MAX_RECORD_BYTES)]).splitlines()
            is_last = lines[-1:] != [b"more"]
            for line in lines if is_last else lines[:-1]:
                number, is_open, text = line.split(b" ", 2)
                row, cost = int(number), max(len(text), _LEAST_ROW_COST)
                yield Record(
                    row, row + 1, _parsed(text) if text else TOO_LONG, cost, is_open == b"1"
                )
                position = row + 1 if direction == "forward" else row


def _line(position: int, line: bytes, holding: str = "") -> Record:
    data = _parsed(line) if holding.encode() in line else None
    return Record(position, position + len(line), data, max(len(line), _LEAST_LINE_COST))


def _parsed(text: bytes) -> Any:
    try:
        return json.loads(text.decode(errors="replace"))
    except (ValueError, RecursionError):
        return None


def _status(home: Path, file: str) -> os.stat_result:
    read_file(home, file, limit=0)  # It refuses links, and all but regular files.
    return os.lstat(home / file)


def _stamp(home: Path, file: str) -> str:
    status = _status(home, file)
    return f"{status.st_size:x}.{status.st_mtime_ns:x}"
