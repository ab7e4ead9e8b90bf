"""One hub with 100 runners and 2,000 agents, at 500 events a second and past that.

The hub is the real service with its bot and its broker. The runners are simulated, all in the
measuring process, each with a real link over TLS. Comments open 400 threads, so the bot follows
every group, and each group has five agents. An event is one agent's progress, on a seeded random
choice of agent, and travels with its group's whole state, as a real one does. Twice a second a
task ends instead. GitHub's limits on writes are in force, so most of what the bot wants to post
waits in its outbox.

An event's lag runs from the moment that it was due until a reader of `/api/events` has it. A
result's runs until the bot has stored its reply, which is looked for every 5 ms. All 400 groups
are listed once a second meanwhile. The share is of one core.

The rate is then doubled, for 2 s at a time. The hub holds a rate if p99 of both lags stays under
a second. The simulation needs a core too, so on two cores it may be what gives out.

The floor is one synced SQLite commit, which an event needs and which a burst shares.
"""

import asyncio
import time
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field
from random import Random

import psutil

from crewline.runner.cluster.credentials import read_invitation
from tests.support.fleet import Fleet
from tests.support.waiting import eventually

from . import floors
from .event_stream import event_stream
from .figures import Row, duration, percentile, timing_row
from .rig import PATIENCE, rig
from .simulated_runner import AGENTS_IN_GROUP, SimulatedRunner

RUNNERS, THREADS, RATE = 100, 400, 500
SECONDS, SECONDS_ABOVE, HIGHEST_RATE = 6, 2, 16_000
MOST_PERCENT = 90
"""One event loop reads just under 100 however far behind it is."""
_RESULTS_A_SECOND = 2
_OPEN_TASKS = "SELECT 1 FROM remote_tasks WHERE ended_at IS NULL"


@dataclass
class Found:
    events: list = field(default_factory=list)
    results: list = field(default_factory=list)
    lists: list = field(default_factory=list)

    @property
    def is_held(self):
        return max(percentile(lags, 99) for lags in (self.events, self.results)) < 1


async def measure(folder):
    floor = f"commit {duration(floors.synced_commit(folder, 'x' * 2000))}"
    with rig(folder) as hub, Fleet(hub) as fleet:
        del hub.config["github"]["writes"]
        await hub.start()
        async with AsyncExitStack() as links:
            load = Load(fleet, await _populate(fleet, links))
            await load.run(RATE, 1)
            processes = {"hub": psutil.Process(hub.process.pid), "broker": fleet.broker()}
            for process in processes.values():
                process.cpu_percent()
            found = await load.run(RATE, SECONDS)
            usage = {
                name: (p.cpu_percent(), p.memory_info().rss / 2**20)
                for name, p in processes.items()
            }
            rate, last = RATE, found
            while last.is_held and rate < HIGHEST_RATE:
                last = await load.run(rate := 2 * rate, SECONDS_ABOVE)
        assert "Traceback" not in hub.log, hub.log_tail()
    what = f"{RUNNERS} runners, {THREADS * AGENTS_IN_GROUP:,} agents, {RATE} events/s"
    yield timing_row(f"{what}: event → reader", found.events, floor=floor, p50=0.025, p99=0.25)
    yield timing_row(f"{what}: result → reply stored", found.results, floor=floor, p50=0.1)
    yield timing_row(f"{what}: listing {THREADS} groups", found.lists, p50=0.25)
    shares = ", ".join(f"{name} {cpu:.0f}% and {mib:.0f} MiB" for name, (cpu, mib) in usage.items())
    has_room = usage["hub"][0] <= MOST_PERCENT
    yield Row(f"{what}: processor and memory", shares, f"hub ≤ {MOST_PERCENT}%", has_room)
    held = rate if last.is_held else rate // 2 if found.is_held else 0
    beyond = "" if last.is_held else f", not {rate:,}/s"
    yield Row("Events that one hub holds", f"{held:,}/s{beyond}", f"≥ {RATE}/s", held >= RATE)


async def _populate(fleet, links):
    """Each group, with its runner."""
    runners = []
    for number in range(RUNNERS):
        invitation = await asyncio.to_thread(fleet.api, "/runners", {"runner": f"r{number}"})
        runners.append(SimulatedRunner(read_invitation(invitation["credential"])))
    for runner in runners:
        await links.enter_async_context(runner.link)
    await fleet.until_present(*(runner.link.name for runner in runners))
    for _ in range(THREADS):
        await fleet.hub.github.repo.open_issue(body="/crew please print JSON")
    await eventually(lambda: len(fleet.hub.query(_OPEN_TASKS)) == THREADS, timeout=3 * PATIENCE)
    return [(runner, group) for runner in runners for group in runner.groups]


class Load:
    def __init__(self, fleet, groups):
        self._fleet, self._groups = fleet, groups
        self._unfinished = list(groups)
        self._random = Random(1)

    async def run(self, rate, seconds):
        found, count = Found(), rate * seconds
        async with event_stream(self._fleet.hub) as next_event, asyncio.TaskGroup() as tasks:
            listing = tasks.create_task(self._keep_listing(found))
            tasks.create_task(self._send(tasks, rate, count))
            for _ in range(count):
                event = await next_event()
                if event["kind"] == "TaskEnded":
                    tasks.create_task(self._time_reply(event, found))
                else:
                    found.events.append(event["seen"] - event["agent"]["progress"]["at"])
            listing.cancel()
        return found

    async def _send(self, tasks, rate, count):
        began = time.time()
        for number in range(count):
            due = began + number / rate
            if due > time.time() or number % 20 == 0:
                await asyncio.sleep(due - time.time())
            if (number + 1) % (rate // _RESULTS_A_SECOND):
                runner, group = self._random.choice(self._groups)
                tasks.create_task(
                    runner.progress(group, self._random.randrange(AGENTS_IN_GROUP), due)
                )
            else:
                runner, group = self._unfinished.pop()
                tasks.create_task(runner.finish(group))

    async def _time_reply(self, event, found):
        sql = "SELECT 1 FROM published_events WHERE cursor >= ?"
        while not self._fleet.hub.query(sql, event["id"]):
            await asyncio.sleep(0.005)
        found.results.append(time.time() - event["task"]["ended_at"])

    async def _keep_listing(self, found):
        while True:
            began = time.perf_counter()
            with suppress(TimeoutError):
                assert len(await asyncio.to_thread(self._fleet.hub.groups)) == THREADS
            found.lists.append(time.perf_counter() - began)
            await asyncio.sleep(1)
