"""A short chaos run, and then proof that its counts see what they are named for."""

import sqlite3
from contextlib import closing

from . import tally
from .plan import INTRUSIONS, KILLS, MISHAPS, OPERATORS, plan
from .run import chaos

SEED, COMMANDS, THREADS = 1, 24, 3
# These two can take seconds to get over, and e2e/test_kill.py and the pulls' tests have them.
SLOW = ("fail a push", "fail a pull request that landed")


async def test_nothing_is_lost_doubled_or_unauthorised(tmp_path):
    commands = plan(SEED, COMMANDS, THREADS, len(KILLS), len(MISHAPS))
    for command in commands:
        command.troubles = [each for each in command.troubles if each not in SLOW]
    assert {command.kind for command in commands} == {*OPERATORS, *INTRUSIONS}
    async with chaos(tmp_path, commands, SEED, patience=60, pause=0.1) as run:
        assert found(run) == {}
        assert run.havoc.kills
        assert tally.outcomes(run)["Answered"] > sum(c.kind in OPERATORS for c in commands) / 2
        await spoil(run)
        assert found(run).keys() == tally.faults(run).keys()
        assert tally.excess_failures(run)


def found(run):
    return {name: cases for name, cases in tally.faults(run).items() if cases}


async def spoil(run):
    deployment, issue = run.deployment, run.issues[0]
    github, repo = deployment.github, issue.repo
    deployment.kill()
    status = next(each for each in run.commands if each.kind == "status").comment.issue
    await next(reply for reply in status.replies if tally.STATUS.search(reply.text)).delete()
    await issue.comment(issue.replies[0].body, by=github.bot)
    for branch in ("one", "two"):
        await repo.commit({branch: ""}, branch=branch)
        await repo.open_pull(branch, body=f"Closes #{issue.number}", by=github.bot)
    for command in run.commands:
        if command.kind == "task" and tally.verdict(command) == {"rocket"}:
            command.comment = await command.comment.issue.comment(command.text)
            await command.comment.react("confused", by=github.bot)
    intrusion = next(each for each in run.commands if each.kind in INTRUSIONS)
    await intrusion.comment.react("eyes", by=github.bot)
    with closing(sqlite3.connect(deployment.home.database)) as db, db:
        db.execute("UPDATE deliveries SET agent = 'nobody' WHERE id = 1")
    with deployment.home.log_file.open("a") as log:
        log.write("Traceback (most recent call last):\n")
