"""The stored homes in `homes/`: each is a `config.yaml`, and its database as SQL."""

import sqlite3
from contextlib import closing
from pathlib import Path

HOMES = Path(__file__).with_name("homes")


def load(stored, database):
    with closing(sqlite3.connect(database)) as db:
        db.executescript((stored / "database.sql").read_text())


def dump(database):
    """Unlike `iterdump`'s, its full-text index loads in every version of Python."""
    with closing(sqlite3.connect(database)) as db:
        entries = db.execute("SELECT type, name, sql FROM sqlite_schema WHERE sql NOT NULL")
        entries = entries.fetchall()
        virtual = [name for _, name, sql in entries if sql.startswith("CREATE VIRTUAL")]
        made = ("sqlite_", *(f"{name}_" for name in virtual))
        tables = [(name, sql) for kind, name, sql in entries if kind == "table"]
        yield "BEGIN;"
        yield from (f"{sql};" for name, sql in tables if not name.startswith(made))
        for name, _ in sorted(tables, key=lambda table: table[0].startswith(made)):
            if name.startswith(made):
                yield f"DELETE FROM {name};"
            if name not in virtual:
                columns = db.execute("SELECT name FROM pragma_table_info(?)", (name,))
                values = " || ',' || ".join(f'quote("{column}")' for (column,) in columns)
                for (row,) in db.execute(f"SELECT {values} FROM {name}"):
                    yield f"INSERT INTO {name} VALUES({row});"
        yield from (f"{sql};" for kind, _, sql in entries if kind != "table")
        yield "COMMIT;"


def counts(database):
    """The rows of each table."""
    with closing(sqlite3.connect(database)) as db:
        tables = db.execute("SELECT name FROM sqlite_schema WHERE sql GLOB 'CREATE TABLE*'")
        return {
            name: db.execute(f"SELECT count(*) FROM {name}").fetchone()[0]
            for (name,) in tables.fetchall()
        }
