import json
import shutil
import sqlite3
import time
from contextlib import closing

from crewline.app.housekeeping import tidy
from crewline.runner.service import open_runner
from crewline.runner.settings import RunnerSettings
from crewline.runner.storage import Database
from tests.support.waiting import eventually

from .traces import ask

DAY = 86_400
GROWING = ("events", "runs", "tasks", "messages", "inbox", "calls", "outbox", "transcripts")
GROWING += ("groups", "agents", "proposals", "shipments", "reviews", "review_runs")


async def prune_after(crewline, monkeypatch, days, plugins=()):
    """With the service down, as if that many days had passed."""
    then, home = time.time() + days * DAY, crewline.home
    async with Database.open(home.database) as db:
        async with db.write() as tx:
            await tx.run(
                "UPDATE events SET at = ? WHERE number = (SELECT max(number) FROM events)", (then,)
            )
        async with open_runner(RunnerSettings(), db, home.places) as runner:
            with monkeypatch.context() as patched:
                patched.setattr(
                    "crewline.app.housekeeping.time", type("T", (), {"time": lambda: then})
                )
                await tidy(db, runner, 90, plugins)
    return {table: crewline.query(f"SELECT count(*) FROM {table}")[0][0] for table in GROWING}


def add_records_of_work(db, repo, *threads):
    """As a pull request and a review leave them, but for the JSON. The last is a local one."""
    for number, thread in enumerate(threads, 1):
        place = repo.id, thread.number
        [(group,)] = db.execute("SELECT group_id FROM threads WHERE number = ?", place[1:])
        db.execute("INSERT INTO proposals VALUES (?, '{}')", (group,))
        db.execute("INSERT INTO shipments VALUES (NULL, ?1, ?1, '', 'ended', '{}')", (group,))
        db.execute(
            "INSERT INTO review_runs VALUES (NULL, ?, ?, ?, 'posted', '{}')", (group, *place)
        )
        add_review(db, number, f"pull:{repo.id}:{thread.number}")
    add_review(db, len(threads) + 1, "local:1")


def add_review(db, number, subject):
    review = json.dumps({"group": f"review_{number}"})
    db.execute(
        "INSERT INTO reviews VALUES (?1, ?2, ?2, '', 'done', 1, ?3)", (number, subject, review)
    )


async def test_old_records_go_but_no_reader_misses_one_and_no_comment_runs_again(
    unstarted, repo, monkeypatch
):
    crewline = unstarted
    crewline.config["github"]["polling"] = {"active_seconds": 0.1, "quiet_seconds": 0.1}
    crewline.config["memory"] = {"learn": False}
    await crewline.start()
    closed, still_open = await repo.open_issue("Closed"), await repo.open_issue("Open")
    await ask(closed, 'call: create_subtask {"title": "Part", "text": "a part"}')
    await ask(still_open, "two")
    await closed.close()
    await eventually(
        lambda: (
            crewline.query("SELECT count(*) FROM runs WHERE ended_at IS NULL") == [(1,)]
            and crewline.query("SELECT 1 FROM threads WHERE NOT is_open")
            and not crewline.query("SELECT 1 FROM inbox WHERE outcome IS NULL")
            and crewline.query("SELECT 1 FROM endings")
            and not crewline.query("SELECT 1 FROM subtasks WHERE NOT cleared")
            and not crewline.query("SELECT 1 FROM outbox WHERE state = 'pending'")
        )
    )
    crewline.kill()
    with closing(sqlite3.connect(crewline.home.database)) as db, db:
        db.execute("INSERT INTO plugin_feeds VALUES ('slow:on_event:0', 9, '[4]')")
        db.execute("INSERT INTO plugin_feeds VALUES ('slow:on_happening:0', 0, '[]')")
        db.execute("UPDATE memory_overheard SET entry = (SELECT max(id) FROM inbox)")
        db.execute("UPDATE inbox SET outcome = 'ignored' WHERE outcome IS NULL")  # A late poll.
        db.execute("UPDATE outbox SET state = 'sent' WHERE state = 'pending'")  # A late edit.
        add_records_of_work(db, repo, closed, still_open)
        db.execute("DELETE FROM poll_feeds")  # So the next start is told of every comment again.

    young = await prune_after(crewline, monkeypatch, 89)
    assert (young["tasks"], young["calls"]) == (3, 2)
    assert crewline.query("SELECT min(number) FROM events") == [(1,)]
    held = await prune_after(crewline, monkeypatch, 91, plugins=["slow"])
    assert crewline.query("SELECT min(number) FROM events") == [(4,)]
    assert held["inbox"] == young["inbox"]
    assert held["groups"] == 2, "the closed thread's workspace is still there"
    [(ended,)] = crewline.query("SELECT group_id FROM threads WHERE NOT is_open")
    shutil.rmtree(crewline.home.places.workspaces / ended)
    old = await prune_after(crewline, monkeypatch, 91)
    assert [table for table in GROWING if old[table] >= young[table]] == []
    assert (old["tasks"], old["calls"]) == (1, 1)
    assert [old[table] for table in ("groups", "agents", "proposals", "review_runs")] == [1] * 4
    assert crewline.query("SELECT id FROM reviews ORDER BY id") == [(2,), (3,)]
    assert len(list(crewline.home.places.agents.iterdir())) == 1
    [(read, first)] = crewline.query("SELECT cursor, min(number) FROM published_events, events")
    assert first <= read + 1
    assert crewline.query("PRAGMA foreign_key_check") == []

    with closing(sqlite3.connect(crewline.home.database)) as db, db:
        for table in ("proposals", "shipments", "review_runs", "reviews"):
            db.execute(f"DELETE FROM {table}")
    await crewline.restart()
    await closed.reopen()
    await eventually(
        lambda: time.time() > crewline.query("SELECT until FROM inbox_horizons")[0][0] + 1
    )
    assert "You said: anew" in await ask(closed, "anew")
    assert crewline.query("SELECT summary FROM tasks") == [("two",), ("anew",)]
