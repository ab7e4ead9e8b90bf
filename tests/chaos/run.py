"""Writes the plan's commands to the real service, and waits until all has come to rest."""

import asyncio
import math
import time
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass

from tests.bench.rig import rig
from tests.support.deployment import Deployment
from tests.support.fleet import Fleet

from .cluster import RUNNERS, SILENCE_SECONDS, ClusterHavoc
from .havoc import Havoc
from .plan import OPERATORS, Command
from .tally import PROMPT_LOG, verdict

OPEN_AT_ONCE = 40
"""Commands that await their verdict. More would only lengthen the queues."""
_POLLING = {"active_seconds": 1, "quiet_seconds": 2, "discovery_seconds": 5}
_OPEN_TASKS = "SELECT 1 FROM tasks WHERE ended_at IS NULL"
_PENDING_WRITES = "SELECT 1 FROM outbox WHERE state = 'pending'"


@dataclass
class Run:
    deployment: Deployment
    commands: list[Command]
    """Those that have been written."""
    issues: list
    havoc: Havoc
    machines: list[Deployment]
    """The service, and its runners if it has any."""


@asynccontextmanager
async def chaos(
    folder, commands, seed, *, patience, lan=None, pause=0.02, minutes=math.inf, say=print
):
    """Yields the finished run. It gives up on a command after `patience` seconds of no verdict.

    With a `lan`, the service is a hub, and runners there do the work.
    """
    stop_writing = time.monotonic() + minutes * 60
    with (
        rig(folder) as deployment,
        Fleet(deployment, lan, silence_seconds=SILENCE_SECONDS) if lan else nullcontext() as fleet,
    ):
        github = deployment.github
        github.limits.primary = github.limits.per_hour
        deployment.config["github"]["polling"] = _POLLING
        deployment.config["integrations"]["claude-code"]["env"]["STANDIN_LOG"] = f"~/{PROMPT_LOG}"
        await deployment.start()
        if fleet:
            await fleet.join(**RUNNERS)
        threads = 1 + max(command.thread for command in commands)
        issues = [await github.repo.open_issue(f"Thread {n}") for n in range(threads)]
        havoc = ClusterHavoc(fleet, seed) if fleet else Havoc(deployment, seed)
        run = Run(deployment, [], issues, havoc, fleet.machines if fleet else [deployment])
        try:
            awaited = []
            async with asyncio.TaskGroup() as troubles:
                for command in commands:
                    if time.monotonic() > stop_writing:
                        break
                    run.commands.append(command)
                    for trouble in command.troubles:
                        troubles.create_task(run.havoc.cause(trouble))
                    await asyncio.sleep(pause)
                    await _write(github, issues[command.thread], command)
                    awaited += [command] if command.kind in OPERATORS else []
                    awaited = await _until_fewer(awaited, OPEN_AT_ONCE, patience)
                    if command.number % 100 == 99:
                        say(f"{command.number + 1:,} written")
            await _until_fewer(awaited, 1, patience)
            github.faults.clear()
            deadline = time.monotonic() + patience
            while _is_busy(run) and time.monotonic() < deadline:
                await asyncio.sleep(0.1)
            yield run
        finally:
            run.havoc.end_strays()


def _is_busy(run):
    has_tasks = any(each.query(_OPEN_TASKS) for each in run.machines)
    return has_tasks or run.deployment.query(_PENDING_WRITES)


async def _write(github, issue, command):
    if command.kind == "forged edit":
        command.comment = await issue.comment("@writer have a look")
        await command.comment.edit(command.text, by=github.writer)
    else:
        author = github.operator if command.kind in OPERATORS else github.stranger
        command.comment = await issue.comment(command.text, by=author)


async def _until_fewer(awaited, limit, patience):
    """Those that are still awaited."""
    deadline = time.monotonic() + patience
    while len(left := [each for each in awaited if not verdict(each)]) >= limit:
        if len(left) < len(awaited):
            awaited, deadline = left, time.monotonic() + patience
        if time.monotonic() > deadline:
            return []
        await asyncio.sleep(0.05)
    return left
