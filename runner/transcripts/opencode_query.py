"""Prints some messages of one session from OpenCode's database. It uses only the standard library.

The agent can write that database, and SQLite follows links and runs what a schema tells it to. So
this runs as a program of its own, in the sandbox, with the agent's home read-only.

Each line is `<row> <1 if it may still change> <JSON, or nothing if too long>`. A last line `more`
says that others may follow.
"""

import json
import os
import resource
import sqlite3
import sys
from contextlib import suppress
from typing import Any
from urllib.parse import quote

_ROWS_AT_ONCE = 200
_MEMORY_BYTES = 1 << 30
_HOLDING = "AND EXISTS (SELECT 1 FROM part WHERE message_id = m.id AND instr(data, :holding))"


def main(file: str, session: str, direction: str, position: str, holding: str, most: str) -> None:
    with suppress(ValueError, OSError):  # macOS has no such limit.
        resource.setrlimit(resource.RLIMIT_AS, (_MEMORY_BYTES, _MEMORY_BYTES))
    # With no log beside it, nobody has it open, and SQLite would try to make one.
    mode = "mode=ro" if os.path.lexists(f"{file}-wal") else "immutable=1"
    db = sqlite3.connect(f"file:{quote(file)}?{mode}", uri=True)
    db.text_factory = lambda raw: raw.decode(errors="replace")
    db.executescript("PRAGMA trusted_schema = OFF; BEGIN")
    [newest] = db.execute(
        "SELECT max(rowid) FROM message WHERE session_id = ?", [session]
    ).fetchone()
    side, order = (">=", "ASC") if direction == "forward" else ("<", "DESC")
    rows = db.execute(
        f"SELECT rowid, id, data FROM message m WHERE +session_id = :session"
        f" AND rowid {side} :position AND rowid BETWEEN 0 AND 1 << 53 {_HOLDING if holding else ''}"
        f" ORDER BY rowid {order}",
        {"session": session, "position": int(position), "holding": holding},
    )
    printed = 0
    for count, (row, name, data) in enumerate(rows):
        if count == _ROWS_AT_ONCE or printed > int(most):
            print("more")
            return
        message, parts, size = _parsed(data), [], 0
        query = "SELECT time_created, data FROM part WHERE message_id = ? ORDER BY id"
        for created, part in db.execute(query, [name]):
            if (size := size + len(part or "")) > int(most):
                break
            parts.append({**_parsed(part), "created": created})
        text = json.dumps({**message, "parts": parts}) if size <= int(most) else ""
        unfinished = message.get("role") == "assistant" and "completed" not in str(
            message.get("time")
        )
        # A message can be queued behind the one that is being written.
        print(row, int(row == newest or (unfinished and row > newest - 5)), text)
        printed += size


def _parsed(text: Any) -> dict[str, Any]:
    with suppress(ValueError, TypeError, RecursionError):
        if isinstance(found := json.loads(text), dict):
            return found
    return {}


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except (sqlite3.Error, MemoryError, TypeError, RecursionError) as error:
        sys.exit(str(error) or "it is too large")
