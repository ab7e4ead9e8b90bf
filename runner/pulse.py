"""Which steps of the service's main loops are under way, and how long each has made no headway.

Nothing here reads a clock. Time passes only when the watchdog says so, one look at a time, so a
machine that slept or was frozen is never taken for stuck.
"""

from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Part = Literal["intake", "delivery", "outbox"]

SLOW_SECONDS = 1800
"""The most that a step may spend behind another's fetch of a large repository, or the like."""


@dataclass(eq=False)
class Step:
    part: Part
    what: str
    quiet: float = 0
    allowances: list[float] = field(default_factory=list)
    may_queue: bool = False
    queued: float = 0


class Due(NamedTuple):
    """Stored work, by the step that would take it up."""

    part: Part
    what: str
    wake: Callable[[], object]


_under_way: set[Step] = set()
_awaited: dict[tuple[Part, str], Step] = {}
"""Steps that should have begun, since their loops have work and were woken."""
_finders: set[Callable[[], Awaitable[Iterable[Due]]]] = set()
_slow_work: set[object] = set()
_current: ContextVar[Step | None] = ContextVar("step", default=None)


@contextmanager
def step(part: Part, what: str, *, may_queue: bool = False) -> Iterator[None]:
    """Around work that should end soon, and never around a wait for work.

    One that `may_queue` takes locks which slow work holds, and is excused while there is some.
    """
    _awaited.pop((part, what), None)
    _under_way.add(begun := Step(part, what, may_queue=may_queue))
    token = _current.set(begun)
    try:
        yield
    finally:
        _under_way.discard(begun)
        _current.reset(token)


@contextmanager
def allowing(seconds: float) -> Iterator[None]:
    """Around a wait that is not ours to shorten. Its start and its end count as headway."""
    if (current := _current.get()) is None:
        yield
        return
    current.quiet = current.queued = 0
    current.allowances.append(seconds)
    try:
        yield
    finally:
        current.allowances.remove(seconds)
        current.quiet = 0


@contextmanager
def slow_work(seconds: float = SLOW_SECONDS) -> Iterator[None]:
    """Like `allowing`, for what steps may queue behind even if it is part of none."""
    _slow_work.add(mark := object())
    try:
        with allowing(seconds):
            yield
    finally:
        _slow_work.discard(mark)


@contextmanager
def finding_due(finder: Callable[[], Awaitable[Iterable[Due]]]) -> Iterator[None]:
    """Around the life of a loop that sleeps until it is woken."""
    _finders.add(finder)
    try:
        yield
    finally:
        _finders.discard(finder)
        _awaited.clear()


async def rouse() -> None:
    """Wake each loop that has work and is in no step. That makes up for a lost wake-up.

    One that still does not begin its step counts as stalled in it.
    """
    found = [due for finder in tuple(_finders) for due in await finder()]
    busy = {(each.part, each.what) for each in _under_way}
    asleep = {due[:2]: due.wake for due in found if due[:2] not in busy}
    for name in _awaited.keys() - asleep.keys():
        del _awaited[name]
    for name, wake in asleep.items():
        _awaited.setdefault(name, Step(*name))
        wake()


@contextmanager
def queueing() -> Iterator[None]:
    """Around the part of a step that `may_queue`."""
    current = _current.get() or Step("delivery", "no step")
    before, current.may_queue = current.may_queue, True
    try:
        yield
    finally:
        current.may_queue = before


def headway() -> None:
    if current := _current.get():
        current.quiet = 0


def under_way() -> frozenset[Step]:
    return frozenset(_under_way)


def stalled(elapsed: float, limit: float, *, in_outage: bool = False) -> Step | None:
    """Let time pass. Returns the quietest step that is past its limit.

    In an outage, a step that is allowed to wait may be waiting behind one that sits it out.
    """
    steps = (*_under_way, *_awaited.values())
    has_queue = _slow_work or any(each.allowances for each in steps)
    for each in steps:
        if in_outage and (each.allowances or each.may_queue):
            continue
        excuse = SLOW_SECONDS - each.queued if each.may_queue and has_queue else 0
        excused = 0 if each.allowances else min(elapsed, excuse)
        each.queued += excused
        each.quiet += elapsed - excused
    late = (each for each in steps if each.quiet > limit + max(each.allowances, default=0))
    return max(late, key=lambda each: each.quiet, default=None)
