"""To a process, sleep and a jump look alike: the wall clock moves, and the monotonic one stays."""

import time

from crewline.runner.events import TaskEnded, TaskStarted
from crewline.runner.pool import roster


async def test_sleep_and_jumps_neither_spend_nor_extend_a_time_limit(pool, monkeypatch):
    real, moved = time.time, 0
    monkeypatch.setattr(time, "time", lambda: real() + moved)
    await pool.submit("sleep: 600", timeout_minutes=10)
    await pool.event(TaskStarted)
    lead = await pool.becomes("working")

    async def time_left():
        await pool.runner._drivers.wake(lead.id).settled()
        return (await roster.live_runs(pool.db))[lead.id].time_left(time.time())

    for moved in (8 * 3600, -8 * 3600):
        assert 500 < await time_left() <= 600, moved
    await pool.close()
    moved = 24 * 3600  # The service is down for this one.
    await pool.open()
    assert 500 < await time_left() <= 600
    assert (await pool.lead()).activity == "working"
    assert pool.runner.at_work() == 1
    assert not pool.seen(TaskEnded)
