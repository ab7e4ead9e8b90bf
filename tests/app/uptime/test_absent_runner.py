"""A real hub in this process, and a runner that has a real link but only says what it is told."""

import asyncio
from contextlib import asynccontextmanager, suppress
from dataclasses import replace

import pytest

from crewline.app.cluster.commands import InviteRunner
from crewline.app.config import load_config
from crewline.app.service import Service
from crewline.runner import pulse
from crewline.runner.cluster.broker_process import stop_broker
from crewline.runner.cluster.credentials import read_invitation
from crewline.runner.cluster.link import Link
from crewline.runner.cluster.repositories.messages import OfferCommits
from crewline.runner.commands import CancelTask, ListGroups, ReadScreen, StopGroup
from crewline.runner.errors import Unreachable
from crewline.runner.events import GroupChanged, TaskQueued
from crewline.runner.jobs.commands import ListJobs
from crewline.runner.jobs.values import Job, JobState
from crewline.runner.machines import ListRunners
from tests.bench.simulated_runner import SimulatedRunner
from tests.support.cluster import free_url
from tests.support.waiting import eventually


class Extras:
    """What the simulated runner lacks. It never answers for a screen or for commits."""

    def __init__(self, groups):
        self.groups, self.heard = groups, []

    async def list_groups(self, command: ListGroups):
        return tuple(self.groups.values())

    async def stop_group(self, command: StopGroup):
        self.heard.append(command)
        return ()

    async def cancel_task(self, command: CancelTask):
        self.heard.append(command)

    async def read_screen(self, command: ReadScreen):
        self.heard.append(command)
        await asyncio.Future()

    async def offer_commits(self, command: OfferCommits):
        self.heard.append(command)
        await asyncio.Future()


@pytest.fixture
async def service(crewline, github):
    github.limits.per_minute = 10_000
    crewline.connect(
        github,
        cluster={"url": free_url(), "takes_work": False},
        memory={"enabled": False},
        settings={"overview": False, "writes": {"per_minute": 10_000, "burst": 10_000}},
    )
    service = Service(crewline.home, load_config(crewline.home))
    task = asyncio.create_task(service.run())
    await asyncio.wait_for(service.ready.wait(), 60)
    github.webhooks.send_to(service.bot.webhook)
    await eventually(lambda: github.app_requests("GET", "/issues"), timeout=60)
    yield service
    await github.webhooks.settled()
    task.cancel()
    with suppress(asyncio.CancelledError):
        await task
    stop_broker(crewline.home.broker_folder)


async def test_a_thread_is_answered_while_its_runner_is_away(service, issue, monkeypatch):
    # A loop that has just been roused would seem stalled, as time passes here in leaps.
    monkeypatch.setattr(pulse, "rouse", lambda: asyncio.sleep(0))
    do = service.execute
    credential = read_invitation((await do(InviteRunner("lab"))).credential)
    lab = SimulatedRunner(credential)
    lab.link.serve(extras := Extras(lab.groups))

    async def is_present(wanted):
        *_, machine = await do(ListRunners())
        return bool(machine.present and machine.capacity) == wanted

    @asynccontextmanager
    async def connected():
        handlers, lab.link = lab.link._handlers, Link(credential)
        lab.link._handlers = handlers
        async with lab.link:
            await eventually(lambda: is_present(True), timeout=60)
            yield
        await eventually(lambda: is_present(False), timeout=60)

    async def answer(text):
        await issue.comment(text)
        return await issue.next_reply(timeout=60)

    def is_heard(kind):
        return eventually(lambda: [each for each in extras.heard if type(each) is kind], timeout=60)

    async def health_after(seconds, steps):
        """Once all steps have ended, but for those that wait for the runner."""
        await eventually(lambda: len(pulse.under_way()) == steps, timeout=60)
        service.watchdog.look(seconds)
        return service.watchdog.health()

    async with connected():
        await issue.comment("/crew pr first")
        [name] = await eventually(lambda: [n for n, g in lab.groups.items() if g.open_tasks])
        [first] = lab.groups[name].open_tasks
        job = Job(first.id, name, first.agent, None, "make", JobState.RUNNING, 0)
        lab.groups[name] = replace(lab.groups[name], jobs=(job,))
        await lab._report(GroupChanged(name))

        # One that is connected may be slow, but not for ever.
        await issue.comment("/crew screen")
        await is_heard(ReadScreen)
        assert (await health_after(pulse.SLOW_SECONDS, steps=1)).state == "busy"
        health = await health_after(121, steps=1)
        assert (health.state, "Its intake stopped" in health.reason) == ("wedged", True)
    assert "waits for the runner `lab`" in await issue.next_reply(timeout=60)
    assert (await health_after(10**6, steps=0)).state == "up"
    assert await do(ListJobs()) == (job,)
    with pytest.raises(Unreachable, match="`lab`"):
        await do(ListJobs(name))

    assert "**Machine:** `lab`" in await answer("/crew status")
    assert "`/crew cost`" in await answer("/crew help")

    async def show_nothing(command):
        return ""

    lab.link.serve_commands([ReadScreen], show_nothing)
    async with connected():
        assert "has shown nothing" in await issue.next_reply(timeout=60)
        await lab.finish(name)
        await is_heard(OfferCommits)
    assert "has finished, but its machine is away" in await issue.next_reply(timeout=60)

    # With no task in hand, `cancel` takes back the first request, and `stop` all the others.
    requests = [await issue.comment(f"/crew {text}") for text in ("pr two", "three", "four")]
    assert "`/crew stop` withdraws" in await issue.next_reply(timeout=60)
    for verb, withdrawn in (("cancel", requests[:1]), ("stop", requests[1:])):
        reply = await answer(f"/crew {verb}")
        listed = [line.rpartition("-")[2] for line in reply.splitlines() if line.startswith("- ")]
        assert listed == [str(each.id) for each in withdrawn]
        assert "waits for the runner" in await issue.next_reply(timeout=60)
        for each in withdrawn:
            await each.gets_reaction("confused", timeout=60)
    assert not await service.db.one("SELECT 1 FROM shipments WHERE stage = 'working'")

    last = await issue.comment("/crew five")
    async with connected():
        [task] = await eventually(lambda: lab.groups[name].open_tasks, timeout=60)
        assert (task.key.endswith(f":{last.id}:0"), task.id) == (True, first.id + 1)
        await is_heard(StopGroup)

        # One had got through after all, just as the runner was cut off.
        [[key], *_] = await service.db.all("SELECT key FROM calls WHERE state = 'withdrawn'")
        stray = replace(task, id=task.id + 1, key=key)
        await lab._report(TaskQueued(name, stray))
        assert await is_heard(CancelTask) == [CancelTask(name, stray.id)]
