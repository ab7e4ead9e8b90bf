"""Each version's stored home must open in this one. `make_home.py` writes them."""

import re
import shutil
import sqlite3
from contextlib import closing

import pytest
from pydantic import TypeAdapter

from crewline.app.config import load_config
from crewline.app.data import refitting, schemas
from crewline.app.home import Home
from crewline.bot.commands.parsing import Call
from crewline.bot.intake.happenings import Happening
from crewline.bot.pulls.race.values import Race
from crewline.bot.pulls.values import Proposal, Shipment
from crewline.bot.review.github.values import Run
from crewline.bot.review.values import Review
from crewline.runner import migrations
from crewline.runner.commands import ListGroups
from crewline.runner.errors import UserError
from crewline.runner.service import open_runner
from crewline.runner.storage import Database, Schema
from tests.support.deployment import end_agents

from . import stored

BOTS_VALUES = {
    "happening FROM inbox": Happening,
    "call FROM calls": Call,
    "proposal FROM proposals": Proposal,
    "shipment FROM shipments": Shipment,
    "race FROM races": Race,
    "review FROM reviews": Review,
    "run FROM review_runs": Run,
}


@pytest.fixture(params=sorted(stored.HOMES.iterdir()), ids=lambda each: each.name)
def home(request, tmp_path):
    home = Home(tmp_path).create()
    shutil.copy(request.param / "config.yaml", home.config_file)
    stored.load(request.param, home.database)
    yield home
    end_agents(home)


def applied(home):
    with closing(sqlite3.connect(home.database)) as db:
        return migrations.by_feature(db.execute(migrations.APPLIED))


def layout(database):
    with closing(sqlite3.connect(database)) as db:
        scripts = db.execute("SELECT sql FROM sqlite_schema WHERE sql NOT NULL ORDER BY name")
        return Schema("", [sql for (sql,) in scripts]).digests


async def test_it_opens_whole(home, tmp_path):
    """An edited migration fails here. Add one, or before a release run `make_home.py` again."""
    before = stored.counts(home.database)
    assert applied(home).keys() <= schemas.FEATURES.keys()
    every = [schemas.schema_of(feature) for feature in schemas.FEATURES]
    async with Database.open(tmp_path / "new.db") as new, Database.open(home.database) as db:
        await new.migrate(*every)
        await db.migrate(*every)
        assert layout(home.database) == layout(tmp_path / "new.db")
        assert all(n >= before.get(table, 0) for table, n in stored.counts(home.database).items())
        assert not await db.all("PRAGMA foreign_key_check")

        refitting.check_and_migrate(home.database)
        assert refitting.close_the_past(home.database, 2e9) > 0
        for source, kind in BOTS_VALUES.items():
            adapter = TypeAdapter(kind)
            assert [adapter.validate_json(text) for (text,) in await db.all(f"SELECT {source}")]
        config = load_config(home).model_copy(update={"services": {}})
        async with open_runner(config, db, home.places) as runner:
            groups = await runner.execute(ListGroups())
            assert any(group.last_task for group in groups)
            assert not any(group.open_tasks or group.jobs for group in groups)
            last = await runner.last_event()
            async for number, _ in runner.events(0):
                if number >= last:
                    break


def test_an_edit_of_any_migration_that_it_holds_is_noticed(home):
    held = applied(home)
    for feature in held:
        first, *later = schemas.schema_of(feature).migrations
        with pytest.raises(UserError, match=f"migration 1 of `{feature}` differs"):
            Schema(feature, [first.replace("(", "(more TEXT,", 1), *later]).is_due(held)


def test_one_feature_that_is_behind_brings_all_into_one_upgrade(home, monkeypatch):
    schema_of = schemas.schema_of
    longer = Schema("outbox", [*schema_of("outbox").migrations, "SELECT 1"])
    monkeypatch.setattr(schemas, "schema_of", lambda f: longer if f == "outbox" else schema_of(f))
    assert [each.feature for each in schemas.due(applied(home))] == list(schemas.FEATURES)


def test_they_hold_no_secret_and_no_path_of_a_machine():
    for file in stored.HOMES.glob("*/*"):
        unwanted = (
            r"(?<![\w/-])/(?:tmp|home|root|usr|work|Users|var)/\S*|sk-ant|gh[spo]_|PRIVATE KEY"
        )
        assert not re.findall(unwanted, file.read_text())
