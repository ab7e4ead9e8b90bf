"""Keeps the agents' claims, and wakes each one whose turn has come."""

from collections.abc import Callable
from dataclasses import replace
from itertools import count

from crewline.runner.tasks.schedule import Claim, schedule


class Scheduler:
    """Nothing here is stored: after a restart, the runs and the queues say it all again."""

    def __init__(self, cap: Callable[[], int], wake: Callable[[str], object]) -> None:
        self._cap = cap
        self._wake = wake
        self._claims: dict[str, Claim] = {}
        self._holders: set[str] = set()
        self._served: dict[str, int] = {}
        self._clock = count(1)

    def ask(self, claim: Claim) -> bool:
        before = self._claims.get(claim.agent)
        if claim != before:
            if before and before.task != claim.task:
                self._holders.discard(claim.agent)
            self._claims[claim.agent] = claim
            self.review(asking=claim.agent)
        return claim.agent in self._holders

    def occupy(self, claim: Claim) -> None:
        """For a task that is under way, whatever the cap says."""
        self._holders.add(claim.agent)
        if self._claims.get(claim.agent) != claim:
            self._claims[claim.agent] = claim
            self.review()

    def stall(self, agent: str) -> None:
        if claim := self._claims.get(agent):
            self.ask(replace(claim, stalled=True))

    def release(self, agent: str) -> None:
        if self._claims.pop(agent, None) and agent in self._holders:
            self._holders.remove(agent)
            self.review()

    def holding(self, agent: str) -> Claim | None:
        return self._claims[agent] if agent in self._holders else None

    def obstacle(self, agent: str, task: int) -> str | None:
        """What keeps the agent from a task that it has asked for."""
        claim = self._claims.get(agent)
        if claim is None or claim.task != task or agent in self._holders:
            return None
        if any(self._claims[holder].workspace == claim.workspace for holder in self._holders):
            return "another task in its workspace"
        return "a free slot (`limits.running_tasks`)"

    def review(self, asking: str | None = None) -> None:
        before = self._holders
        self._holders = schedule(self._claims.values(), before, self._cap(), self._served)
        for agent in self._holders - before:
            self._served[self._claims[agent].lane] = next(self._clock)
            if agent != asking:
                self._wake(agent)
        for agent in before - self._holders:
            self._wake(agent)
