"""Reads the time at which a usage limit resets from a CLI's own words. Pure."""

import re
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

LONGEST_WAIT = 32 * 86_400
_JUST_PASSED = 900
"""A clock time this recent is a reset that is running late, and not tomorrow's."""

_LEAD_IN = r"\b(?:resets?|try again|retry(?:ing)?)"
_UNITS = {"d": 86_400, "h": 3600, "m": 60, "s": 1}
_AMOUNT = r"(\d{1,7}(?:\.\d+)?) ?(d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)"
_SPAN = re.compile(rf"{_LEAD_IN} (?:in|after) ~?((?:{_AMOUNT}(?![a-z]),? ?(?:and )?)+)", re.I)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_CLOCK = re.compile(
    rf"{_LEAD_IN} (?:at |on )?"
    rf"(?:(?P<month>{'|'.join(_MONTHS)})[a-z]* (?P<day>\d\d?)[a-z]*,? (?:\d{{4}},? )?(?:at )?)?"
    r"(?P<hour>1[0-2]|0?[1-9])(?::(?P<minute>[0-5]\d))?\s?(?P<half>[ap])m"
    r"(?: \((?P<zone>[\w/+-]{1,64})\))?",
    re.I,
)


def reset_in(text: str, now: float) -> float | None:
    """None if it names no time, or one that has passed or cannot be believed."""
    moment = None
    if span := _SPAN.search(text[:2000]):
        amounts = re.findall(_AMOUNT, span[1].lower())
        moment = now + sum(float(number) * _UNITS[unit[0]] for number, unit in amounts)
    elif clock := _CLOCK.search(text[:2000]):
        try:
            moment = _next_time_of(clock, now)
        except (ValueError, ZoneInfoNotFoundError, OSError):
            return None
    return moment if moment and now < moment < now + LONGEST_WAIT else None


def in_words(moment: float) -> str:
    """In this machine's zone."""
    return f"{datetime.fromtimestamp(moment).astimezone():%a %-d %b at %H:%M %Z}"


def _next_time_of(clock: re.Match[str], now: float) -> float:
    today = datetime.fromtimestamp(now, ZoneInfo(clock["zone"]) if clock["zone"] else None)
    hour = int(clock["hour"]) % 12 + (12 if clock["half"].lower() == "p" else 0)
    first = today.replace(hour=hour, minute=int(clock["minute"] or 0), second=0, microsecond=0)
    if clock["month"]:
        first = first.replace(
            month=_MONTHS.index(clock["month"].lower()) + 1, day=int(clock["day"])
        )
    if first.timestamp() > now - _JUST_PASSED:
        return first.timestamp()
    later = first.replace(year=first.year + 1) if clock["month"] else first + timedelta(days=1)
    return later.timestamp()
