"""How a signal from the CLI changes a run. Pure."""

from dataclasses import dataclass, replace

from crewline.runner.integrations.signals import (
    Acted,
    Answered,
    Asked,
    Failed,
    Prompted,
    Ready,
    SessionNamed,
    Signal,
)
from crewline.runner.pool.records import Run, Session


@dataclass(frozen=True)
class Received:
    delivery: int


@dataclass(frozen=True)
class Finished:
    delivery: int
    end: Answered | Failed


Outcome = Received | Asked | Finished


def hear(run: Run, signal: Signal, now: float) -> tuple[Run, Outcome | None]:
    """The run after the signal, and what that means beyond the run."""
    if isinstance(signal, Failed) and signal.turn not in (None, run.turn):
        return run, None
    run = replace(run, heard_at=now)
    match signal:
        case Ready():
            return replace(run, announced=True), None
        case SessionNamed(session, transcript):
            # A person can start another session at the keyboard.
            known = run.session if session == run.session.id else Session(session)
            named = replace(known, transcript=transcript or known.transcript)
            return replace(run, session=named), None
        case Prompted(prompt, turn):
            session = replace(run.session, prompted=True)
            run = replace(_close_dialog(run, now), busy=True, turn=turn, session=session)
            if run.paste and not run.paste.received and run.paste.tag in prompt:
                paste = replace(run.paste, received=True)
                return replace(run, paste=paste), Received(paste.delivery)
            return run, None
        case Acted():
            return _close_dialog(run, now), None
        case Asked(prompt):
            opened_at = run.dialog_at if run.dialog else now
            return replace(run, dialog=prompt or "?", dialog_at=opened_at), signal
        case Answered() | Failed():
            run = replace(run, busy=False, dialog=None, interrupted_at=None)
            if run.paste and run.paste.received:
                return replace(run, paste=None), Finished(run.paste.delivery, signal)
            return run, None


def _close_dialog(run: Run, now: float) -> Run:
    """Waiting for a person stops the clock."""
    paste = run.paste
    if run.dialog and paste and paste.deadline:
        paste = replace(paste, deadline=paste.deadline + now - run.dialog_at)
    return replace(run, dialog=None, paste=paste)
