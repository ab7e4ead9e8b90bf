"""Whether a command for a machine that is away raises `Unreachable`, or waits for it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

WAITS: ContextVar[bool] = ContextVar("waits for runners", default=False)


@contextmanager
def waiting_for_runners() -> Iterator[None]:
    """In here, and in tasks that start here, a command is sent again once its machine is back.

    So each must be safe to repeat, as after a crash, and no other group may wait for this work.
    """
    token = WAITS.set(True)
    try:
        yield
    finally:
        WAITS.reset(token)
