"""From a comment to the pane of a warm agent, with no webhooks.

The App has 20 repositories, and each call to GitHub takes 150 ms longer. The clock runs from when
the comment exists until the agent has read it. The wait depends on where between two polls a
comment falls, so the comments are placed evenly over that interval, counted from a poll that the
stand-in for GitHub has just seen.

In use: default settings; six small comments in one repository, and six large ones in another.
Quiet: a small comment in each of the 20, then a large one. `active_minutes` is cut to nearly
nothing, so that a repository is quiet again although its agent is warm.

The floor is half the interval, and one call to GitHub.
"""

import asyncio
import time

from crewline.bot.settings import PollingSettings

from . import floors
from .figures import duration, timing_row
from .rig import LATENCY, PATIENCE, REQUESTS, done, reached_pane, rig, warm_issue

REPOSITORIES = 20
SAMPLES_IN_USE = 6
DEFAULTS = PollingSettings()


async def measure(folder):
    for rows in (await _in_use(folder / "in-use"), await _quiet(folder / "quiet")):
        for row in rows:
            yield row


async def _in_use(folder):
    interval = DEFAULTS.active_seconds
    with rig(folder, transport="poll", repositories=REPOSITORIES) as deployment:
        issues = await _warm_up(deployment, len(REQUESTS))
        floor = _floor(deployment.github, interval)

        async def row(issue, size):
            samples = [
                await _sample(deployment, issue, REQUESTS[size], delay)
                for delay in _spread(interval, SAMPLES_IN_USE)
            ]
            what = f"Comment → pane by polling, repository in use, {size}"
            return timing_row(what, samples, mean=1.5, floor=floor)

        return await asyncio.gather(*map(row, issues, REQUESTS))


async def _quiet(folder):
    interval, rows = DEFAULTS.quiet_seconds, []
    with rig(folder, transport="poll", repositories=REPOSITORIES) as deployment:
        deployment.config["github"]["polling"] = {"active_minutes": 0.001}
        issues = await _warm_up(deployment, REPOSITORIES)
        floor = _floor(deployment.github, interval)
        for size, request in REQUESTS.items():
            placed = zip(issues, _spread(interval, len(issues)), strict=True)
            samples = await asyncio.gather(
                *(_sample(deployment, issue, request, delay) for issue, delay in placed)
            )
            what = f"The same, one of {REPOSITORIES} quiet repositories, {size}"
            rows.append(timing_row(what, samples, mean=5, floor=floor))
    return rows


async def _warm_up(deployment, count):
    await deployment.start()
    repositories = list(deployment.github.repositories.values())[:count]
    issues = await asyncio.gather(*map(warm_issue, repositories))
    deployment.github.faults.latency = LATENCY
    return issues


async def _sample(deployment, issue, request, delay):
    polled = await _next_poll(deployment.github, issue.repo)
    await asyncio.sleep(polled + delay - time.time())
    comment = await issue.comment(f"/crew {request}")
    made = time.time()
    await done(comment)
    return reached_pane(deployment, issue, request) - made


async def _next_poll(github, repo):
    seen = len(github.requests)

    def polled():
        path = f"{repo.path}/issues"
        return next((each.at for each in github.requests[seen:] if each.path == path), None)

    return await github.until(polled, timeout=PATIENCE)


def _spread(interval, count):
    # A poll sees what exists half a call after it arrives, so that is where its interval begins.
    return [LATENCY / 2 + interval * (index + 0.5) / count for index in range(count)]


def _floor(github, interval):
    return f"wait {duration(interval / 2)}, call {duration(floors.github_call(github))}"
