"""Telling time that was worked from time that was slept through, or that the clock skipped."""

import time

JUMP_SECONDS = 2
"""A smaller change of the gap is noise."""


def clock_gap() -> float:
    """The wall clock less the monotonic one, which stands still in sleep and is never set.

    So the gap grows by each sleep, and follows each jump. All processes of one boot agree on it.
    """
    while True:
        before, wall = time.monotonic(), time.time()
        if time.monotonic() - before < JUMP_SECONDS / 4:  # Else we were held up between the two.
            return wall - before
