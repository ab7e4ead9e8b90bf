"""Who views each terminal, and which of them is in control."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from crewline.runner.errors import UserError

MAX_VIEWERS = 64


class Seat:
    def __init__(self, row: list["Seat"]) -> None:
        self._row = row
        self.changed = asyncio.Event()

    @property
    def in_control(self) -> bool:
        return self._row[0] is self

    @property
    def viewers(self) -> int:
        return len(self._row)

    def take_control(self) -> None:
        self._row.remove(self)
        self._row.insert(0, self)
        _announce(self._row)


class Seats:
    """The first in a terminal's row is in control, so when they leave the next one is."""

    def __init__(self) -> None:
        self._rows: dict[str, list[Seat]] = {}

    @contextmanager
    def taken(self, agent: str) -> Iterator[Seat]:
        if sum(map(len, self._rows.values())) >= MAX_VIEWERS:
            raise UserError(f"{MAX_VIEWERS} terminals are open, which is the limit. Close some.")
        row = self._rows.setdefault(agent, [])
        row.append(seat := Seat(row))
        _announce(row)
        try:
            yield seat
        finally:
            row.remove(seat)
            _announce(row)
            if not row:
                del self._rows[agent]


def _announce(row: list[Seat]) -> None:
    for seat in row:
        seat.changed.set()
