"""Pointing the CLIs' own records of their sessions at a `state/` that has moved.

Agents wrote these files, so no link is followed. Copilot CLI resumes wherever it is started.
"""

import json
import os
import re
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

from crewline.runner.files import replace_file

_HOMES = "agents/*/home"
_PI_SESSIONS = ".pi/agent/crewline/sessions/*.jsonl"
_COLUMNS = {
    ".codex/state_*.sqlite": (("threads", "rollout_path"), ("threads", "cwd")),
    ".local/share/opencode/opencode.db": (("session", "directory"), ("project", "worktree")),
}
_SECONDS_A_DATABASE = 10


def claude_code_folder(state: Path) -> str:
    """It looks for a session in a folder that is named after the workspace's path."""
    return re.sub(r"[^A-Za-z0-9]", "-", f"{state}/workspaces/")


def move_sessions(state: Path, old: Path, new: Path) -> None:
    was, now = claude_code_folder(old), claude_code_folder(new)
    for folder in list(state.glob(f"{_HOMES}/.claude/projects/{was}*")):
        if folder.resolve() == folder:
            folder.rename(folder.with_name(now + folder.name.removeprefix(was)))
    for file in filter(is_plain_file, list(state.glob(f"{_HOMES}/{_PI_SESSIONS}"))):
        _move_header(file, old, new)
    for pattern, columns in _COLUMNS.items():
        for file in filter(is_plain_file, state.glob(f"{_HOMES}/{pattern}")):
            if not any(each.is_symlink() for each in file.parent.glob(f"{file.name}-*")):
                _move_rows(file, columns, old, new)


def is_plain_file(path: Path) -> bool:
    """With no link on the way. Nothing else writes to an unpacked backup, so that stays true."""
    return os.path.realpath(path) == str(path) and path.is_file()


def _move_header(file: Path, old: Path, new: Path) -> None:
    first, _, rest = file.read_bytes().partition(b"\n")
    with suppress(ValueError, KeyError, TypeError, RecursionError):
        header = json.loads(first)
        header["cwd"] = str(new / Path(header["cwd"]).relative_to(old))
        replace_file(file, json.dumps(header).encode() + b"\n" + rest)


def _move_rows(file: Path, columns: tuple[tuple[str, str], ...], old: Path, new: Path) -> None:
    deadline = time.monotonic() + _SECONDS_A_DATABASE  # A trigger may never end.
    with suppress(sqlite3.Error), closing(sqlite3.connect(file, isolation_level=None)) as db:
        db.execute("PRAGMA trusted_schema = OFF")
        db.set_progress_handler(lambda: time.monotonic() > deadline, 1000)
        for table, column in columns:
            db.execute(
                f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1)"
                f" WHERE substr({column}, 1, length(:old)) = :old",
                {"old": f"{old}/", "new": f"{new}/"},
            )
