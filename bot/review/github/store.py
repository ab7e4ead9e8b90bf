"""The tables of pull requests' runs, findings and dashboards."""

from collections.abc import Iterable

from pydantic import TypeAdapter

from crewline.bot.github import Thread
from crewline.bot.review.github.values import Board, Note, Run, Stage
from crewline.runner.storage import Reader, Schema, Transaction

SCHEMA = Schema(
    "pull_reviews",
    [
        """
        CREATE TABLE review_runs (
            id INTEGER PRIMARY KEY,
            key TEXT NOT NULL UNIQUE,
            repository INTEGER NOT NULL,
            number INTEGER NOT NULL,
            stage TEXT NOT NULL,
            run TEXT NOT NULL
        );
        CREATE INDEX review_runs_by_thread ON review_runs (repository, number);
        CREATE TABLE review_notes (
            id TEXT PRIMARY KEY,
            review INTEGER NOT NULL,
            repository INTEGER NOT NULL,
            number INTEGER NOT NULL,
            note TEXT NOT NULL
        );
        CREATE INDEX review_notes_by_thread ON review_notes (repository, number);
        -- Drawn ahead, as every writer waits while a dashboard asks for its panels.
        CREATE TABLE review_boards (
            repository INTEGER NOT NULL,
            number INTEGER NOT NULL,
            notice TEXT NOT NULL,
            text TEXT NOT NULL,
            PRIMARY KEY (repository, number)
        );
        """
    ],
)

_RUN = TypeAdapter(Run)
_NOTE = TypeAdapter(Note)
_HERE = "repository = ? AND number = ?"
_OPEN = f"stage NOT IN ('{Stage.POSTED}', '{Stage.DROPPED}')"


async def add(tx: Transaction, run: Run) -> None:
    """Adding a key again does nothing."""
    values = (run.key, *_place(run.thread), run.stage, _RUN.dump_json(run).decode())
    await tx.run("INSERT OR IGNORE INTO review_runs VALUES (NULL, ?, ?, ?, ?, ?)", values)


async def save(tx: Transaction, run: Run) -> None:
    values = (run.stage, _RUN.dump_json(run).decode(), run.key)
    await tx.run("UPDATE review_runs SET stage = ?, run = ? WHERE key = ?", values)


async def open_runs(db: Reader, thread: Thread) -> list[Run]:
    """Oldest first."""
    return await _runs(db, thread, f"{_OPEN} ORDER BY id")


async def posted_runs(db: Reader, thread: Thread) -> list[Run]:
    """Newest first."""
    return await _runs(db, thread, f"stage = '{Stage.POSTED}' ORDER BY id DESC")


async def threads(db: Reader) -> list[Thread]:
    """Those that are open and have had a run, and any others that still have one open."""
    rows = await db.all(
        "SELECT DISTINCT repository, number FROM review_runs"
        f" JOIN threads USING (repository, number) WHERE is_open OR {_OPEN}"
    )
    return [Thread(*row) for row in rows]


async def notes(db: Reader, thread: Thread) -> list[Note]:
    rows = await db.all(
        f"SELECT note FROM review_notes WHERE {_HERE} ORDER BY rowid", _place(thread)
    )
    return [_NOTE.validate_json(row["note"]) for row in rows]


async def keep(tx: Transaction, thread: Thread, changed: Iterable[Note]) -> None:
    await tx.run_many(
        "INSERT INTO review_notes VALUES (?, ?, ?, ?, ?)"
        " ON CONFLICT (id) DO UPDATE SET note = excluded.note",
        [(n.reported.id, n.review, *_place(thread), _NOTE.dump_json(n).decode()) for n in changed],
    )


async def forget(tx: Transaction, thread: Thread, review: int) -> None:
    await tx.run(
        f"DELETE FROM review_notes WHERE {_HERE} AND review = ?", (*_place(thread), review)
    )


async def board(db: Reader, thread: Thread) -> Board:
    row = await db.one(f"SELECT notice, text FROM review_boards WHERE {_HERE}", _place(thread))
    return Board(*row) if row else Board()


async def set_board(tx: Transaction, thread: Thread, board: Board) -> None:
    await tx.run("REPLACE INTO review_boards VALUES (?, ?, ?, ?)", (*_place(thread), *board))


async def _runs(db: Reader, thread: Thread, which: str) -> list[Run]:
    rows = await db.all(f"SELECT run FROM review_runs WHERE {_HERE} AND {which}", _place(thread))
    return [_RUN.validate_json(row["run"]) for row in rows]


def _place(thread: Thread) -> tuple[int, int]:
    return thread.repository, thread.number
