"""Making an unpacked backup fit to run: in this release, at this path, and at this time."""

import os
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from crewline.app.data import schemas
from crewline.app.data.moving_sessions import claude_code_folder, is_plain_file, move_sessions
from crewline.bot import restoring as bot
from crewline.runner import migrations
from crewline.runner import restoring as runner
from crewline.runner.commands import PERSON
from crewline.runner.errors import UserError
from crewline.runner.files import replace_file
from crewline.runner.workspaces import layout, record

_NEW_FEEDS = {"plugin_feeds": ["DELETE FROM plugin_feeds"]}
"""A feed that is new starts after all that has happened."""


def check_and_migrate(database: Path) -> None:
    if not is_plain_file(database):
        raise UserError("The backup has no database.")
    try:
        with closing(sqlite3.connect(database)) as db:
            [verdict] = db.execute("PRAGMA integrity_check(1)").fetchone()
            applied = migrations.by_feature(db.execute(migrations.APPLIED))
    except sqlite3.DatabaseError as error:
        verdict = str(error)
    if verdict != "ok":
        raise UserError(f"The backup's database is damaged: {verdict}.")
    migrations.apply(database, schemas.due(applied))


def close_the_past(database: Path, now: float) -> int:
    """Returns how many tasks were open."""
    with closing(sqlite3.connect(database)) as db, db:
        for steps in (runner.CLOSING, bot.CLOSING, _NEW_FEEDS):
            _run(db, steps, now=now)
        if "tasks" not in migrations.by_feature(db.execute(migrations.APPLIED)):
            return 0
        [cancelled] = db.execute("SELECT count(*) FROM tasks WHERE ended_at = ?", (now,)).fetchone()
        return int(cancelled)


def is_paused(database: Path) -> bool:
    with closing(sqlite3.connect(database)) as db:
        if not db.execute("SELECT 1 FROM sqlite_master WHERE name = 'pauses'").fetchone():
            return False
        return bool(db.execute("SELECT 1 FROM pauses WHERE holder = ?", (PERSON,)).fetchone())


def refit_files(database: Path, old: Path, new: Path) -> None:
    """Those beside `database`. `state/` was at `old`, and is going to be at `new`."""
    state = database.parent
    for clone in state.glob("workspaces/[!.]*"):
        record.save(clone, replace(record.load(clone), set_up_by=None, cache=None))
    if old == new:
        return
    mirrors = f"{old}/mirrors/", f"{new}/mirrors/"
    for clone in state.glob("workspaces/*"):
        _substitute(clone / ".git/objects/info/alternates", *mirrors)
        _substitute(clone / ".git/config", *(layout.quoted(each)[1:-1] for each in mirrors))
    move_sessions(state, old, new)
    was, now = claude_code_folder(old), claude_code_folder(new)
    with closing(sqlite3.connect(database)) as db, db:
        _run(db, runner.TRANSCRIPTS_MOVED, old=f"projects/{was}", new=f"projects/{now}")


def _run(db: sqlite3.Connection, steps: Mapping[str, Sequence[str]], **values: object) -> None:
    applied = migrations.by_feature(db.execute(migrations.APPLIED))
    for features, statements in steps.items():
        for statement in statements if set(features.split("+")) <= applied.keys() else ():
            db.execute(statement, values)


def _substitute(file: Path, old: str, new: str) -> None:
    if is_plain_file(file):
        replace_file(file, file.read_bytes().replace(os.fsencode(old), os.fsencode(new)), 0o644)
