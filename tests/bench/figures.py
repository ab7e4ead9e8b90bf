"""From samples, in seconds, to a row of the table."""

import math
import statistics
import time
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    what: str
    measured: str
    target: str
    met: bool
    floor: str = ""


def percentile(samples, rank):
    """By nearest rank, so always a value that was measured."""
    return sorted(samples)[math.ceil(len(samples) * rank / 100) - 1]


def statistic(samples, name):
    """`mean`, or a percentile such as `p99`."""
    return statistics.fmean(samples) if name == "mean" else percentile(samples, int(name[1:]))


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"


def timing_row(what, samples, *, floor="", **targets):
    """Each target names a statistic and its limit, as in `p50=0.015`."""
    found = {name: statistic(samples, name) for name in targets}
    measured = ", ".join(f"{name} {duration(value)}" for name, value in found.items())
    return Row(
        what,
        f"{measured} (n = {len(samples)})",
        ", ".join(f"{name} ≤ {duration(limit)}" for name, limit in targets.items()),
        all(found[name] <= limit for name, limit in targets.items()),
        floor,
    )


def timed(action, times):
    samples = []
    for _ in range(times):
        began = time.perf_counter()
        action()
        samples.append(time.perf_counter() - began)
    return samples
