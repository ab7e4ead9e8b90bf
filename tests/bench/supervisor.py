"""From killing a service under `start --detach` to its successor's first HTTP answer.

The home has no GitHub App. Each sample has a new supervisor, since only the first restart of a row
is immediate. The floor is a Python that only imports Quart, Hypercorn and pydantic.
"""

import os
import signal
import sys
import time
from contextlib import suppress

from crewline.app.cli.client import Unreachable, ask
from crewline.app.lock import running
from tests.app.installation import Installation
from tests.support.waiting import eventually

from . import floors
from .cold_start import LIBRARIES
from .figures import duration, timing_row

SAMPLES = 5


async def measure(folder):
    folder.mkdir(parents=True, exist_ok=True)
    samples = [await _sample(Installation(folder)) for _ in range(SAMPLES)]
    floor = f"imports {duration(floors.program_run(sys.executable, '-c', LIBRARIES, times=5))}"
    yield timing_row("Service killed → first HTTP answer", samples, p50=0.5, floor=floor)


async def _sample(crewline):
    def answer():
        with suppress(Unreachable):
            return running(crewline.home) != killed and ask(crewline.home, "GET", "/health")

    with crewline.detached(supervised=True):
        killed, began = running(crewline.home), time.perf_counter()
        os.kill(killed.pid, signal.SIGKILL)
        await eventually(answer, interval=0.002)
        return time.perf_counter() - began
