"""Makes the plan's troubles happen. Whatever it kills is found through the run's own service."""

import asyncio
import time
from collections import Counter
from contextlib import suppress
from random import Random

import psutil

from crewline.runner.terminals import session_name
from tests.support.deployment import is_running

from .plan import MISHAPS

_AMBUSH_SECONDS = 3
_AT_WORK = "SELECT id FROM agents WHERE activity IN ('starting', 'working')"
_IDLE = "SELECT id FROM agents WHERE activity = 'idle'"


class Havoc:
    def __init__(self, deployment, seed):
        self.kills = Counter()
        """Those that found a process."""
        self._deployment, self._github = deployment, deployment.github
        self._random = Random(seed)
        self._restarting = asyncio.Lock()
        self._bereaved = []

    async def cause(self, trouble):
        if trouble not in MISHAPS:
            await asyncio.sleep(self._random.random())  # to land on any step of a command
            if await self._kill(trouble):
                self.kills[trouble] += 1
        elif trouble == "reorder deliveries":
            self._github.webhooks.hold()
            await asyncio.sleep(self._random.random())
            self._random.shuffle(self._github.webhooks.held)
            self._github.webhooks.release()
        else:
            with self._github.lock:
                self._upset_github(trouble)

    def end_strays(self):
        """How many processes have outlived the pane or the server that they ran in."""
        strays = list(filter(is_running, self._bereaved))
        for process in strays:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        return len(strays)

    async def _kill(self, trouble):
        if trouble == "kill the service":
            async with self._restarting:
                await self._deployment.restart()
            return True
        with suppress(psutil.NoSuchProcess, IndexError, ValueError):
            head = psutil.Process(int(await asyncio.to_thread(self._victim, trouble)))
            self._bereaved += [head, *head.children(recursive=True)]
            head.kill()
            return True
        return False

    def _victim(self, trouble):
        """The id of the server or of a pane, if possible at a moment when an agent has work."""
        tmux, query = self._deployment.tmux, self._deployment.query
        deadline = time.monotonic() + _AMBUSH_SECONDS
        while not (agents := query(_AT_WORK)) and time.monotonic() < deadline:
            time.sleep(0.05)
        if trouble == "kill tmux":
            return tmux("display", "-p", "#{pid}")
        (agent,) = self._random.choice(agents or query(_IDLE))
        living = "#{?pane_dead,,#{pane_pid}}"
        return tmux("list-panes", "-t", f"={session_name(agent)}:", "-F", living)

    def _upset_github(self, trouble):
        github, random = self._github, self._random
        webhooks, faults, few = github.webhooks, github.faults, random.randint(1, 4)
        match trouble:
            case "drop deliveries":
                webhooks.drop(few)
            case "drop deliveries unlogged":
                webhooks.drop(few, logged=False)
            case "double deliveries":
                webhooks.double(few)
            case "redeliver":
                for delivery in random.sample(webhooks.deliveries, len(webhooks.deliveries[:few])):
                    webhooks.redeliver(delivery)
            case "fail requests":
                faults.fail(status=random.choice([500, 502, 503]), times=few)
            case "fail a write that landed":
                faults.fail("POST", "/comments$", stored=True)
            case "fail a pull request that landed":
                faults.fail("POST", "/pulls$", stored=True)
            case "cut off a write that landed":
                faults.hang("POST", "/comments$", seconds=random.random())
            case "fail a push":
                faults.fail("POST", "/git-receive-pack$", stored=random.random() < 0.5)
            case "rate-limit":
                faults.fail(path="^/repos/", status=random.choice([403, 429]), retry_after=1)
            case "use up the quota":
                github.limits.exhaust(github.installation, seconds=1)
            case "expire tokens":
                github.expire_tokens()
            case _:
                raise ValueError(trouble)
