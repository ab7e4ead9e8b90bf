"""Asking how the service is. Every CLI verb loads this, so it stays light."""

from enum import StrEnum

from crewline.app.uptime.incidents import Incident
from crewline.runner.commands import Command
from crewline.runner.lazy import dataclass


class State(StrEnum):
    UP = "up"
    BUSY = "busy"
    WEDGED = "wedged"
    DOWN = "down"


@dataclass(frozen=True)
class Health:
    state: State
    reason: str
    supervised: bool
    """Whether it is restarted if it dies or is wedged."""
    incidents: tuple[Incident, ...]
    """Those of the last day, newest first."""
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class GetHealth(Command[Health]):
    """Say whether the service is up, busy, wedged or down, and why."""
