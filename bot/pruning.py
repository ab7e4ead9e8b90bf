"""Forgets threads that have long been closed, or never had a group, and have been silent since.

What stays is a thread's last state, its dashboard's address, and the time up to which it was
forgotten. The inbox refuses all that is older than that, so no comment can run a second time.
"""

import json
from collections import defaultdict

from crewline.runner.pruning import all_groups, all_tasks, has_table, prune
from crewline.runner.storage import Database

_HERE = "repository = :repository AND number = :number"
_OLD_WRITES = """
    SELECT id, repository, number FROM outbox WHERE state != 'pending' AND created_at < :before
    AND form IN ('acknowledgement', 'verdict', 'comment', 'review', 'resolution')
"""
_WITH_ENTRIES = """
    SELECT repository, number FROM inbox GROUP BY repository, number
    HAVING max(at) < :before AND (count(*) > 1 OR max(revision != 'state'))
"""
_REVIEWED = """
    SELECT repository, number FROM threads WHERE NOT is_open AND (repository, number) IN (
        SELECT repository, number FROM review_runs
        UNION SELECT repository, number FROM review_boards
    )
"""
_IS_ALIVE = f"""
    SELECT 1 FROM threads WHERE {_HERE} AND is_open
    UNION ALL SELECT 1 FROM inbox
    WHERE {_HERE} AND (outcome IS NULL OR at >= :before OR id > :read)
    UNION ALL SELECT 1 FROM outbox INDEXED BY outbox_pending WHERE state = 'pending' AND {_HERE}
    UNION ALL SELECT 1 FROM {{tasks}}
    WHERE group_id = (SELECT group_id FROM threads WHERE {_HERE})
    AND coalesce(ended_at, :before) >= :before
    LIMIT 1
"""
_FORGET = (
    f"INSERT INTO inbox_horizons SELECT repository, number, max(at) FROM inbox WHERE {_HERE}"
    " GROUP BY repository ON CONFLICT DO UPDATE SET until = max(until, excluded.until)",
    f"DELETE FROM inbox WHERE {_HERE} AND id IS NOT"
    f" (SELECT max(id) FROM inbox WHERE {_HERE} AND revision = 'state')",
    f"DELETE FROM late WHERE {_HERE}",
    f"DELETE FROM calls WHERE {_HERE}",
    f"DELETE FROM interim_replies WHERE {_HERE}",
    "DELETE FROM outbox WHERE id IN (SELECT value FROM json_each(:writes)) AND state != 'pending'",
)
_FORGET_REVIEWS = tuple(
    f"DELETE FROM {table} WHERE {_HERE}"
    for table in ("review_runs", "review_notes", "review_boards")
)
_HAS_NO_TASK = "NOT EXISTS (SELECT 1 FROM {tasks} WHERE id = task)"
_REVIEWER = "json_extract(review, '$.group')"
_OLD_ROWS = (
    ("ballots", "settled_at < :before AND comment_key NOT IN (SELECT key FROM outbox)"),
    ("outputs", f"at < :before AND {_HAS_NO_TASK}"),
    ("claimed_tasks", _HAS_NO_TASK),
    ("notices", "submitted AND turn_at < :before AND id < (SELECT max(id) FROM notices)"),
    ("escalations", "at < :before"),
    *(
        (table, "group_id NOT IN {groups}")
        for table in ("proposals", "shipments", "owed_replies", "races")
    ),
    # A thread's latest tells whom to address there.
    (
        "expectations",
        "group_id NOT IN {groups}"
        " AND id NOT IN (SELECT max(id) FROM expectations GROUP BY group_id)",
    ),
    # One that never got a reviewer goes with the next that did. The newest tells the next number.
    (
        "reviews",
        "is_told AND id < (SELECT max(id) FROM reviews) AND subject NOT IN {reviewed}"
        f" AND coalesce({_REVIEWER}, '') NOT IN {{groups}}"
        f" AND id <= (SELECT max(id) FROM reviews WHERE {_REVIEWER} NOT IN {{groups}}"
        f" AND {_REVIEWER} NOT NULL)",
    ),
)


async def cursors(db: Database) -> tuple[list[int], list[int]]:
    """How far the bot's own readers have come: of the events, and of the inbox."""
    if not await has_table(db, "memory_overheard"):
        return [], []
    [[events]] = await db.all("SELECT cursor FROM published_events")
    [[entries]] = await db.all("SELECT entry FROM memory_overheard")
    return [events], [entries]


async def forget(db: Database, before: float, entries_read: int) -> None:
    if not await has_table(db, "interim_replies"):
        return
    values = {"before": before, "read": entries_read}
    tasks = await all_tasks(db)
    is_alive = _IS_ALIVE.format(tasks=tasks)
    threads = defaultdict[tuple[int, int], list[int]](list)
    for repository, number in await db.all(_WITH_ENTRIES, values):
        threads[repository, number] = []
    if has_reviews := await has_table(db, "review_runs"):
        threads |= {(repository, number): [] for repository, number in await db.all(_REVIEWED)}
    for id, repository, number in await db.all(_OLD_WRITES, values):
        threads[repository, number].append(id)
    for (repository, number), writes in threads.items():
        here = values | {"repository": repository, "number": number, "writes": json.dumps(writes)}
        if await db.one(is_alive, here):
            continue
        async with db.write() as tx:
            if not await tx.one(is_alive, here):
                for statement in (*_FORGET, *(_FORGET_REVIEWS if has_reviews else ())):
                    await tx.run(statement, here)
    pulls = "(SELECT 'pull:' || repository || ':' || number FROM review_runs)"
    names = {
        "tasks": tasks,
        "groups": await all_groups(db),
        "reviewed": pulls if has_reviews else "()",
    }
    for table, condition in _OLD_ROWS:
        if await has_table(db, table):
            select = f"SELECT rowid FROM {table} WHERE {condition.format(**names)}"
            await prune(db, select, values, [f"DELETE FROM {table} WHERE rowid IN {{keys}}"])
