"""Reads what a CLI has reported since the offsets that its run holds."""

import re
import time
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from crewline.runner.decisions.requests import read_request
from crewline.runner.integrations import hook
from crewline.runner.integrations.base import Integration
from crewline.runner.integrations.signals import (
    Acted,
    Replied,
    SessionNamed,
    Signal,
    Took,
    dig,
    text_at,
)
from crewline.runner.pool.folders import Folders, read_records, read_small_files, spool_name
from crewline.runner.pool.records import Run

_SURE_SECONDS = 10
_HOOK_SECONDS = 2
_SESSION_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,127}")


def read_hooks(run: Run, folders: Folders, kind: Integration) -> tuple[Run, list[Signal]]:
    records, offset = read_records(folders.spool, spool_name(run.id), run.spool_offset)
    signals = [
        _confined(signal, folders.home)
        for record in records
        for signal in _signals(kind, text_at(record, "event"), dig(record, "data"))
    ]
    return replace(run, spool_offset=offset), [signal for signal in signals if signal]


def read_transcript(run: Run, folders: Folders, kind: Integration) -> tuple[Run, list[Signal]]:
    session = run.session
    if session.transcript is None:
        return run, []
    records, offset = read_records(folders.home, session.transcript, session.transcript_offset)
    signals = [signal for record in records for signal in kind.from_transcript(record)]
    return replace(run, session=replace(session, transcript_offset=offset)), signals


def read_status(run: Run, folders: Folders, kind: Integration) -> tuple[Run, list[Signal]]:
    """Only news that no hook has followed up in good time."""
    if not (kind.status_folder and run.busy) or run.interrupted_at is not None:
        return run, []
    for record in read_small_files(folders.home, kind.status_folder):
        if (told := kind.from_status(record)) is None:
            continue
        since, signal = told
        if isinstance(signal, Acted):
            if run.dialog and since > run.dialog_at:
                return run, [signal]
        elif has_fallen_idle(run, since, time.time()):
            return run, [signal]
    return run, []


def has_fallen_idle(run: Run, since: float, now: float) -> bool:
    if since > run.heard_at:
        return since < now - _HOOK_SECONDS
    # A hook is heard a little after it fires, so the turn may have been cut in between.
    return bool(run.paste and run.paste.at < since and run.heard_at < now - _SURE_SECONDS)


def _signals(kind: Integration, event: str, data: Any) -> Iterable[Signal]:
    if event == hook.REQUESTED:
        return filter(None, [read_request(data)])
    if event == hook.RAN:
        return [Replied(str(data))]
    return [Took(str(data))] if event == hook.TOOK else kind.from_hook(event, data)


def _confined(signal: Signal, home: Path) -> Signal | None:
    """A session's id becomes an argument, and its transcript is read by the service."""
    if not isinstance(signal, SessionNamed):
        return signal
    if not _SESSION_ID.fullmatch(signal.session):
        return None
    path = Path(signal.transcript or "")
    inside = str(path.relative_to(home)) if path.is_relative_to(home) else None
    return replace(signal, transcript=inside)
