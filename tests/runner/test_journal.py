"""Followers get the same events, from the shared end of the journal or from its table."""

import pytest

from crewline.runner import journal
from crewline.runner.events import GroupChanged
from crewline.runner.storage import Database


async def test_followers_miss_nothing_however_far_behind(tmp_path, monkeypatch):
    monkeypatch.setattr(journal, "_RECENT_BYTES", 100)
    monkeypatch.setattr(journal, "_PAGE", 3)
    async with Database.open(tmp_path / "db") as db:
        await db.migrate(journal.SCHEMA)
        log, told = journal.Journal(db), [GroupChanged(f"g{n}") for n in range(20)]

        async def read(after):
            events = log.follow(after)
            found = [await anext(events) for _ in told[after:]]
            await events.aclose()
            return found

        async def append(to, *events, fails=False):
            async with db.write() as tx:
                await to.append(tx, *events)
                if fails:
                    raise LookupError

        await append(log, *told[:15])
        with pytest.raises(LookupError):
            await append(log, GroupChanged("undone"), fails=True)
        await append(journal.Journal(db), told[15])
        await append(log, *told[16:])
        for after in range(len(told)):
            assert await read(after) == list(enumerate(told, 1))[after:]
        assert (await read(19))[0][1] is (await read(19))[0][1]
