"""Ending the service without cutting a paste or a write short, and without hanging."""

import asyncio
import faulthandler
import signal
from collections.abc import Callable
from contextlib import suppress

from crewline.app.uptime.tether import Tether
from crewline.runner import pulse

DRAIN_SECONDS = 3
LONGEST_STOP = 15


def stop_on_signals(stop: Callable[[], None], tether: Tether) -> None:
    loop = asyncio.get_running_loop()
    numbers = [signal.SIGTERM, signal.SIGINT]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As `nohup` leaves it.
        numbers.append(signal.SIGHUP)

    def begin() -> None:
        tether.tell("stopping")
        faulthandler.dump_traceback_later(LONGEST_STOP, exit=True)
        stop()

    def lose_supervisor(descriptor: int) -> None:
        loop.remove_reader(descriptor)
        tether.close()
        if tether.is_managed:  # The manager starts another, whose service needs the lock.
            begin()

    for number in numbers:
        loop.add_signal_handler(number, begin)
    if tether.socket:
        loop.add_reader(tether.socket.fileno(), lose_supervisor, tether.socket.fileno())


async def drain() -> None:
    """Give what is in hand a moment to end. What does not is stored, and goes on after a start."""
    with suppress(TimeoutError):
        async with asyncio.timeout(DRAIN_SECONDS):
            while any(map(_ends_soon, pulse.under_way())):
                await asyncio.sleep(0.01)


def _ends_soon(step: pulse.Step) -> bool:
    return step.part == "outbox" or not (step.allowances or step.may_queue)
