import sqlite3
from contextlib import closing

from tests.support.waiting import eventually

YEARLY = {"cron": "@yearly", "timezone": "UTC"}


async def miss_a_run(crewline):
    await eventually(lambda: "runs next on" in crewline.log)
    crewline.kill()
    with closing(sqlite3.connect(crewline.home.database)) as db, db:
        db.execute("UPDATE timetable SET due = due - 3 * 366 * 86400")
    await crewline.restart()


async def test_a_schedule_needs_no_app(unstarted, standin_agent):
    crewline = unstarted
    crewline.use_agent(standin_agent)  # The usual log of prompts needs a clone.
    del crewline.config["github"]
    crewline.config["groups"] = {"web": {"agents": [{"id": "lead"}]}}
    crewline.config["schedules"] = {"tidy": YEARLY | {"group": "web", "request": "Tidy up."}}
    await crewline.start()
    await miss_a_run(crewline)
    await eventually(lambda: crewline.query("SELECT 1 FROM tasks WHERE ended_at"), timeout=60)
    assert crewline.query("SELECT requester, result FROM tasks") == [
        ("schedule tidy", "You said: Tidy up.")
    ]


async def test_a_schedule_and_a_label_are_answered_on_github(unstarted, github, repo, operator):
    crewline = unstarted
    crewline.config["github"]["labels"] = {"again": {"request": "Once more."}}
    schedule = {"repository": repo.full_name, "request": "Tidy up."}
    crewline.config["schedules"] = {"tidy": YEARLY | schedule}
    await crewline.start()
    await miss_a_run(crewline)
    (issue,) = await github.until(lambda: repo.live_issues, timeout=60)
    reply = await issue.next_reply(timeout=60)
    assert reply.startswith(f"@{operator.login}") and "You said: Tidy up." in reply

    await issue.label("again")
    assert "You said: Once more." in await issue.next_reply(timeout=60)
    assert repo.live_issues == [issue]
