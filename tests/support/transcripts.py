"""Records as Claude Code writes them, and a session that is made of such without a run."""

import json
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime


def line(kind, block, **fields):
    record = {"type": kind, "message": {"role": kind, "content": [block]}, **fields}
    return json.dumps({**record, "timestamp": datetime.now(UTC).isoformat()}) + "\n"


def asked(text):
    return line("user", {"type": "text", "text": text})


def said(text, **fields):
    return line("assistant", {"type": "text", "text": text}, **fields)


def thought(text):
    return line("assistant", {"type": "thinking", "thinking": text})


def called(ref, name="Bash", **arguments):
    return line("assistant", {"type": "tool_use", "id": ref, "name": name, "input": arguments})


def answered(ref, output, failed=False):
    result = {"type": "tool_result", "tool_use_id": ref, "content": output, "is_error": failed}
    return line("user", result)


def plant(places, agent, text, session="planted", kind="claude-code"):
    """Returns the session's file."""
    file = places.agents / agent / "home" / f"{session}.jsonl"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    with closing(sqlite3.connect(places.database, timeout=10)) as db, db:
        row = agent, session, kind, file.name, time.time()
        db.execute("INSERT INTO transcripts VALUES (?, ?, ?, ?, ?)", row)
    return file
