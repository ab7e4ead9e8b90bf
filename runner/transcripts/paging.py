"""Stretches of a conversation, each read within a budget, with tool calls joined to outcomes."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from crewline.runner.transcripts.readers.pieces import Outcome, Reader, time_of
from crewline.runner.transcripts.sources import TOO_LONG, Record, Source
from crewline.runner.transcripts.values import Entry

END = 2**62
BUDGET = 16 * 1024 * 1024
"""How much of a file one stretch may cost. A stretch that runs out says where to go on."""

_PIECES_OF_A_RECORD = 500
_OUTCOME_WITHIN = 40
"""A call that has no outcome this many entries later is taken to get none."""
_LEFT_OUT = Entry("notice", "A record of more than 8 MiB is left out here.")


class Stretch(NamedTuple):
    entries: list[Entry]
    start: int
    end: int
    has_later: bool
    resume: int
    cost: int


class _Read(NamedTuple):
    record: Record
    entries: list[Entry]
    outcomes: list[Outcome]


@dataclass(frozen=True)
class Conversation:
    source: Source
    reader: Reader

    def after(self, start: int, limit: int) -> Stretch:
        records = self.source.forward(start)
        taken = list(self._take(records, limit))
        return self._stretch(taken, start, records)

    def before(self, end: int, limit: int) -> Stretch:
        records = self.source.backward(end)
        taken = list(self._take(records, limit))[::-1]
        ahead = self.source.forward(taken[-1].record.end if taken else 0) if end < END else iter(())
        found = self._stretch(taken, 0, ahead)
        older = list(self._take(records, 1))
        is_first = not any(each.entries for each in older) and next(records, None) is None
        return found._replace(start=0) if is_first else found

    def message(self, tag: str, not_before: int) -> int:
        """The position of the message that has this tag, or else `not_before`."""
        for read in self._take(self.source.forward(not_before, holding=tag), _OUTCOME_WITHIN):
            if any(entry.ref == tag for entry in read.entries):
                return read.record.position
        return not_before

    def last_call(self, start: int, moment: float) -> int:
        """The position of the last tool call from `start` on that was made before `moment`."""
        for read in self._take(self.source.forward(start), END, 8 * BUDGET):
            for entry in read.entries:
                if entry.at and entry.at > moment:
                    return start
                start = entry.position if entry.kind == "tool" else start
        return start

    def _take(self, records: Iterable[Record], limit: int, budget: int = BUDGET) -> Iterator[_Read]:
        for record in records:
            yield (read := self._read(record))
            limit, budget = limit - len(read.entries), budget - record.cost
            if limit <= 0 or budget <= 0:
                return

    def _read(self, record: Record) -> _Read:
        read = _Read(record, [], [])
        pieces = [_LEFT_OUT] if record.data is TOO_LONG else self.reader(record.data)
        with suppress(RecursionError):
            for piece in islice(pieces, _PIECES_OF_A_RECORD):
                if isinstance(piece, Outcome):
                    read.outcomes.append(piece)
                elif piece.kind == "tool" or piece.text.strip():
                    at = piece.at or time_of(record.data)
                    read.entries.append(replace(piece, at=at, position=record.position))
        return read._replace(record=record._replace(data=None))

    def _stretch(self, taken: list[_Read], start: int, ahead: Iterator[Record]) -> Stretch:
        entries = [entry for read in taken for entry in read.entries]
        calls = {entry.ref: index for index, entry in enumerate(entries) if entry.kind == "tool"}

        def settle(read: _Read) -> None:
            for outcome in read.outcomes:
                if (index := calls.get(outcome.ref)) is not None:
                    entries[index] = _joined(entries[index], outcome)

        def unanswered() -> list[int]:
            recent = entries[-_OUTCOME_WITHIN:]
            return [each.position for each in recent if each.kind == "tool" and each.output is None]

        for read in taken:
            settle(read)
        has_later = False
        for read in self._take(ahead, _OUTCOME_WITHIN):
            has_later = True
            settle(read)
            if read.entries and not unanswered():
                break
        if taken:
            start = taken[0].record.position
        end = taken[-1].record.end if taken else start
        changing = [read.record.position for read in taken if read.record.is_open]
        resume = min([end, *changing, *unanswered()])
        return Stretch(entries, start, end, has_later, resume, sum(r.record.cost for r in taken))


def _joined(call: Entry, outcome: Outcome) -> Entry:
    failed, diff = call.failed or outcome.failed, outcome.diff or call.diff
    return replace(call, output=outcome.output, failed=failed, diff=diff)
