"""`python -m tests.app.data.make_home` stores a home with data of every feature, for this version.

The real service makes the data, against the stand-ins. `SEEDS` adds the rows that would take it
days or a fault to write.
"""

import asyncio
import json
import re
import sqlite3
import sys
import tempfile
from contextlib import closing, suppress
from importlib.metadata import version
from pathlib import Path

import yaml

from crewline.app.data.schemas import FEATURES, schema_of
from crewline.runner import migrations
from tests.demo import agents, day, project, pull, race
from tests.runner.subtasks.requests import call, create
from tests.standins.github import GitHubStandIn
from tests.support import tools
from tests.support.deployment import Deployment
from tests.support.waiting import eventually

from . import stored
from .features import declared

PATIENCE = 120
SETTINGS = {
    "roles": day.ROLES,
    "services": {"lab": {"command": "sleep 600"}},
    "repositories": {"acme/widgets": {"check": "true"}},
    "groups": {"web": {"agents": [{"id": "lead"}]}},
    "schedules": {"tidy": {"cron": "0 0 29 2 *", "group": "web", "request": "Tidy up."}},
}
_THREAD = "FROM threads LIMIT 1"
SEEDS = {
    "bells": "SELECT min(id) FROM tasks",
    "codebases": f"SELECT repository, number, repository {_THREAD}",
    "endings": "SELECT max(id), 4e9, 0 FROM groups WHERE top NOT NULL",
    "escalations": "VALUES ('ci:1', 'acme/widgets#1', 1)",
    "host_rules": "VALUES ('', 'docs.example.com', 1, 'everywhere', '', 'operator', NULL, '')",
    "late": f"SELECT 1, repository, number, 1, NULL {_THREAD}",
    "memory_injections": "SELECT min(id), agent, NULL, '{}', '{}' FROM tasks",
    "parked": "VALUES ('lead', 'usage_limit', 'Used up.', NULL, NULL, 4e9, 4e9, 1)",
    "poll_feeds": f"SELECT repository, 'issues', 1 {_THREAD}",
    "webhook_deliveries": "VALUES ('00000000-0000-0000-0000-000000000001', 1)",
}
THINNING = (
    "DELETE FROM events WHERE number NOT IN (SELECT max(number) FROM events GROUP BY kind)",
    "DELETE FROM transitions WHERE number > 1",
    "DELETE FROM outbox_history WHERE rowid > 1",
)


async def main():
    if declared() != FEATURES:
        sys.exit(f"Mend app/data/schemas.py first: {declared().items() ^ FEATURES.items()}")
    tools.put_on_path()
    with (
        tempfile.TemporaryDirectory(prefix="stored-") as name,
        GitHubStandIn((folder := Path(name).resolve()) / "github") as github,
    ):
        with Deployment(folder, github.populate()) as crewline:
            await _use(crewline)
        database = crewline.home.database
        migrations.apply(database, [schema_of(feature) for feature in FEATURES])
        _seed(database)
        private = {
            str(folder): "/stored",
            re.sub(r"[^A-Za-z0-9]", "-", str(folder)): "-stored",
            str(crewline.home.runtime): "/stored/runtime",
            github.url: "https://github.example",
        }
        text = "\n".join(_scrubbed(line, private) for line in stored.dump(database)) + "\n"
        rows = stored.counts(database)
    (home := stored.HOMES / version("crewline")).mkdir(parents=True, exist_ok=True)
    (home / "database.sql").write_text(text)
    (home / "config.yaml").write_text(yaml.safe_dump(SETTINGS))
    print(f"Wrote {home}: {sum(rows.values())} rows, {len(text) // 1024} KiB.")
    if empty := [name for name in FEATURES if not any(map(rows.get, _tables(name)))]:
        sys.exit(f"It has no data of {', '.join(empty)}. Use those in `_use`, or add to `SEEDS`.")


async def _use(crewline):
    github = crewline.github
    agents.use_standin(crewline, print)
    crewline.config |= SETTINGS
    crewline.config["github"] |= {
        "writes": {"burst": 80},
        "overview": True,
        "labels": {"again": {"request": "Once more."}},
    }
    await project.push(crewline)
    await crewline.start()

    async def rows(table):
        def found():
            with suppress(sqlite3.OperationalError):  # A plugin has yet to make the table.
                return crewline.query(f"SELECT 1 FROM {table}")

        await eventually(found, timeout=PATIENCE, interval=0.1)

    async def say(issue, *lines):
        await (await issue.comment("\n".join(lines))).gets_reaction("rocket", timeout=PATIENCE)

    async def work():
        issue = await github.repo.open_issue("Count the stock", "By kind.")
        await say(issue, "/crew memory add We never mock the database.")
        job = call("start_job", command="true")
        await say(issue, "/crew count", "run: touch count", job, call("post_reply", text="Soon."))
        await say(issue, "/crew undo")
        await say(issue, "/crew split it", create("Count", call("complete_subtask", result="3")))
        await say(issue, "/crew show it", call("attach_file", path="stock.csv", caption="Stock"))
        await issue.comment("/crew install it\npermit: an installer")
        await rows("ballots")

    async def ship():
        issue = await github.repo.open_issue("Add a limit", "Of rows.")
        await say(issue, *pull.FAULTY)
        [opened] = (each for each in github.repo.live_issues if each.pull)
        await say(opened, "/crew review")

    async def compete():
        await (await github.repo.open_issue("Add a flag", "For JSON.")).comment(race.COMMAND)
        await rows("races")

    async def delegate():
        await rows("overview_pins")
        start = {"repository": github.repo.full_name, "title": "Read", "request": "Read."}
        overview = next(each for each in github.control.live_issues)
        await overview.comment(f"Please\ncall: start_worker {json.dumps(start)}")
        await rows("notices")

    await asyncio.gather(work(), ship(), compete(), delegate())
    await asyncio.to_thread(crewline.run, "pause", "--reason", "Stored.")


def _seed(database):
    rows = stored.counts(database)
    with closing(sqlite3.connect(database)) as db, db:
        for table, source in SEEDS.items():
            if not rows[table]:
                db.execute(f"INSERT INTO {table} {source}")
        for statement in THINNING:
            db.execute(statement)


def _tables(feature):
    return re.findall(r"CREATE TABLE (\w+)", "".join(schema_of(feature).migrations))


def _scrubbed(statement, private):
    """JSON that is stored as bytes is spelt as text, so that it can be read and searched."""

    def spelt(match):
        if (content := bytes.fromhex(match[1]))[:2] != b'{"':
            return match[0]
        return "CAST('" + content.decode().replace("'", "''") + "' AS BLOB)"

    statement = re.sub(r"X'([0-9A-F]+)'", spelt, statement)
    for path, stand_in in private.items():
        statement = statement.replace(path, stand_in)
    return statement


if __name__ == "__main__":
    asyncio.run(main())
