"""Which limits are in force here, and whether the disk has room."""

import os
from collections.abc import Iterator
from pathlib import Path

from crewline.app.config import Config
from crewline.app.doctor.findings import Finding, failed, passed
from crewline.app.home import Home
from crewline.app.lock import running
from crewline.runner.room import MIB, Room


def check_limits(home: Home, config: Config) -> Iterator[Finding]:
    from crewline.runner.sandbox.cgroups import Cgroups
    from crewline.runner.sandbox.enforcer import GIB, memory_limit, rlimit_counts_by_sandbox

    limits, service = config.limits, running(home)
    if Cgroups.delegated(Path("/proc", str(service.pid if service else os.getpid()))):
        means = "held by cgroup v2."
    else:
        means = "counted every 2 s"
        if config.sandbox != "none" and rlimit_counts_by_sandbox():
            means += ", and processes also held by an rlimit"
        means += ". No cgroup is delegated to " + ("the service." if service else "this shell.")
    yield passed(
        "Limits",
        f"{memory_limit(limits) / GIB:.3g} GiB and {limits.processes:,} processes each, {means}",
    )
    free = Room(home.state if home.state.exists() else home.root).free()
    if free < limits.free_disk_mib * MIB:
        yield failed(
            "Disk",
            f"{free // MIB:,} MiB are free, and work pauses below {limits.free_disk_mib:,}.",
            f"Free some space on the disk of {home.state}.",
        )
    else:
        yield passed("Disk", f"{free / GIB:,.1f} GiB are free.")
