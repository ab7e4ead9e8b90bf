"""What can be asked about spending."""

from crewline.runner.commands import Command
from crewline.runner.lazy import dataclass


@dataclass(frozen=True)
class CheckHeadroom(Command[str | None]):
    """Say why background work should wait, if it should."""

    group: str | None = None
    """By default, that of a new thread."""


@dataclass(frozen=True)
class RoleSpending:
    role: str | None
    tokens: int
    dollars: float
    """Only what a CLI puts a price on."""


@dataclass(frozen=True)
class SpendingDay:
    day: str
    """`2027-01-31`, by this machine's clock."""
    roles: tuple[RoleSpending, ...]


@dataclass(frozen=True)
class ListSpending(Command[tuple[SpendingDay, ...]]):
    """Show tokens and cost by day and role, oldest first."""

    days: int = 14
    """How many, with today. At most 366."""
