"""Filters for the templates."""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from markupsafe import Markup

from crewline.app.portal.markdown import markdown
from crewline.app.setup.views import with_code
from crewline.app.terminal import inert
from crewline.runner.phrases import noun_for

_TONES = {
    "good": "up ready working running done allowed answered started succeeded",
    "info": "busy draining starting restarting pasted received",
    "warn": "away waiting held paused unhealthy",
    "bad": "wedged stuck crashed failed dead denied timed_out lost revoked",
}
_TONE_OF = {state: tone for tone, states in _TONES.items() for state in states.split()}


def tone(state: str) -> str:
    return _TONE_OF.get(state, "plain")


def words(name: str) -> str:
    return name.replace("_", " ")


def ago(moment: float) -> Markup:
    """The script words it, in the reader's time zone, and keeps it current."""
    when = datetime.fromtimestamp(moment, UTC)
    element = Markup('<time datetime="{}">{}</time>')
    return element.format(when.isoformat(timespec="seconds"), f"{when:%d %b %H:%M} UTC")


def span(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    parts = [f"{count} {unit}" for count, unit in ((hours, "h"), (minutes, "min")) if count]
    return " ".join(parts) or f"{rest} s"


def amount(number: float) -> str:
    for size, unit in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if number >= size * 0.9995:
            return f"{number / size:.3g}{unit}"
    return f"{number:.0f}"


def dollars(cost: float) -> str:
    return f"${cost:,.2f}"


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun_for(number, noun)}"


def subject(title: str, numbered: bool = False) -> str:
    """A thread's group has the title `owner/name#12 Subject`, which is long for a list."""
    return re.sub(r"^[\w.-]+/[\w.-]+(#\d+ )", r"\1" if numbered else "", title)


def ticked(todo: str) -> bool:
    return todo.lower().startswith("[x]")


def unboxed(todo: str) -> str:
    return re.sub(r"^\[[ xX]\] *", "", todo)


FILTERS: dict[str, Callable[..., Any]] = {
    each.__name__: each
    for each in (
        ago,
        amount,
        dollars,
        inert,
        markdown,
        plural,
        span,
        subject,
        tone,
        unboxed,
        with_code,
        words,
    )
}
