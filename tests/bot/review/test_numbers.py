"""A review's number names its groups and tasks, which outlast a restore of the hub."""

from crewline.app.data.refitting import close_the_past
from crewline.bot.review import store
from crewline.bot.review.values import ReviewRequest
from crewline.runner.cluster import directory
from crewline.runner.storage import Database
from crewline.runner.values import Checkout


async def test_only_a_restored_hub_skips_numbers(tmp_path):
    file, numbers = tmp_path / "db", []
    for now, schema in enumerate([store.SCHEMA, store.SCHEMA, directory.SCHEMA], start=1000):
        async with Database.open(file) as db:
            await db.migrate(schema)
            if schema is directory.SCHEMA:
                await directory.Directory(db).enrol("lab", 1)
        close_the_past(file, now)
        request = ReviewRequest(
            key=str(now), subject="s", title="t", checkout=Checkout("r", "main", commit="c" * 40)
        )
        async with Database.open(file) as db, db.write() as tx:
            numbers.append((await store.add(tx, request)).id)
    assert numbers == [1, 2, 1003]
