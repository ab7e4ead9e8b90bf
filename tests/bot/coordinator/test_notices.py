"""Against the runner in memory, where a test can say what happens to an agent."""

from dataclasses import replace

import pytest

from crewline.bot.coordinator import notices
from crewline.bot.coordinator.news import news_of
from crewline.bot.coordinator.notices import Notices, authority
from crewline.bot.overview.place import KEY, overview_thread
from crewline.runner.commands import SubmitTask
from crewline.runner.events import AgentChanged, TaskEnded, TaskHeld
from crewline.runner.values import Activity, Agent, Cause, Task, TaskState
from tests.support.waiting import eventually


class Desk:
    def __init__(self, crew, overview):
        self.crew, self.overview = crew, overview
        self.notices = Notices(crew.bot.parts, None)

    async def request(self):
        await self.overview.comment("Please")
        await self.crew.settled()
        return self.crew.runner.tasks[-1].key

    async def tell(self, key, request):
        async with self.crew.db.write() as tx:
            await self.notices.add(tx, key, key, "", request)
        await self.notices.deliver()
        return self.crew.runner.tasks[-1]


@pytest.fixture
async def desk(crew, control):
    async with crew.db.write() as tx:
        await crew.bot.parts.publisher.outbox.issue(tx, control.id, KEY, "Overview", "All.")
    thread = await eventually(lambda: overview_thread(crew.db))
    return Desk(crew, control.issues[thread.number])


async def test_an_outsiders_text_bars_later_news_until_an_operator_writes(desk, crew):
    first = await desk.request()
    before, mention = await desk.tell("a", first), await desk.tell("b", None)
    after = await desk.tell("c", first)
    await desk.request()
    later = await desk.tell("d", first)
    found = [await authority(crew.db, task.key) for task in (before, mention, after, later)]
    assert [each and each.key for each in found] == [first, None, None, first]


async def test_a_turn_that_was_cut_short_is_not_told_twice(desk, crew):
    request = await desk.request()
    async with crew.db.write() as tx:
        await desk.notices.add(tx, "a", "The news", "", request)
    crew.runner.stall_after = SubmitTask
    await crew.start()
    await crew.runner.stalled.wait()
    await crew.start()
    await eventually(lambda: crew.db.one("SELECT 1 FROM notices WHERE submitted"))
    assert sum("The news" in text for text in crew.runner.texts) == 1


async def test_news_that_never_arrived_follows_the_next_request(desk, crew):
    lost = await desk.tell("The news", await desk.request())
    await desk.notices.turn_ended(replace(lost, state=TaskState.FAILED))
    await desk.notices.deliver()
    assert crew.runner.tasks[-1] == lost
    await desk.request()
    await desk.notices.deliver()
    assert ["The news" in text for text in crew.runner.texts] == [False, True, False, True]


async def test_a_flood_of_mentions_waits(desk, crew, monkeypatch):
    monkeypatch.setattr(notices, "OUTSIDE_TURNS_PER_HOUR", 1)
    request = await desk.request()
    assert await desk.tell("a", None) == await desk.tell("b", None)
    assert await desk.notices.deliver() > 0
    assert (await desk.tell("A worker's", request)).summary.endswith("\n\nA worker's")


def test_a_stall_or_a_failure_is_news_and_progress_is_not():
    task = Task(1, "g", "a", "k", "", "", TaskState.FAILED, 0, cause=Cause.TIME_LIMIT)
    stuck = Agent("a", "g", "a", "codex", Activity.STUCK, None, 5, 1, None)
    assert news_of(TaskEnded("g", task), "k").what == "failed (time_limit)"
    assert news_of(TaskHeld("g", task, Cause.LOGIN, ""), "k").what == "has stalled (login)"
    again = replace(stuck, attention="still")
    assert news_of(AgentChanged("g", stuck), "k").key == news_of(AgentChanged("g", again), "k").key
    assert news_of(AgentChanged("g", replace(stuck, activity=Activity.WORKING)), "k") is None
    crashed = news_of(AgentChanged("g", replace(stuck, activity=Activity.CRASHED)), "k")
    assert crashed == news_of(TaskEnded("g", replace(task, cause=Cause.CRASH)), "k")
