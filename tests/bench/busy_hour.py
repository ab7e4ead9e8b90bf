"""An hour of 50 busy threads, through the real outbox, to a stand-in with GitHub's write limits.

The clock is injected, and moves a second at a time, once all that is due has left. Each thread's
dashboard changes every 20 s. Each thread also has two tasks, at seeded random times: 👀, a
decision, its outcome, the result and 🚀. That is 9,500 wishes for a budget of 500 writes, and 300
of them are decisions and results, which have to go.

A wait is in whole seconds of injected time, from the row's commit to the request's arrival. So 0 s
means that the pacer held nothing back, and `webhook` has the real time of a write. Those that come
after the hour's 500th write have to wait for the next hour, and are only counted.
"""

import asyncio
import random
from collections import defaultdict
from contextlib import asynccontextmanager

from crewline.bot.github import GitHub, Repositories, Thread
from crewline.bot.intake.happenings import Kind
from crewline.bot.publish import Subject
from crewline.bot.publish.outbox import Outbox
from crewline.bot.publish.pacer import Pacer
from crewline.bot.publish.scheduler import Scheduler
from crewline.bot.publish.writes import SCHEMA as OUTBOX_SCHEMA
from crewline.bot.settings import GitHubSettings
from crewline.runner.storage import Database
from tests.standins.github import GitHubStandIn

from .figures import Row

THREADS = 50
TASKS = 2
HOUR = 3600
PROGRESS_SECONDS = 20
LONGEST_WAIT = 2


async def measure(folder):
    with GitHubStandIn(folder / "github") as github:
        github.populate().clock.freeze()
        issues = [await github.repo.open_issue() for _ in range(THREADS)]
        async with _outbox(github, folder) as (db, outbox):
            wishes, urgent = await _wishes(issues, outbox)
            waits, in_budget = {}, set()
            for second in range(HOUR):
                async with db.write() as tx:
                    for wish, *arguments in wishes[second]:
                        await wish(tx, *arguments)
                seen = len(github.requests)
                if len(_writes(github)) < github.limits.per_hour:
                    in_budget.add(second)
                await outbox.flush()
                for request in github.requests[seen:]:
                    text = request.request.body and request.json.get("body", "").split("\n")[0]
                    if text in urgent:
                        waits.setdefault(text, second - urgent[text])
                github.clock.advance(1)
        writes = _writes(github)
    refused = github.limits.refused
    yield Row(
        f"Busy hour, {THREADS} threads: refused writes",
        f"{refused} of {len(writes)}, for {sum(map(len, wishes.values())):,} wishes",
        "0",
        refused == 0,
    )
    samples = [waits.get(text, HOUR - at) for text, at in urgent.items() if at in in_budget]
    yield Row(
        "Busy hour: longest wait of a decision or result, while budget remains",
        f"{max(samples)} s (n = {len(samples)}, of {len(urgent)})",
        f"≤ {LONGEST_WAIT} s",
        max(samples) <= LONGEST_WAIT,
    )


def _writes(github):
    return [each for each in github.requests if each.method != "GET" and "/issues/" in each.path]


async def _wishes(issues, outbox):
    """What to ask of the outbox in each second, and when each urgent text is asked for."""
    chance, wishes, urgent = random.Random(0), defaultdict(list), {}
    for issue in issues:
        thread = Thread(issue.repo.id, issue.number)
        for second in range(chance.randrange(PROGRESS_SECONDS), HOUR, PROGRESS_SECONDS):
            wishes[second].append((outbox.dashboard, thread, f"Working for {second} s"))
        for _ in range(TASKS):
            command = await issue.comment("/crew go")
            subject = Subject(thread, Kind.COMMENT, command.id, command.node_id)
            began, asked, settled, ended = sorted(chance.sample(range(HOUR - 10), 4))
            decision, outcome, result = (f"{name} {command.id}" for name in ("May I", "Yes", "Did"))
            wishes[began].append((outbox.react, subject, "eyes"))
            wishes[asked].append((outbox.editable, decision, decision, thread))
            wishes[settled].append((outbox.rewrite, decision, outcome))
            wishes[ended].append((outbox.comment, thread, result, result))
            wishes[ended].append((outbox.react, subject, "rocket"))
            urgent |= {decision: asked, outcome: settled, result: ended}
    return wishes, urgent


@asynccontextmanager
async def _outbox(github, folder):
    github.write_keys(folder)
    settings, now = GitHubSettings(url=github.url, app_id=github.app.id), github.clock.time
    async with (
        Database.open(folder / "db") as db,
        GitHub.open(settings, folder, local_time=now) as client,
    ):
        await db.migrate(Repositories.SCHEMA, OUTBOX_SCHEMA)
        repositories = Repositories(db, client)
        await repositories.refresh()
        yield db, _SteppedOutbox(settings, db, client, repositories, now)


class _SteppedOutbox(Outbox):
    """Runs the scheduler's rounds when asked, in place of its timer."""

    def __init__(self, settings, db, client, repositories, now):
        super().__init__(db, Scheduler(settings, db, client, repositories, now), now)
        self._pacer = Pacer(
            settings.writes.per_minute, settings.writes.per_hour, settings.writes.burst
        )

    async def flush(self):
        while True:
            await self._scheduler._start_due(self._pacer)
            if not (started := [task for _, task in self._scheduler._in_flight.values()]):
                return
            await asyncio.gather(*started)
