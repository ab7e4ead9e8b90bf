import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from crewline.app.data.schemas import FEATURES
from crewline.runner.errors import UserError
from crewline.runner.storage import Database, Schema

from .features import declared

PARENTS = "CREATE TABLE parents (id INTEGER PRIMARY KEY); INSERT INTO parents VALUES (1)"
CHILDREN = """
    CREATE TABLE children (parent INTEGER REFERENCES parents ON DELETE CASCADE);
    INSERT INTO children VALUES (1)"""
REBUILD = """
    CREATE TABLE new (id INTEGER PRIMARY KEY, name TEXT DEFAULT 'a;b');
    INSERT INTO new (id) SELECT id FROM parents;
    DROP TABLE parents;
    ALTER TABLE new RENAME TO parents"""
KILLED = f"""
import os, pathlib, sys
from crewline.runner import migrations as m

class Fatal(str):
    def split(self, _):
        os.kill(os.getpid(), 9)

due = m.Schema("p", [{PARENTS!r}, {REBUILD!r}]), m.Schema("c", [{CHILDREN!r}, Fatal()])
m.apply(pathlib.Path(sys.argv[1]), due)
"""


async def migrate(path, parents=(PARENTS,), children=(CHILDREN,)):
    async with Database.open(path) as db:
        await db.migrate(Schema("p", parents), Schema("c", children))


def dump(path):
    with closing(sqlite3.connect(path)) as db:
        return list(db.iterdump())


def copies(path):
    return list(path.parent.glob("before-migration/*.db"))


@pytest.fixture
async def path(tmp_path):
    await migrate(tmp_path / "test.db")
    return tmp_path / "test.db"


def test_an_upgrade_knows_every_feature():
    assert declared() == FEATURES, "List it in the schemas.py of runner, bot or app/data."


async def test_a_kill_between_two_features_leaves_the_old_database_and_a_rerun_loses_no_row(path):
    before = dump(path)
    assert not copies(path)
    assert subprocess.run([sys.executable, "-c", KILLED, path]).returncode == -signal.SIGKILL
    assert dump(path) == before

    await migrate(path, (PARENTS, REBUILD))
    assert """INSERT INTO "parents" VALUES(1,'a;b');""" in dump(path)
    assert 'INSERT INTO "children" VALUES(1);' in dump(path)
    [copy] = copies(path)
    assert dump(copy) == before
    assert copy.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("children", "complaint"),
    [
        ((CHILDREN, "DROP TABLE absent"), "Migration 2 of `c` failed: no such table"),
        ((CHILDREN, "DELETE FROM parents"), "rows of `children` without theirs in `parents`"),
        ((), "A newer Crewline wrote this database: `c` is at version 1"),
        ((CHILDREN.replace("INTEGER", "TEXT"),), "its migration 1 of `c` differs"),
    ],
)
async def test_a_refusal_names_its_cause_and_changes_no_feature(path, children, complaint):
    before = dump(path)
    with pytest.raises(UserError, match=complaint):
        await migrate(path, (PARENTS, REBUILD), children)
    assert dump(path) == before


def test_comments_and_layout_are_no_edit_but_strings_are():
    def digests(script):
        return Schema("f", [script]).digests

    assert digests("SELECT a,b -- it's why\n FROM t") == digests("SELECT a, b\nFROM t")
    assert digests("SELECT '-- a'") != digests("SELECT '-- b'")


async def test_only_the_last_three_copies_stay(path):
    for more in range(1, 6):
        await migrate(path, (PARENTS, *["SELECT 1"] * more))
    versions = (sum("VALUES('p'" in line for line in dump(each)) for each in copies(path))
    assert sorted(versions) == [3, 4, 5]
