"""How a signal from the CLI changes a run. Pure."""

from dataclasses import dataclass, replace

from crewline.runner.integrations.signals import (
    Acted,
    Answered,
    Asked,
    Billed,
    Failed,
    Prompted,
    Quota,
    Ready,
    Replied,
    Requested,
    SessionNamed,
    Signal,
    Spent,
    Took,
)
from crewline.runner.pool.records import Run, Session
from crewline.runner.values import Usage

MOST_REQUESTS = 20
"""Open at once. Each rings a phone."""
MAX_PROMPT_CHARACTERS = 10_000


@dataclass(frozen=True)
class Received:
    delivery: int | None
    """None for a prompt that is not ours."""


@dataclass(frozen=True)
class Finished:
    delivery: int | None
    end: Answered | Failed


Outcome = Received | Took | Asked | Requested | Replied | Spent | Quota | Finished


def hear(run: Run, signal: Signal, now: float) -> tuple[Run, Outcome | None]:
    """The run after the signal, and what that means beyond the run."""
    if isinstance(signal, Failed) and signal.turn not in (None, run.turn):
        return run, None
    # These two also come while nothing happens, so they are no sign of life.
    if isinstance(signal, Quota):
        return run, signal
    if isinstance(signal, Billed):
        total, before = signal.total, run.session.billed
        more = total - before if total >= before else total
        run = replace(run, session=replace(run.session, billed=total))
        return run, Spent(Usage(cost=more)) if more else None
    run = replace(run, heard_at=now)
    match signal:
        case Ready():
            return replace(run, announced=True), None
        case SessionNamed(session, transcript):
            # A person can start another session at the keyboard.
            known = run.session if session == run.session.id else Session(session, run.session.kind)
            named = replace(known, transcript=transcript or known.transcript)
            return replace(run, session=named), None
        case Prompted(prompt, turn):
            used = replace(run.session, prompted=True)
            run = replace(
                _close_dialog(run, now), busy=True, turn=turn, session=used, box_filled=False
            )
            if run.paste and not run.paste.received and run.paste.tag in prompt:
                paste = replace(run.paste, received=True)
                return replace(run, paste=paste, unbriefed=False), Received(paste.delivery)
            return run, Received(None)
        case Took(tag):
            return replace(run, taken=tag[:100]), signal
        case Spent(_, call, is_last):
            repeated = call is not None and call == run.session.last_call
            counted = replace(run.session, last_call=call)
            run = replace(run, session=counted, closing=is_last and run.busy)
            return run, None if repeated else signal
        case Acted(alone):
            return (_close_dialog(run, now) if alone or not run.requests else run), None
        case Requested(ticket, tool, text, call):
            if ticket in dict(run.requests) or len(run.requests) >= MOST_REQUESTS:
                return run, None
            asking, _ = hear(run, Asked(f"{tool}: {text[:200]}" if tool else text[:200]), now)
            return replace(asking, requests=(*run.requests, (ticket, call)), has_asked=True), signal
        case Replied(name):
            # Of two equal calls, the one that asked first has run.
            done = next((each for each in run.requests if name in each), None)
            left = tuple(each for each in run.requests if each != done)
            run = _close_dialog(run, now) if done and not left else replace(run, requests=left)
            return run, signal
        case Asked():
            prompt = signal.prompt[:MAX_PROMPT_CHARACTERS]
            opened_at = run.dialog_at if run.dialog else now
            asking = replace(run, dialog=prompt or "?", dialog_at=opened_at)
            return asking, None if prompt == run.dialog else Asked(prompt)
        case Answered() | Failed():
            jobs = signal.jobs_running if isinstance(signal, Answered) else run.jobs_running
            run = replace(run, busy=False, dialog=None, interrupted_at=None, jobs_running=jobs)
            refilled = isinstance(signal, Failed) and signal.refills_box
            # A turn that is cut short may not have read what its hook took.
            taken = run.taken if isinstance(signal, Failed) else None
            run = replace(run, box_filled=refilled, taken=taken, requests=(), closing=False)
            if run.paste and run.paste.received:
                return replace(run, paste=None), Finished(run.paste.delivery, signal)
            return run, Finished(None, signal)


def _close_dialog(run: Run, now: float) -> Run:
    """Waiting for a person stops the clock."""
    paste = run.paste
    if run.dialog and paste and paste.deadline:
        paste = replace(paste, deadline=paste.deadline + now - run.dialog_at)
    return replace(run, dialog=None, paste=paste, requests=())
