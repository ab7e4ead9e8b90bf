"""Reads what a CLI has reported since the offsets that its run holds."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from crewline.runner.integrations import hook
from crewline.runner.integrations.base import Integration
from crewline.runner.integrations.signals import SessionNamed, Signal, Took, dig, text_at
from crewline.runner.pool.folders import Folders, read_records, spool_name
from crewline.runner.pool.records import Run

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


def _signals(kind: Integration, event: str, data: Any) -> Iterable[Signal]:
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
