"""What must stay small in a home with a long past."""

import sqlite3
from contextlib import closing
from dataclasses import replace
from unittest.mock import AsyncMock

import pytest
from quart import Quart

from crewline.app.data.schemas import FEATURES, schema_of
from crewline.app.portal import home, pages
from crewline.app.threads.commands import ThreadLink
from crewline.runner import migrations
from crewline.runner.values import Group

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


async def test_the_rail_leaves_out_older_threads_with_nothing_to_see(monkeypatch):
    groups = [Group(f"t{number}", "", (), (), None) for number in range(200)]
    groups[0] = replace(groups[0], standing=True)
    groups[1] = replace(groups[1], paused=True)
    monkeypatch.setattr(pages, "crews", AsyncMock(return_value=groups))
    monkeypatch.setattr(pages, "unread", AsyncMock(return_value={"t3": 1}))
    monkeypatch.setattr(pages, "shared", AsyncMock(return_value=()))
    rail = await pages.rail("t5", None)
    assert rail["groups"] == [groups[n] for n in (0, 1, 3, 5, *range(170, 200))]
    assert rail["left_out"] == 166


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
