"""A message of OpenCode's database with its parts, as `opencode_query.py` prints it."""

from dataclasses import replace
from typing import Any

from crewline.runner.integrations.signals import amount_at, dig, text_at
from crewline.runner.transcripts.readers import pieces
from crewline.runner.transcripts.readers.pieces import Pieces, list_at
from crewline.runner.transcripts.values import Entry

DATABASE = ".local/share/opencode/opencode.db"


def read(record: Any) -> Pieces:
    for part in list_at(record, "parts"):
        if entry := _entry(part, text_at(record, "role")):
            yield replace(entry, at=_seconds(part, "created"))
    ended = _seconds(record, "time", "completed")
    match dig(record, "error"):
        case {"name": "MessageAbortedError"}:
            yield replace(pieces.INTERRUPTED, at=ended)
        case {"name": str(name)} as error:
            yield Entry("error", text_at(error, "data", "message") or name, at=ended)


def _entry(part: Any, role: str) -> Entry | None:
    match part:
        case {"synthetic": True}:
            return None
        case {"type": "text", "text": str(text)}:
            return pieces.prompt(text) if role == "user" else Entry("assistant", text)
        case {"type": "reasoning", "text": str(text)}:
            return Entry("reasoning", text)
        case {"type": "compaction"}:
            return pieces.COMPACTED
        case {"type": "tool", "tool": str(name), "state": dict(state)}:
            made = pieces.call(text_at(part, "callID"), name, state.get("input"))
            if state.get("status") not in ("completed", "error"):
                return made
            return replace(
                made,
                output=text_at(state, "output") or text_at(state, "error"),
                failed=state["status"] == "error" or bool(dig(state, "metadata", "exit")),
                diff=text_at(state, "metadata", "diff") or made.diff,
            )
    return None


def _seconds(data: Any, *path: str) -> float | None:
    milliseconds = amount_at(data, *path, below=10**13)
    return milliseconds and milliseconds / 1000
