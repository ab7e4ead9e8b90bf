"""The headings under which `crewline --help` and the reference list the verbs."""

from collections.abc import Iterable
from typing import Any

from typer.core import TyperGroup

SECTIONS = {
    "Starting": "start stop setup auth doctor open link init completion",
    "Watching": "status attach logs transcript transcripts why events health spending",
    "Giving work": "run task tasks cancel explain pr review reviews subtask job memory",
    "Deciding and steering": "decisions allow deny answer host interrupt restart pause resume"
    " paused",
    "Messages": "send messages message dead-letters resend",
    "Groups, agents and settings": "group agent role instructions defaults declared config schema"
    " templates",
    "Running the service": "service runner backup restore rotate mcp-token login-changed plugins"
    " plugin audit inbox outbox rate-limits shell",
}


def in_sections(verbs: Iterable[str]) -> dict[str, list[str]]:
    """A verb that no section names is still listed."""
    left = list(verbs)
    found = {}
    for heading, names in SECTIONS.items():
        found[heading] = [name for name in names.split() if name in left]
        left = [name for name in left if name not in found[heading]]
    return {heading: names for heading, names in (found | {"More": left}).items() if names}


class Sectioned(TyperGroup):
    # typer keeps the types of both arguments private.
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands), default=0)
        for heading, names in in_sections(self.commands).items():
            with formatter.section(heading):
                formatter.write_dl(
                    [(name.ljust(width), self.commands[name].short_help) for name in names]
                )
