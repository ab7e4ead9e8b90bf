"""Who goes first on a runner's event loop, and that nobody is kept waiting for good."""

import asyncio

from crewline.runner.cluster.precedence import Precedence
from crewline.runner.storage import Database, reading_ahead


async def test_giving_way_ends_with_the_last_urgent_call_or_at_the_limit():
    patient, brief = Precedence(3600), Precedence(0.001)
    async with asyncio.timeout(60):
        await patient.give_way()
        with patient.urgent(), brief.urgent():
            with patient.urgent():
                waiting = asyncio.create_task(patient.give_way())
                await brief.give_way()
            await brief.give_way()
            assert not waiting.done()
        await waiting


async def test_reads_go_ahead_of_others_only_for_the_time_given(tmp_path):
    async def lets_others_run():
        ran = []
        asyncio.get_running_loop().call_soon(ran.append, True)
        await db.all("SELECT 1")
        return bool(ran)

    async with Database.open(tmp_path / "db") as db:
        with reading_ahead(3600):
            assert not await lets_others_run()
        assert await lets_others_run()
        with reading_ahead(0):
            assert await lets_others_run()
