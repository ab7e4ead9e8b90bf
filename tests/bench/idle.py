"""An hour in which nothing happens in 20 repositories, by polling. No hour is waited out.

Processor time is sampled and extrapolated. With default settings, no agent, and 150 ms added to
each call, the service and its children are watched for 24 s after the first sweep. That holds
three rounds of polls but no sweep, so the figure is raised in proportion to the requests that the
hour's twelve sweeps add. The stand-in speaks plain HTTP, so the cost of TLS is not in it.

Counted requests come from a second, faster run. It begins after the first two sweeps, in which the
overview is made: two sweeps with polls between them, then the token is expired, then three more.
Counted is any answer but 304 to an installation's token. The figure is the most that one URL had
with one token. The overview's "last seen", which is rewritten twice an hour, is not in it.
"""

import asyncio
import time
from collections import Counter

from crewline.bot.settings import PollingSettings

from .figures import Row
from .rig import LATENCY, PATIENCE, rig

REPOSITORIES = 20
SAMPLE_SECONDS = 24
HOUR = 3600
DEFAULTS = PollingSettings()
FASTER = {
    "quiet_seconds": 0.5,
    "sweep_minutes": 2 / 60,
    "discovery_seconds": 1,
    "requests_per_minute": 60_000,
}


async def measure(folder):
    yield await _processor_time(folder / "sampled")
    yield await _counted_requests(folder / "faster")


async def _processor_time(folder):
    with rig(folder, transport="poll", repositories=REPOSITORIES) as deployment:
        github = deployment.github
        github.faults.latency = LATENCY
        await deployment.start()
        await _sweeps(github, 1)
        await asyncio.sleep(2)
        swept = {each.path for each in github.app_requests("GET", "^/repos/")}
        seen, used, began = len(github.requests), _seconds_used(deployment), time.monotonic()
        await asyncio.sleep(SAMPLE_SECONDS)
        share = (_seconds_used(deployment) - used) / (time.monotonic() - began)
        sampled = github.requests[seen:]
    polls = len(sampled) * HOUR / SAMPLE_SECONDS
    sweeps = len(swept - {each.path for each in sampled}) * 60 / DEFAULTS.sweep_minutes
    share *= (polls + sweeps) / polls
    return Row(
        f"Idle hour, {REPOSITORIES} repositories: processor",
        f"{share:.2%} of a core, for {polls + sweeps:,.0f} requests (from {SAMPLE_SECONDS} s)",
        "≤ 1% of a core",
        share <= 0.01,
    )


async def _counted_requests(folder):
    with rig(folder, transport="poll", repositories=REPOSITORIES) as deployment:
        github = deployment.github
        deployment.config["github"]["polling"] = FASTER
        await deployment.start()
        await _sweeps(github, 2)
        settling = len(github.app_requests())
        await _sweeps(github, 4)
        github.expire_tokens()
        await _sweeps(github, 7)
        idle = github.app_requests()[settling:]
        made = [e for e in idle if e.status and e.caller == github.bot.login]
    counted = Counter(
        (each.path, each.request.query_string, each.request.headers["authorization"])
        for each in made
        if each.status != 304
    )
    most = max(counted.values())
    return Row(
        f"Idle hour, {REPOSITORIES} repositories: counted requests",
        f"{most} per URL and token ({counted.total()} of {len(made):,} requests)",
        "1 per URL and token",
        most == 1,
    )


async def _sweeps(github, count):
    """Wait until each repository has had that many. Only a sweep lists its pull requests."""

    def swept():
        paths = Counter(each.path for each in github.requests if each.status in (200, 304))
        return all(paths[f"{repo.path}/pulls"] >= count for repo in github.repositories.values())

    await github.until(swept, timeout=PATIENCE)


def _seconds_used(deployment):
    return sum(sum(process.cpu_times()[:4]) for process in deployment.processes())
