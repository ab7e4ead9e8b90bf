import json
import os
import sqlite3
from contextlib import closing

import pytest

from crewline.runner.commands import JoinGroup, LeaveGroup, OpenGroup
from crewline.runner.errors import NotFound, UserError
from crewline.runner.transcripts.commands import (
    ExportTranscript,
    ListTranscripts,
    LocateTask,
    ReadTranscript,
    SearchTranscript,
)
from crewline.runner.transcripts.readers.opencode import DATABASE
from tests.support.pool import Pool
from tests.support.transcripts import plant, said

LOGIN = "a-login-of-no-known-form"


@pytest.fixture
async def pool(short_path):
    integration = {"env": {"ANTHROPIC_API_KEY": LOGIN}}
    pool = Pool(short_path, {"integrations": {"claude-code": integration}, "roles": {"aide": {}}})
    await pool.open()
    await pool.do(OpenGroup("g", "A group"))
    yield pool
    await pool.discard()


async def test_old_sessions_of_a_removed_agent_are_read_but_no_link_is(pool):
    agent = (await pool.do(JoinGroup("g", "aide"))).id
    with pytest.raises(NotFound, match="no transcript yet"):
        await pool.do(ReadTranscript("aide"))
    old = plant(pool.places, agent, said("Long ago"), "old")
    new = plant(pool.places, agent, said(f"It is {LOGIN}."), "new")
    await pool.do(LeaveGroup("g", agent))
    assert [each.session for each in await pool.do(ListTranscripts(group="g"))] == ["new", "old"]
    assert (await pool.do(ReadTranscript(agent, "old"))).entries[0].text == "Long ago"
    assert "It is [redacted]." in (await pool.do(ExportTranscript(agent))).markdown
    page = await pool.do(ReadTranscript(agent))
    assert not (await pool.do(ReadTranscript(agent, after=0, seen=page.version))).entries

    for command, cause in (
        (ReadTranscript(agent, "../old"), "has had no session"),
        (ReadTranscript(agent, before=1, after=0), "not both"),
        (ReadTranscript(agent, after=2**70), "no position"),
        (ReadTranscript(agent, limit=201), "from 1 to 200"),
        (SearchTranscript(agent, " "), "some text"),
        (LocateTask(2**70), "no task"),
    ):
        with pytest.raises(UserError, match=cause):
            await pool.do(command)
    for make, cause in (
        (lambda: new.symlink_to(old), "behind a link"),
        (lambda: os.mkfifo(new), "Not a regular file"),
        (lambda: None, "is gone"),
    ):
        new.unlink()
        make()
        with pytest.raises(UserError, match=cause):
            await pool.do(ReadTranscript(agent))


async def test_opencodes_database_is_read_open_or_closed_and_refused_when_damaged(pool):
    agent = (await pool.lead()).id
    file = plant(pool.places, agent, "", "ours", "opencode").parent / DATABASE
    file.parent.mkdir(parents=True)

    async def texts(**where):
        return [each.text for each in (await pool.do(ReadTranscript(agent, **where))).entries]

    with closing(sqlite3.connect(file)) as db:
        db.executescript(
            "PRAGMA journal_mode = WAL; CREATE TABLE message (id, session_id, data);"
            " CREATE TABLE part (id, message_id, time_created, data)"
        )
        for number in range(1, 502):
            part = json.dumps({"type": "text", "text": str(number)})
            session = "ours" if number % 2 else "a subagent's"
            db.execute("INSERT INTO message VALUES (?, ?, '{}')", (number, session))
            db.execute("INSERT INTO part VALUES (?1, ?1, 0, ?2)", (number, part))
        db.commit()
        db.execute("UPDATE part SET data = '{'")
        assert await texts(limit=2) == ["499", "501"]
        assert (await pool.do(ReadTranscript(agent, after=497))).resume == 501
    assert await texts(before=6) == ["1", "3", "5"]
    assert (await pool.do(ExportTranscript(agent))).markdown.count("## Agent") == 251
    assert [each.name for each in file.parent.iterdir()] == [file.name]

    file.write_bytes(file.read_bytes()[:5000])
    with pytest.raises(UserError, match=r"cannot be read: .*malformed"):
        await texts()
    file.parent.symlink_to(file.parent.rename(file.parent.with_name("moved")))
    with pytest.raises(UserError, match="behind a link"):
        await texts()
