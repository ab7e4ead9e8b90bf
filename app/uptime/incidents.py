"""The supervisor's notes on why it restarted the service."""

import json
import time
from dataclasses import asdict, dataclass

from crewline.app.home import Home
from crewline.runner.files import replace_file

SHOWN_SECONDS = 86400
_KEPT = 20


@dataclass(frozen=True)
class Incident:
    at: float
    reason: str
    times: int = 1
    """In a row for this reason, of which `at` is the last."""


def read(home: Home) -> tuple[Incident, ...]:
    """Newest first. A damaged note must not keep the service down."""
    try:
        return tuple(Incident(**each) for each in json.loads(home.incidents_file.read_bytes()))
    except (OSError, ValueError, TypeError):
        return ()


def recent(incidents: tuple[Incident, ...]) -> tuple[Incident, ...]:
    return tuple(each for each in incidents if time.time() - each.at < SHOWN_SECONDS)


def record(home: Home, reason: str, *, in_a_row: bool) -> None:
    notes = list(read(home))
    times = notes.pop(0).times if in_a_row and notes and notes[0].reason == reason else 0
    notes = [Incident(time.time(), reason, times + 1), *notes][:_KEPT]
    replace_file(home.incidents_file, json.dumps([asdict(each) for each in notes], indent=1))
