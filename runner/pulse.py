"""Which steps of the service's main loops are under way, and how long each has made no headway.

Nothing here reads a clock. Time passes only when the watchdog says so, one look at a time, so a
machine that slept or was frozen is never taken for stuck.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Literal

Part = Literal["intake", "delivery", "outbox"]

SLOW_SECONDS = 1800
"""The allowance of a step that may fetch a large repository or unpack a CLI."""


@dataclass(eq=False)
class Step:
    part: Part
    what: str
    quiet: float = 0
    allowances: list[float] = field(default_factory=list)


_under_way: set[Step] = set()
_current: ContextVar[Step | None] = ContextVar("step", default=None)


@contextmanager
def step(part: Part, what: str) -> Iterator[None]:
    """Around work that should end soon, and never around a wait for work."""
    _under_way.add(begun := Step(part, what))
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
    current.quiet = 0
    current.allowances.append(seconds)
    try:
        yield
    finally:
        current.allowances.remove(seconds)
        current.quiet = 0


def headway() -> None:
    if current := _current.get():
        current.quiet = 0


def under_way() -> frozenset[Step]:
    return frozenset(_under_way)


def stalled(elapsed: float, limit: float, *, in_outage: bool = False) -> Step | None:
    """Let time pass. Returns the quietest step that is past its limit.

    In an outage, a step that is allowed to wait may be waiting behind one that sits it out.
    """
    for each in _under_way:
        if not (in_outage and each.allowances):
            each.quiet += elapsed
    late = (each for each in _under_way if each.quiet > limit + max(each.allowances, default=0))
    return max(late, key=lambda each: each.quiet, default=None)
