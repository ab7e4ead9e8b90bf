"""What can be asked about hosts."""

from typing import Literal

from crewline.runner.commands import Command
from crewline.runner.lazy import dataclass


@dataclass(frozen=True)
class HostRule:
    host: str
    """Untrusted, if an agent asked for it."""
    allowed: bool
    scope: Literal["config", "everywhere", "here", "once"]
    where: str
    """Where it holds, in words."""
    by: str | None = None
    until: float | None = None
    why: str = ""


@dataclass(frozen=True)
class ListHosts(Command[tuple[HostRule, ...]]):
    """Show the hosts that sandboxes may reach besides their model, and those denied lately."""


@dataclass(frozen=True)
class RevokeHost(Command[tuple[HostRule, ...]]):
    """Forget what was decided about a host, so that it is asked about again."""

    host: str
    where: str | None = None
    """Only where this says, as the list shows it. By default, wherever it was decided."""
