"""Whether a command for a machine that is away raises `Unreachable`, or waits for it."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from crewline.runner.errors import Unreachable

Teller = Callable[[Unreachable], Awaitable[None]]

WAITS: ContextVar[bool] = ContextVar("waits for runners", default=False)
_TELLER: ContextVar[Teller | None] = ContextVar("tells of a wait", default=None)


@contextmanager
def waiting_for_runners(teller: Teller | None = None) -> Iterator[None]:
    """In here, and in tasks that start here, a command is sent again once its machine is back.

    So each must be safe to repeat, as after a crash, and no other group may wait for this work.
    `teller` hears of each wait before it begins.
    """
    waits, tells = WAITS.set(True), _TELLER.set(teller)
    try:
        yield
    finally:
        WAITS.reset(waits)
        _TELLER.reset(tells)


async def tell_of_wait(absence: Unreachable) -> None:
    if teller := _TELLER.get():
        await teller(absence)
