"""A backup of a service at work, restored in place and at another path."""

import asyncio
import sqlite3
import stat
import tarfile
import time
from contextlib import closing

from crewline.app.data.backup import back_up
from crewline.app.home import Home
from crewline.app.lock import running
from tests.support.deployment import Deployment
from tests.support.waiting import eventually

from .traces import ask, task_states, workspace

WORK = "run: echo kept >done; git add done; git commit -qm Unpushed; echo loose >draft"
LOOK = "run: git log --format=%s; cat draft deps/installed; git fsck && git fetch && echo sound"
WAIT = "run: touch begun; sleep 600"


async def run(crewline, *arguments):
    return await asyncio.to_thread(crewline.run, *arguments)


def as_if_unsent(crewline, comment):
    """As a backup finds a reply whose POST has yet to leave."""
    with closing(sqlite3.connect(crewline.home.database)) as db, db:
        changed = db.execute(
            "UPDATE outbox SET state = 'pending', body = 'Twice', parts_sent = 0, landed = NULL"
            " WHERE json_extract(landed, '$.id') = ?",
            (comment.id,),
        )
        assert changed.rowcount == 1


async def test_a_restore_repeats_nothing_and_work_goes_on_at_another_path(
    unstarted, github, repo, issue, tmp_path
):
    crewline, archive = unstarted, tmp_path / "backup.tar.gz"
    setup = "mkdir -p deps; echo installed >deps/installed"
    crewline.config["repositories"] = {repo.full_name: {"setup": setup}}
    crewline.config["github"] |= {"writes": {"burst": 80}, "overview": False}
    await repo.commit({".gitignore": "deps/\n"})
    await crewline.start()
    await ask(issue, f"begin\n{WORK}")
    await issue.comment(f"/crew open at the backup\n{WAIT}")
    await eventually((workspace(crewline) / "begun").exists, timeout=30)
    await github.until(lambda: "- [ ] Stop" in (issue.dashboard or ""), timeout=30)

    await run(crewline, "backup", str(archive))
    assert stat.S_IMODE(archive.stat().st_mode) == 0o600
    with tarfile.open(archive) as tar:
        assert not [name for name in tar.getnames() if name.endswith("/deps")]
    (workspace(crewline) / "later").touch()
    (board,) = (each for each in issue.comments if "crewline:dashboard" in each.body)
    await board.edit(board.body.replace("- [ ] Stop", "- [x] Stop"))
    await issue.next_reply(timeout=30)
    await answered(issue, "after the backup")
    newer = await repo.open_issue("First used after the backup")
    await answered(newer, "answered already")
    cut_short = await newer.comment("/crew cut short\nrun: sleep 600")
    await cut_short.gets_reaction("eyes", timeout=30)
    await github.until(lambda: newer.dashboard, timeout=30)
    (crewline.home.keys / "token").write_text("rotated-since-the-backup\n")

    try:
        said = await run(crewline, "restore", str(archive))
        replies = len(issue.replies)
        assert "Cancelled 1 task" in said and "runs again" in said
        assert running(crewline.home) and not crewline.alive
        assert crewline.home.token() == "rotated-since-the-backup"
        assert list(crewline.home.state.glob("replaced/*/state/workspaces/*/later"))
        await past_the_restore(crewline)
        await answered(issue, "go on")
        assert task_states(crewline) == ["done", "cancelled", "done"]
        assert len(crewline.query("SELECT 1 FROM calls")) == 3
        assert len(issue.replies) == replies + 1

        await github.until(lambda: len(newer.replies) == 2, timeout=30)
        assert f"{cut_short.id}) was written after the backup" in newer.replies[-1].text
        await newer.comment("/crew confirm")
        await github.until(lambda: "cut short" in newer.dashboard, timeout=30)
        await eventually(lambda: len(task_states(crewline)) == 4, timeout=30)
        await answered(newer, "stop")
        await eventually(
            lambda: not crewline.query("SELECT 1 FROM outbox WHERE state = 'pending'"), timeout=30
        )
        assert sum("crewline:dashboard" in each.body for each in newer.comments) == 1
        assert crewline.query(
            f"SELECT 1 FROM outbox WHERE key = 'dashboard:{repo.id}:{newer.number}'"
        )
    finally:
        await run(crewline, "stop", "--agents")

    as_if_unsent(crewline, issue.replies[-1])
    moving = (await asyncio.to_thread(back_up, crewline.home, tmp_path)).file
    [(agent, session)] = crewline.query(
        "SELECT id, json_extract(CAST(session AS TEXT), '$.id') FROM agents ORDER BY rowid LIMIT 1"
    )
    crewline.home.state.rename(tmp_path / "gone")
    crewline.home.create().log_file.touch()
    (folder := tmp_path / 'another "place"').mkdir()
    with Deployment(folder, github, transport="poll") as moved:
        moved.home, moved.port = Home(folder / "new"), crewline.port
        assert "`crewline start` starts it" in await run(moved, "restore", str(moving))
        await moved.restart()
        await past_the_restore(moved)
        reply = await answered(issue, f"look\n{LOOK}")
        assert all(f"\n{word}" in reply for word in ("Unpushed", "loose", "installed", "sound"))
        assert len(issue.replies) == replies + 2
        assert moved.query(f"SELECT DISTINCT session FROM transcripts WHERE agent = '{agent}'") == [
            (session,)
        ]
        assert "Traceback" not in moved.log


async def past_the_restore(crewline):
    """GitHub's stamps are whole seconds, so a comment in the same one would count as before it."""
    [(start,)] = crewline.query("SELECT local_time FROM inbox_start")
    await eventually(lambda: time.time() > start)


async def answered(issue, request):
    comment = await issue.comment(f"/crew {request}")
    await comment.gets_reaction("rocket", timeout=30)
    return issue.replies[-1].text
