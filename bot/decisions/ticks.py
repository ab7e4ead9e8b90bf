"""Which boxes of our own comment are ticked. No I/O."""

import re

from crewline.bot.decisions.wording import BOX

_MARKER = re.compile(r"<!-- crewline:[0-9a-f]+-\d+ -->\Z")
_TICKED = re.compile(r"\A- \[[xX]\] ")


def ticked(ours: str, boxes: int, now: str) -> set[int] | None:
    """Their places among the last `boxes` boxes. None if anything else has been changed."""
    before, after = _lines(ours), _lines(now)
    places = [at for at, line in enumerate(before) if line.startswith(BOX)]
    places = places[len(places) - boxes :]
    if len(before) != len(after):
        return None
    changed = [at for at, line in enumerate(after) if line != before[at]]
    if any(at not in places or _TICKED.sub(BOX, after[at]) != before[at] for at in changed):
        return None
    return {places.index(at) for at in changed}


def _lines(body: str) -> list[str]:
    text = _MARKER.sub("", body.replace("\r\n", "\n").strip()).strip()
    return [line.rstrip() for line in text.split("\n")]
