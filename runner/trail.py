"""The steps that a request takes, logged under one id from its arrival to its answer."""

import logging
import re

from crewline.runner.events import (
    DecisionOpened,
    DecisionSettled,
    Event,
    TaskEnded,
    TaskHeld,
    TaskQueued,
    TaskStarted,
)
from crewline.runner.values import Task

LOGGER = "crewline.trail"

_log = logging.getLogger(LOGGER)
_ORIGIN = re.compile(r"[a-z_]{1,20}:[0-9]{1,20}:[0-9]{1,20}")
_INHERITED = re.compile(rf".*@({_ORIGIN.pattern}|task:[0-9]{{1,20}})", re.DOTALL)


def note(trace: str | None, step: str, message: str, **fields: object) -> None:
    """Give it only ids and Crewline's own words: to be quick, it is not searched for secrets."""
    _log.info("%s", message, extra={"fields": {"trace": trace, "step": step, **fields}})


def trace_in(key: str | None) -> str | None:
    """A key that is made from what asked for the work holds its name, such as `comment:7:42`."""
    if inherited := _INHERITED.match(key or ""):
        return inherited[1]
    found = _ORIGIN.search(key or "")
    return found[0] if found else None


def trace_of(task: int, key: str | None) -> str:
    return trace_in(key) or f"task:{task}"


def within(trace: str | None, key: str) -> str:
    """The key of work that other work has caused, and that is logged under that one's id."""
    return f"{key}@{trace}" if trace else key


def note_event(event: Event) -> None:
    match event:
        case TaskQueued(task=task):
            _note_task(task, "queued", f"is queued for {task.agent}")
        case TaskStarted(task=task):
            waited = (task.started_at or 0) - task.created_at
            _note_task(task, "started", f"was received by {task.agent}", seconds=round(waited, 3))
        case TaskHeld(task=task, cause=cause):
            _note_task(task, "held", f"is held ({cause})", outcome=cause)
        case TaskEnded(task=task):
            took = round((task.ended_at or 0) - task.created_at, 3)
            why = f" ({task.cause})" if task.cause else ""
            _note_task(task, "ended", f"ended: {task.state}{why}", outcome=task.state, seconds=took)
        case DecisionOpened(decision=each) | DecisionSettled(decision=each):
            message = f"Decision {each.number} ({each.kind}) is {each.state}"
            trace = trace_in(each.task_key)
            note(trace, "decision", message, decision=each.number, outcome=each.state)


def _note_task(task: Task, step: str, words: str, **fields: object) -> None:
    trace = trace_of(task.id, task.key)
    message = f"Task {task.id} {words}"
    note(trace, f"task_{step}", message, task=task.id, group=task.group, **fields)
