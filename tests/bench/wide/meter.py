"""Counts a service's SQL statements. As a program, it is `crewline` with that counting put in."""

import json
import re
import sqlite3
import sys
from array import array
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

_SCAN = re.compile(r"SCAN (\w+)$")


@dataclass(frozen=True)
class Cost:
    seconds: float
    processor: float
    statements: int
    size: int
    """Of the answer."""
    scans: frozenset[str]
    job: int = 1
    """The size of what it had to go through, for an entry that names one."""


class Meter:
    """The service appends each statement's number to one file, and its text, once, to another."""

    def __init__(self, folder):
        self._numbers, self._texts = folder / "statements", folder / "statements.jsonl"
        self._scans = {}

    def position(self):
        return self._numbers.stat().st_size

    def since(self, position):
        with self._numbers.open("rb") as file:
            file.seek(position)
            return array("H", file.read())

    def scans(self, database, numbers):
        """The tables that those statements read whole."""
        if new := set(numbers) - self._scans.keys():
            texts = self._texts.read_text().splitlines()
            with closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True)) as db:
                self._scans |= {each: _scanned(db, *json.loads(texts[each])) for each in new}
        return frozenset().union(*(self._scans[each] for each in set(numbers)))

    def count_here(self):
        from crewline.runner.storage import Database, Transaction

        numbers, texts = self._numbers.open("wb", 0), self._texts.open("w", 1)
        known = {}

        def counted(run):
            def count(self, sql, values=()):
                if sql not in known:
                    blank = dict.fromkeys(values) if isinstance(values, Mapping) else None
                    print(json.dumps([sql, blank or [None] * len(values)]), file=texts)
                    known[sql] = array("H", [len(known)]).tobytes()
                numbers.write(known[sql])
                return run(self, sql, values)

            return count

        Database.all, Transaction.all = counted(Database.all), counted(Transaction.all)


def _scanned(db, sql, values):
    with suppress(sqlite3.OperationalError):  # It names a temporary table or a function.
        steps = db.execute(f"EXPLAIN QUERY PLAN {sql}", values)
        return {found[1] for *_, step in steps if (found := _SCAN.match(step))}
    return set()


if __name__ == "__main__":
    from crewline.app.cli import main

    Meter(Path(sys.argv.pop(1))).count_here()
    main()
