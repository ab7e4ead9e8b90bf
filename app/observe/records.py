"""Reading the logs' files, which hold one JSON object a line."""

import json
from datetime import datetime
from pathlib import Path
from typing import Any

from crewline.app.terminal import inert

Record = dict[str, Any]


def files_of(path: Path) -> list[Path]:
    """With the older ones that rotation has made, oldest first."""
    older = sorted(path.parent.glob(f"{path.name}.[0-9]"), reverse=True)
    return [*older, *([path] if path.exists() else [])]


def parse(line: str) -> Record:
    """What a process printed by itself, such as Python's last words, is a bare message."""
    try:
        record = json.loads(line)
        datetime.fromisoformat(record["time"])
    except (ValueError, TypeError, KeyError, RecursionError):
        return {"message": line.removesuffix("\n")}
    return dict(record)


def local_time(record: Record) -> str:
    return f"{datetime.fromisoformat(record['time']).astimezone():%Y-%m-%d %H:%M:%S}"


def in_words(record: Record) -> str:
    text = str(record.get("message", ""))
    if "level" in record:
        source = record.get("trace") or str(record.get("logger")).removeprefix("crewline.")
        text = f"{local_time(record)} {str(record['level']).upper()} {source}: {text}"
    return inert(f"{text}\n{record['error']}" if record.get("error") else text)
