"""Showing other people's text in a terminal, which would obey the control characters in it."""

import re

from crewline.runner.phrases import clipped

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def inert(text: str) -> str:
    """Spell out each control character but newline and tab, as in `\\x1b`."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str, width: int = 80) -> str:
    return clipped(inert(" ".join(text.split())), width)
