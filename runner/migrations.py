"""Bringing a database's tables up to date, all or nothing. These calls block."""

import hashlib
import logging
import re
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from crewline.runner.errors import UserError

log = logging.getLogger(__name__)

TABLE = """
CREATE TABLE IF NOT EXISTS migrations (
    feature TEXT NOT NULL,
    number INTEGER NOT NULL,
    digest TEXT NOT NULL,
    PRIMARY KEY (feature, number)
) WITHOUT ROWID
"""
APPLIED = "SELECT feature, digest FROM migrations ORDER BY feature, number"
COPIES = "before-migration"
_COPIES_KEPT = 3
_TOKEN = re.compile(r"--.*|('[^']*'|\w+|\S)")

Applied = Mapping[str, Sequence[str]]
"""The digests of each feature's migrations that a database has had."""


@dataclass(frozen=True)
class Schema:
    """A feature's tables, as numbered migrations. Append to a released list, never edit it."""

    feature: str
    migrations: Sequence[str]

    @cached_property
    def digests(self) -> list[str]:
        """Layout and comments do not count."""
        return [_digest(filter(None, _TOKEN.findall(script))) for script in self.migrations]

    def is_due(self, applied: Applied) -> bool:
        """Raises `UserError` unless the database has had a beginning of these migrations."""
        had = applied.get(self.feature, ())
        if len(had) > len(self.digests):
            raise UserError(
                f"A newer Crewline wrote this database: `{self.feature}` is at version {len(had)},"
                f" and this release knows {len(self.digests)}. Upgrade Crewline, or restore a"
                " backup from before the upgrade."
            )
        for number, (theirs, ours) in enumerate(zip(had, self.digests, strict=False), 1):
            if theirs != ours:
                raise UserError(
                    f"Another build of Crewline wrote this database: its migration {number} of"
                    f" `{self.feature}` differs from the one here. Go back to that build, or"
                    " restore a backup that this one made."
                )
        return len(had) < len(self.digests)


def by_feature(rows: Iterable[Sequence[str]]) -> Applied:
    applied: dict[str, list[str]] = {}
    for feature, digest in rows:
        applied.setdefault(feature, []).append(digest)
    return applied


def apply(path: Path, schemas: Sequence[Schema]) -> None:
    """In one transaction, and after a copy if a table that exists may change."""
    # On this connection foreign keys are off, or rebuilding a table would empty its dependants.
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute("BEGIN IMMEDIATE")
        applied = by_feature(db.execute(APPLIED))
        due = [schema for schema in schemas if schema.is_due(applied)]
        kept = _keep_copy(path, applied) if any(each.feature in applied for each in due) else None
        for schema in due:
            for index in range(len(applied.get(schema.feature, ())), len(schema.migrations)):
                _run(db, schema, index)
        if kept and (orphan := db.execute("PRAGMA foreign_key_check").fetchone()):
            raise UserError(
                f"Migrating would leave rows of `{orphan[0]}` without theirs in `{orphan[2]}`."
                " The database is as it was."
            )
        db.execute("COMMIT")
    if kept:
        log.info("The database is migrated. %s has it as it was.", kept)
        by_age = sorted(kept.parent.glob("*.db"), key=lambda each: each.stat().st_mtime)
        for old in by_age[:-_COPIES_KEPT]:
            old.unlink()


def copy_database(source: Path, target: Path) -> None:
    """As it was at one commit. Writers go on meanwhile."""
    target.touch(mode=0o600)
    with closing(sqlite3.connect(source)) as live, closing(sqlite3.connect(target)) as copy:
        live.backup(copy)


def _run(db: sqlite3.Connection, schema: Schema, index: int) -> None:
    try:
        for statement in _statements(schema.migrations[index]):
            db.execute(statement).fetchall()
    except sqlite3.Error as error:
        raise UserError(
            f"Migration {index + 1} of `{schema.feature}` failed: {error}."
            " The database is as it was."
        ) from None
    done = (schema.feature, index + 1, schema.digests[index])
    db.execute("INSERT INTO migrations VALUES (?, ?, ?)", done)


def _keep_copy(path: Path, applied: Applied) -> Path:
    """Named after its versions, so that a start that fails again and again makes only one."""
    folder = path.with_name(COPIES)
    folder.mkdir(mode=0o700, exist_ok=True)
    draft = folder / "draft"
    draft.unlink(missing_ok=True)
    try:
        copy_database(path, draft)
    except sqlite3.OperationalError as error:
        draft.unlink()
        raise UserError(f"The database cannot be copied before migrating: {error}.") from None
    versions = _digest(digest for digests in applied.values() for digest in digests)
    return draft.replace(folder / f"{time.strftime('%Y-%m-%d')}-{versions[:8]}.db")


def _digest(words: Iterable[str]) -> str:
    return hashlib.sha256(" ".join(words).encode()).hexdigest()[:16]


def _statements(script: str) -> Iterator[str]:
    # executescript would commit the open transaction first.
    pending = ""
    for piece in script.split(";"):
        pending += piece + ";"
        if sqlite3.complete_statement(pending):
            yield pending
            pending = ""
