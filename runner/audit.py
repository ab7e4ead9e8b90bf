"""Who commanded and approved what. The records go to a logger, which the service gives a file."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, fields, is_dataclass

from crewline.runner.commands import PERSON
from crewline.runner.decisions.values import TERMINAL, Decision
from crewline.runner.errors import UserError

LOGGER = "crewline.audit"

_log = logging.getLogger(LOGGER)
_LONGEST_VALUE = 4000
"""Longer than any key, so that the log's writer masks one before it shortens the text."""


@dataclass(frozen=True)
class Origin:
    surface: str
    address: str | None = None


_origin: ContextVar[Origin | None] = ContextVar("origin", default=None)


@contextmanager
def through(surface: str, address: str | None = None) -> Iterator[None]:
    """For what is done in the block, and by the tasks that it starts."""
    token = _origin.set(Origin(surface, address))
    try:
        yield
    finally:
        _origin.reset(token)


def record(who: str, action: str, outcome: str = "done", **about: object) -> None:
    origin = _origin.get() or Origin("service")
    head = {"who": who, **vars(origin), "action": action, "outcome": outcome}
    about = {name: _brief(value) for name, value in about.items() if value not in (None, "", ())}
    _log.info("", extra={"fields": head | {"about": about}})


@contextmanager
def commanded(action: str, command: object) -> Iterator[None]:
    """Records how the operator's command ends. Fields that have their defaults are left out."""
    about = {
        field.name: getattr(command, field.name)
        for field in (fields(command) if is_dataclass(command) else ())
        if getattr(command, field.name) != field.default
    }
    about = {f"{k}_" if k in ("who", "action", "outcome") else k: v for k, v in about.items()}
    try:
        yield
    except Exception as error:
        cause = str(error) if isinstance(error, UserError) else type(error).__name__
        record(PERSON, action, "failed", **about | {"error": cause})
        raise
    record(PERSON, action, **about)


def record_decision(decision: Decision) -> None:
    """With what exactly was allowed, which no command says."""
    origin = _origin.get() or Origin("service")
    by_keyboard = decision.by == TERMINAL
    with through("terminal") if by_keyboard else through(origin.surface, origin.address):
        record(
            PERSON if by_keyboard else decision.by or PERSON,
            f"decision {decision.number}",
            decision.state,
            kind=decision.kind,
            tool=decision.tool,
            text=decision.text,
            reply=decision.reply,
            always=decision.always or None,
            group=decision.group,
            agent=decision.agent,
        )


def _brief(value: object) -> object:
    return value if isinstance(value, int | float) else str(value)[:_LONGEST_VALUE]
