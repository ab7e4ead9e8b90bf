"""What must stay small in a home with a long past."""

import sqlite3
from contextlib import closing
from unittest.mock import AsyncMock, Mock

import pytest
from quart import Quart

from crewline.app.config import load_config
from crewline.app.config_edit import edit_config
from crewline.app.config_yaml import parsed
from crewline.app.data.schemas import FEATURES, schema_of
from crewline.app.home import Home
from crewline.app.portal import home, pages
from crewline.app.threads.commands import ThreadLink
from crewline.runner import migrations
from crewline.runner.pool import views
from crewline.runner.pool.group_commands import GroupCommands
from crewline.runner.storage import Database
from crewline.runner.values import Progress

_SEARCHES = (
    "outbox WHERE parent = 1",
    "outbox WHERE subject = 's'",
    "outbox WHERE form = 'issue' AND repository = 1 AND number = 1",
    "deliveries WHERE agent = 'a'",
    "jobs WHERE group_id = 'g'",
    "decisions WHERE agent = 'a' AND kind = 'question'",
)


def test_the_long_tables_have_an_index_for_what_is_sought_in_them(tmp_path):
    """Deleting a row also seeks those that refer to it."""
    with closing(sqlite3.connect(path := tmp_path / "crew.db")) as db:
        db.execute(migrations.TABLE)
    migrations.apply(path, [schema_of(name) for name in FEATURES])
    with closing(sqlite3.connect(path)) as db:
        for search in _SEARCHES:
            [(*_, step)] = db.execute(f"EXPLAIN QUERY PLAN SELECT * FROM {search}")
            assert step.startswith("SEARCH"), search


async def test_the_rail_reads_only_the_threads_that_it_may_show(tmp_path, monkeypatch):
    blocked = views.PROGRESS.dump_json(Progress("Waits.", None, None, "No key.", None, 0))
    troubles = [
        ("activity", "stuck"),
        ("activity", "crashed"),
        ("hold", "login"),
        ("trouble", "It failed."),
        ("progress", blocked),
        ("running = 1, activity", "waiting"),
        ("running = 1, outdated", 1),
    ]
    async with Database.open(tmp_path / "crew.db") as db:
        await db.migrate(*map(schema_of, FEATURES))
        async with db.write() as tx:
            ids = [(f"t{number}",) for number in range(200)]
            await tx.run_many("INSERT INTO groups (id, title) VALUES (?1, ?1)", ids)
            await tx.run(
                "INSERT INTO agents (id, group_id, position, name, integration, since)"
                " SELECT id, id, 0, id, 'pi', 0 FROM groups"
            )
            await tx.run("UPDATE groups SET declared = 1 WHERE id = 't0'")
            await tx.run("UPDATE groups SET paused = 1 WHERE id = 't1'")
            for number, (column, value) in enumerate(troubles, 10):
                await tx.run(f"UPDATE agents SET {column} = ? WHERE id = 't{number}'", (value,))
        commands = GroupCommands(Mock(db=db), Mock())
        monkeypatch.setattr(pages, "run", commands.skim_groups)
        monkeypatch.setattr(pages, "unread", AsyncMock(return_value={"t3": 1}))
        monkeypatch.setattr(pages, "shared", AsyncMock(return_value=()))
        monkeypatch.setattr(views, "agent_from", read := Mock(wraps=views.agent_from))
        rail = await pages.rail("t5", None)
    shown = [f"t{number}" for number in (0, 1, 3, 5, *range(10, 17), *range(170, 200))]
    assert [group.id for group in rail["groups"]] == shown
    assert (rail["left_out"], len(rail["needs"]), read.call_count) == (159, 8, len(shown))


def test_an_edit_of_the_config_parses_only_the_new_text(tmp_path):
    home = Home(tmp_path)
    home.config_file.write_text(f"# {tmp_path}\ngroups: {{}}\n")
    load_config(home)
    before = parsed.cache_info().misses
    edit_config(home, lambda data: data["groups"].update(new={"title": "New"}))
    assert load_config(home).groups["new"].title == "New"
    assert parsed.cache_info().misses == before + 1


@pytest.mark.parametrize(
    ("query", "newest", "oldest"), [("", 249, 150), ("?before=150", 149, 50), ("?before=50", 49, 0)]
)
async def test_closed_threads_come_a_page_at_a_time(monkeypatch, query, newest, oldest):
    threads = [ThreadLink(f"t{number}", "", "", "", False, False) for number in range(250)]
    monkeypatch.setattr(pages, "run", AsyncMock(return_value=threads))
    monkeypatch.setattr(pages, "page", page := AsyncMock())
    async with Quart(__name__).test_request_context(f"/closed{query}"):
        await home.closed()
    shown = page.call_args.kwargs
    assert (shown["threads"], shown["older"]) == (threads[oldest : newest + 1][::-1], oldest)
