"""The `crewline` command, from its start to its exit.

`status` asks a running service that has one group. The floor is `python -c pass`.
"""

from functools import partial

from . import floors
from .figures import duration, timed, timing_row
from .rig import rig, warm_issue

SAMPLES = 20


async def measure(folder):
    with rig(folder) as deployment:
        await deployment.start()
        await warm_issue(deployment.github.repo)
        floor = f"Python's start {duration(floors.python_start())}"
        for argument in ("--help", "status"):
            samples = timed(partial(deployment.run, argument), SAMPLES)
            yield timing_row(f"`crewline {argument}`", samples, p50=0.2, floor=floor)
