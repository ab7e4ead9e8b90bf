"""When a cron expression is next due. No I/O. The libraries load only if a schedule exists."""

import re
import time
from datetime import datetime
from difflib import get_close_matches
from zoneinfo import ZoneInfo, available_timezones

_ALIASES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}
_FIELDS = {
    "minute": "0-59",
    "hour": "0-23",
    "day-of-month": "1-31, and a day that the month has",
    "month": "1-12 or jan-dec",
    "day-of-week": "0-7 or sun-sat",
}


def next_due(expression: str, zone: str | None, after: float) -> float:
    from cronsim import CronSim
    from tzlocal import get_localzone

    start = datetime.fromtimestamp(after, ZoneInfo(zone) if zone else get_localzone())
    # In the hour that repeats when clocks go back, cronsim offers the first pass again.
    times = (each.timestamp() for each in CronSim(expression, start))
    return next(each for each in times if each > after)


def checked_expression(text: str) -> str:
    from cronsim import CronSimError

    fields = _ALIASES.get(text.strip().lower(), text).split()
    if len(fields) != len(_FIELDS):
        raise ValueError(
            f"should have five fields ({', '.join(_FIELDS)}), such as"
            f' "0 9 * * mon-fri", and has {len(fields)}'
        )
    # To cronsim Sunday's name is always 0, so no range could end there.
    fields[-1] = re.sub(r"(?i)(?<!sun)-sun", "-7", fields[-1])
    expression = " ".join(fields)
    try:
        next_due(expression, "UTC", time.time())
    except CronSimError as error:
        field = str(error).removeprefix("Bad ")
        hint = f": use {_FIELDS[field]}" if field in _FIELDS else ""
        raise ValueError(f"its {field} field is not valid{hint}") from None
    except StopIteration:
        raise ValueError("no date ever matches it") from None
    return expression


def checked_zone(text: str) -> str:
    zones = {zone.lower(): zone for zone in available_timezones()}
    typed = text.strip().lower().replace(" ", "_")
    if typed in zones:
        return zones[typed]
    cities = [zone for zone in sorted(zones) if zone.endswith(f"/{typed}")]
    close = cities or get_close_matches(typed, zones, n=1)
    hint = f"Did you mean `{zones[close[0]]}`?" if close else "Use a name such as Europe/Paris."
    raise ValueError(f"there is no such time zone. {hint}")
