"""A pull request's body: a description, then a part that Crewline keeps up to date. No I/O."""

import re

_START = "<!-- crewline:proof -->"
_END = "<!-- crewline:end -->"
_OUTBOX_MARKER = re.compile(r"<!-- crewline:[0-9a-f]{32}-\d+ -->")


def compose(description: str, proof: str, below: str = "") -> str:
    return "\n\n".join(filter(None, (description, _START, proof, _END, below)))


def without_markers(body: str) -> str:
    """Each write through the outbox adds one."""
    return _OUTBOX_MARKER.sub("", body.replace("\r\n", "\n")).strip()


def split(body: str) -> tuple[str, str]:
    """What stands above Crewline's part, and below it. People may have edited both."""
    text = without_markers(body)
    if _START not in text:
        return text.strip(), ""
    above, _, rest = text.rpartition(_START)
    return above.strip(), rest.partition(_END)[2].strip()


def revise(body: str, written: str, description: str, proof: str) -> str:
    """`description` takes the place of what Crewline had `written`, but never of a person's."""
    above, below = split(body)
    return compose(description if description and above == written.strip() else above, proof, below)
