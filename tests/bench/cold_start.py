"""From starting `crewline start` to its first HTTP answer, and to its first answer about agents.

The home has no GitHub App, and a group of 50 agents that are not running. The service has run
there before, so the files are in the page cache. A client tries to connect every 2 ms, and asks
for `/health`, which answers while the parts are still opening; then for `/api/groups`.

The floor is a Python that only imports Quart, Hypercorn and pydantic.

Nanasa, as quoted and not measured here: 0.81 s. The list of groups is held to that.
"""

import subprocess
import sys
import time
from contextlib import suppress

from tests.support.waiting import eventually

from . import floors
from .figures import duration, timing_row
from .team import team

SAMPLES = 7
LIBRARIES = "import quart, hypercorn.asyncio; from pydantic import BaseModel"


async def measure(folder):
    async with team(folder, 50) as crew:
        crew.service.kill()
        first, ready = zip(*[await _sample(crew.service) for _ in range(SAMPLES)], strict=True)
    floor = f"imports {duration(floors.program_run(sys.executable, '-c', LIBRARIES, times=7))}"
    yield timing_row("Cold start → first HTTP answer", first, p50=0.4, floor=floor)
    yield timing_row("Cold start → list of groups", ready, p50=0.81, floor=floor)


async def _sample(service):
    def answer():
        with suppress(ConnectionRefusedError):
            return service.request("GET", "/health")

    command, quiet = [service.executable, "start", "--quiet"], subprocess.DEVNULL
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=quiet, stderr=quiet, env=service.environment) as process:
        try:
            await eventually(answer, interval=0.002)
            first = time.perf_counter() - began
            service.groups()
            return first, time.perf_counter() - began
        finally:
            process.terminate()
