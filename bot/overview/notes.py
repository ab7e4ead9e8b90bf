"""What the overview is told of the service's own mishaps. The service loads this at its start."""

from typing import NamedTuple


class Note(NamedTuple):
    at: float
    reason: str
    times: int
