import asyncio
import sqlite3
import threading
from contextlib import closing

import pytest

from crewline.runner import storage
from crewline.runner.storage import Database, Schema

COUNTING = "WITH RECURSIVE n(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM n LIMIT ?) "


@pytest.fixture
async def db(tmp_path):
    async with Database.open(tmp_path / "test.db") as db:
        async with db.write() as tx:
            await tx.run("CREATE TABLE notes (text)")
        yield db


async def add_note(db):
    async with db.write() as tx:
        await tx.run("INSERT INTO notes VALUES ('a')")


async def test_a_long_read_is_whole_and_holds_up_nothing(db):
    long = asyncio.create_task(db.one(f"{COUNTING} SELECT max(n) FROM n", (1_000_000,)))
    for _ in range(3):
        assert await db.all("SELECT * FROM notes") == []
    assert not long.done()
    assert tuple(await long) == (1_000_000,)

    rows = await db.all(f"{COUNTING} SELECT n FROM n", (20_000,))
    assert [row["n"] for row in rows] == list(range(1, 20_001))


async def test_a_read_sees_only_what_is_committed_and_cannot_write(db):
    async with db.write() as tx:
        await tx.run("INSERT INTO notes VALUES ('a')")
        assert await db.all("SELECT * FROM notes") == []
    with pytest.raises(sqlite3.OperationalError, match="readonly"):
        await db.all("DELETE FROM notes")
    assert len(await db.all("SELECT * FROM notes")) == 1


async def test_a_write_waits_a_while_for_another_process(db, tmp_path, monkeypatch):
    with closing(sqlite3.connect(tmp_path / "test.db", isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        with monkeypatch.context() as patch:
            patch.setattr(storage, "_LOCK_SECONDS", 0.02)
            with pytest.raises(sqlite3.OperationalError, match="locked"):
                await add_note(db)
        waiting = asyncio.create_task(add_note(db))
        assert await db.all("SELECT * FROM notes") == []
        assert not waiting.done()
        other.execute("COMMIT")
    await waiting
    assert len(await db.all("SELECT * FROM notes")) == 1


async def test_reads_are_quick_again_after_a_large_migration(db, monkeypatch):
    monkeypatch.setattr(storage, "_QUICK_SECONDS", 0)
    await db.migrate(Schema("many", ["".join(f"CREATE TABLE t{n} (a);" for n in range(300))]))
    await db.all("SELECT * FROM notes")
    monkeypatch.setattr(db, "_reader", None)
    assert await db.all("SELECT * FROM t1") == []


async def cancel_until_done(task):
    """As anyio does, under which the MCP SDK runs a tool: again at every await."""
    while not task.done():
        task.cancel()
        await asyncio.sleep(0)


@pytest.mark.parametrize("fails", [False, True])
async def test_a_writer_that_is_cancelled_again_and_again_ends_its_transaction(db, fails):
    told, written, disk = [], asyncio.Event(), threading.Event()

    async def write():
        async with db.write() as tx:
            await tx.run("INSERT INTO notes VALUES ('a')")
            tx.on_commit(lambda: told.append("a"))
            written.set()
            if fails:
                raise ValueError

    slow = asyncio.create_task(db._writer._execute(disk.wait))
    writer = asyncio.create_task(write())
    await written.wait()
    cancelling, following = map(asyncio.create_task, (cancel_until_done(writer), add_note(db)))
    for _ in range(20):
        await asyncio.sleep(0)
    disk.set()
    await asyncio.gather(slow, cancelling, following)
    assert isinstance(writer.exception(), ValueError) if fails else writer.cancelled()
    assert told == ([] if fails else ["a"])
    assert len(await db.all("SELECT * FROM notes")) == len(told) + 1
