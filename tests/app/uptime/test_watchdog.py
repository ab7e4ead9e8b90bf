"""A real service in this process. Time passes by the looks that a test takes."""

import asyncio
import socket
import time
from contextlib import suppress

import pytest

from crewline.app.config import load_config
from crewline.app.service import Service
from crewline.app.uptime import shutdown, wakefulness
from crewline.app.uptime.tether import Tether
from crewline.app.web import create_app
from crewline.bot.github import Thread
from crewline.bot.intake.inbox import Inbox
from crewline.bot.intake.poller import Poller
from crewline.bot.publish.courier import Courier
from crewline.bot.publish.scheduler import Scheduler
from crewline.runner import pulse
from crewline.runner.messages.commands import SendMessage
from crewline.runner.pool.driver import Driver
from crewline.runner.pool.drivers import Drivers
from tests.support.waiting import eventually


@pytest.fixture
async def service(crewline, github):
    uptime = {"alarm_command": 'echo "$CREWLINE_ALARM" >> alarms'}
    groups = {"g": {"agents": [{"id": "ann"}]}}
    crewline.connect(github, uptime=uptime, groups=groups, settings={"overview": False})
    service = Service(crewline.home, load_config(crewline.home))
    task = asyncio.create_task(service.run())
    await asyncio.wait_for(service.ready.wait(), 60)
    await eventually(lambda: github.app_requests("GET", "/issues") and not pulse.under_way())
    yield service
    task.cancel()
    with suppress(asyncio.CancelledError):
        await task


def after(service, seconds):
    service.watchdog.look(seconds)
    return service.watchdog.health()


async def alarmed(service, *kinds):
    file = service.home.root / "alarms"
    await eventually(lambda: file.exists() and sorted(file.read_text().split()) == sorted(kinds))


async def comment(service, issue, key):
    parts = service.bot.parts
    async with parts.db.write() as tx:
        await parts.publisher.outbox.comment(tx, Thread(issue.repo.id, issue.number), key, key)


async def test_each_part_that_stalls_is_named(service, repo, issue, monkeypatch):
    async def poll():
        service.bot._intake.poller.nudge(repo.id)

    async def deliver():
        service.runner._drivers.wake("ann")

    assert after(service, 10**6).state == "up"
    public = create_app(service, asyncio.Event()).test_client()
    ours, theirs = socket.socketpair()
    service.watchdog._tether = Tether(str(theirs.detach()))
    for part, owner, name, begin in (
        ("intake", Poller, "poll", poll),
        ("delivery", Driver, "_survey", deliver),
        ("outbox", Courier, "send", lambda: comment(service, issue, "hello")),
    ):
        reached, freed, real = asyncio.Event(), asyncio.Event(), getattr(owner, name)

        async def stuck(*arguments, reached=reached, freed=freed, real=real):
            reached.set()
            await freed.wait()
            return await real(*arguments)

        monkeypatch.setattr(owner, name, stuck)
        await begin()
        await asyncio.wait_for(reached.wait(), 30)
        assert after(service, 100).state == "up"
        assert (health := after(service, 21)).state == "wedged"
        assert f"Its {part} stopped advancing" in health.reason
        assert f"wedged {health.reason}\n" in ours.recv(4096).decode()
        answer = await public.get("/health")
        assert (answer.status_code, await answer.json) == (503, {"status": "wedged"})
        freed.set()
        await shutdown.drain()
        await eventually(lambda: not pulse.under_way())
        assert after(service, 5).state == "up"
    ours.close()
    service.watchdog._tether.close()


async def test_a_lost_wake_up_is_made_up_for_and_a_deaf_loop_is_wedged(
    service, github, issue, monkeypatch
):
    lost = []

    def roused_until(condition):
        async def is_met():
            await pulse.rouse()
            return condition()

        return eventually(is_met, timeout=30)

    with monkeypatch.context() as patched:
        patched.setattr(Scheduler, "wake", lambda _: lost.append("outbox"))
        await comment(service, issue, "hello")
        await eventually(lambda: not pulse.under_way())
        service.watchdog.look(60)
        await eventually(lambda: len(lost) > 1)
        await roused_until(lambda: after(service, 121).state == "wedged")
        assert "Its outbox stopped advancing" in service.watchdog.wedged
    await roused_until(lambda: issue.comments)

    with monkeypatch.context() as patched:
        patched.setattr(Inbox, "_announce", lambda _: lost.append("inbox"))
        remark = await issue.comment("/crew help")
        service.bot._intake.poller.nudge(issue.repo.id)
        await eventually(lambda: "inbox" in lost, timeout=30)
        await roused_until(lambda: remark.reactions)

    surveyed = []
    monkeypatch.setattr(Driver, "drive", lambda driver: asyncio.sleep(0, surveyed.append(driver)))
    with monkeypatch.context() as patched:
        patched.setattr(Drivers, "wake_on_commit", lambda *_: None)
        await service.execute(SendMessage("g", "hello"))
    await roused_until(lambda: surveyed)


def test_a_step_queues_only_while_there_is_slow_work_and_not_for_ever():
    with pulse.step("intake", "a comment", may_queue=True):
        assert pulse.stalled(120, 120) is None
        assert pulse.stalled(1, 120).what == "a comment"
    with pulse.slow_work(), pulse.step("delivery", "a launch"), pulse.queueing():
        assert pulse.stalled(pulse.SLOW_SECONDS + 120, 120) is None
        assert pulse.stalled(1, 120).what == "a launch"


async def test_work_keeps_the_machine_awake_until_a_minute_after(service, monkeypatch):
    monkeypatch.setattr(wakefulness, "inhibitors", lambda: [["cat"]])
    for at_work, seconds, is_held in ((0, 5, False), (1, 5, True), (0, 55, True), (0, 5, False)):
        monkeypatch.setattr(service.runner, "at_work", lambda count=at_work: count)
        assert after(service, seconds).state == ("busy" if at_work else "up")
        assert (service.watchdog._wakefulness._holder is not None) == is_held


async def test_an_outage_is_busy_and_then_an_alarm_and_a_jump_is_passed_on(
    service, github, repo, issue, monkeypatch
):
    github.faults.fail(times=10**6)
    await comment(service, issue, "hello")
    db = service.bot.parts.db
    await eventually(lambda: db.one("SELECT 1 FROM outbox WHERE failures"))
    await eventually(lambda: not pulse.under_way())
    health = after(service, 3600)
    assert (health.state, "Waiting for GitHub" in health.reason) == ("busy", True)
    await alarmed(service, "github")

    real, moves = time.time, []
    monkeypatch.setattr(time, "time", lambda: real() - 3600)
    monkeypatch.setattr(Courier, "clock_put_back", lambda _, by: asyncio.sleep(0, moves.append(by)))
    assert after(service, 5).state == "busy"
    monkeypatch.setattr(time, "time", real)
    assert await eventually(lambda: moves) == [pytest.approx(3600, abs=1)]

    github.faults.clear()
    await service.bot.repositories.refresh()
    assert after(service, 5).state == "up"
    await alarmed(service, "github", "recovered")


def test_a_wait_has_its_allowance_and_no_more():
    with pulse.step("intake", "a poll"):
        with pulse.allowing(900):
            assert pulse.stalled(10**6, 120, in_outage=True) is None
            assert pulse.stalled(1000, 120) is None
            assert pulse.stalled(21, 120).what == "a poll"
        assert pulse.stalled(120, 120) is None
    assert pulse.stalled(10**6, 120) is None


async def test_a_refused_inhibitor_gives_way_and_the_last_one_is_let_go(monkeypatch):
    monkeypatch.setattr(wakefulness, "inhibitors", lambda: [["false"], ["cat"]])
    awake = wakefulness.Wakefulness()
    await eventually(lambda: awake.hold() or awake._holder.args == ["cat"])
    holder = awake._holder
    awake.hold()
    assert (awake._holder, holder.poll(), awake.problem) == (holder, None, None)
    awake.release()
    assert holder.poll() is not None

    monkeypatch.setattr(wakefulness, "inhibitors", lambda: [["false"]])
    assert "cannot be kept awake" in await eventually(lambda: awake.hold() or awake.problem)
