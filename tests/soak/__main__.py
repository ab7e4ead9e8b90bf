"""python -m tests.soak [--messages 100000] [--tasks 10000] [--minutes N]"""

import argparse
import asyncio
import math
import signal
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from tests.support import tools

from .flatness import trends
from .load import under_load

ROUNDS, FEWEST_ROUNDS = 20, 4
TASKS_PER_COMMENT = 50
MESSAGE_PROBES, TASK_PROBES = 30, 5


async def main(folder, messages, tasks, minutes):
    began, samples = time.monotonic(), []
    async with under_load(folder / "used") as used, under_load(folder / "fresh") as fresh:
        await fresh.run_tasks(TASK_PROBES)
        for number in range(1, ROUNDS + 1):
            used.send_messages(messages // ROUNDS)
            await used.hold_conversation(max(1, tasks // ROUNDS // TASKS_PER_COMMENT))
            await used.run_tasks(max(1, tasks * number // ROUNDS - used.tasks - TASK_PROBES))
            sample = await _latencies(used, fresh) | await used.usage()
            so_far = {"s": time.monotonic() - began, "messages": used.messages, "tasks": used.tasks}
            _print_row(so_far | sample, with_heading=not samples)
            samples.append(sample)
            if number >= FEWEST_ROUNDS and so_far["s"] > minutes * 60:
                break
    print()
    for name, early, late, is_flat in (verdicts := list(trends(samples))):
        print(f"{name:14} {early:7.2f} → {late:7.2f}  {'flat' if is_flat else 'RISES'}")
    return all(is_flat for *_, is_flat in verdicts)


async def _latencies(used, fresh):
    """The two take turns, so that whatever else the machine does slows both alike."""
    probes = {
        "message": [(used.time_message(), fresh.time_message()) for _ in range(MESSAGE_PROBES)],
        "task": [(await used.run_tasks(1), await fresh.run_tasks(1)) for _ in range(TASK_PROBES)],
    }
    figures = {}
    for name, pairs in probes.items():
        on_used, on_fresh = map(median, zip(*pairs, strict=True))
        figures |= {f"{name} ms": on_used * 1000, f"{name} ratio": on_used / on_fresh}
    return figures


def _print_row(row, *, with_heading):
    if with_heading:
        print(*(f"{name:>7}" for name in row), sep="  ")
    cells = (
        f"{value:{max(7, len(name))}.{0 if isinstance(value, int) else 2}f}"
        for name, value in row.items()
    )
    print(*cells, sep="  ", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m tests.soak")
    parser.add_argument("--messages", type=int, default=100_000)
    parser.add_argument("--tasks", type=int, default=10_000)
    parser.add_argument("--minutes", type=float, default=math.inf, help="begin no round after this")
    given = parser.parse_args()
    tools.put_on_path()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that nothing is left running
    with tempfile.TemporaryDirectory(prefix="crewline-soak-") as folder:
        if not asyncio.run(main(Path(folder), **vars(given))):
            sys.exit("\nFailed: not all is flat.")
