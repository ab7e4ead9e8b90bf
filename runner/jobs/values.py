"""Jobs and services, as answers and events show them."""

from enum import StrEnum

from crewline.runner.lazy import dataclass


class JobState(StrEnum):
    RUNNING = "running"
    EXITED = "exited"
    TIMED_OUT = "timed_out"
    STOPPED = "stopped"
    LOST = "lost"


@dataclass(frozen=True)
class Job:
    id: int
    group: str
    agent: str
    task: int | None
    command: str
    """Untrusted."""
    state: JobState
    started_at: float
    ended_at: float | None = None
    exit_status: int | None = None
    reason: str | None = None
    """Why it was cut short."""
    log: str = ""
    """Its last lines, in the answers that show them. Untrusted."""


class ServiceState(StrEnum):
    STARTING = "starting"
    RUNNING = "running"
    UNHEALTHY = "unhealthy"
    RESTARTING = "restarting"
    PAUSED = "paused"
    STOPPED = "stopped"
    FAILED = "failed"


@dataclass(frozen=True)
class Service:
    name: str
    state: ServiceState
    reason: str | None
    since: float
    port: int | None
