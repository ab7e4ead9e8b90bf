"""What can be asked about spending."""

from dataclasses import dataclass

from crewline.runner.commands import Command


@dataclass(frozen=True)
class CheckHeadroom(Command[str | None]):
    """Say why background work should wait, if it should."""

    group: str | None = None
    """By default, that of a new thread."""
