"""Watches the crew's pull requests, and starts a round for conflicts or failed CI."""

import asyncio
import logging
from dataclasses import replace
from typing import NoReturn

from crewline.bot.commands.order import Parts
from crewline.bot.github import GitHubError, Thread
from crewline.bot.github.ci import CI
from crewline.bot.github.pull_watch import PullChange
from crewline.bot.intake import Entry, Kind
from crewline.bot.pulls import store
from crewline.bot.pulls.follow import rounds, troubles
from crewline.bot.pulls.follow.rounds import Cause
from crewline.bot.pulls.values import Proof, Stage
from crewline.runner.commands import CancelTask, GetGroup
from crewline.runner.decisions.commands import ListDecisions
from crewline.runner.errors import UserError
from crewline.runner.shipping.commands import FetchCommits
from crewline.runner.values import Activity
from crewline.runner.waking import woken_or_after

log = logging.getLogger(__name__)

_KEEPER = "pulls"
_AGAIN_SECONDS = 5


def causes(seen: PullChange, proof: Proof | None, *, has_waited: bool = False) -> list[Cause]:
    """Conflicts first: GitHub runs no CI on a pull request that it cannot merge."""
    found = [Cause.CONFLICTS] if seen.pull.mergeable is False else []
    # The agent has had its rounds at a commit whose check fails, and the operator knows.
    is_given_up = proof is not None and proof.commit == seen.ci.commit and proof.is_red
    is_red = _is_failing(seen.ci) and (has_waited or not seen.ci.pending)
    return [*found, Cause.CI] if is_red and not is_given_up else found


def _is_failing(ci: CI) -> bool:
    return any(each.blames_the_code for each in ci.checks)


class Follower:
    def __init__(self, parts: Parts, ci_wait_seconds: float) -> None:
        self._parts = parts
        self._ci_wait = ci_wait_seconds
        self._waits: dict[Thread, asyncio.TimerHandle] = {}
        """For the other checks, once one has failed. Some stay pending for ever."""
        self._waited: set[Thread] = set()
        self._troubled: dict[Thread, PullChange] = {}
        self._due: set[Thread] = set()
        self._woken = asyncio.Event()

    def look_again(self, group: str) -> None:
        """The group may have come to rest, or have opened a pull request."""
        if pull := self._parts.threads.open_pull(group):
            self._parts.pull_watch.watch(pull, _KEEPER)
            self._mark(pull)

    async def overhear(self, entry: Entry) -> None:
        news = entry.happening
        binding = self._parts.threads.find(news.thread)
        if not (news.kind is Kind.STATE and news.issue and binding and binding.is_pull):
            return
        if (
            news.issue.merged
            and binding.joined
            and await store.proposal(self._parts.db, binding.group)
        ):
            async with self._parts.db.write() as tx:
                await store.amend(tx, binding.group, merged=news.thread.number)
            await self._parts.publisher.redraw(news.thread, binding.group)
        if not news.issue.open:
            await self._call_off(binding.group, news.thread)
        elif binding.joined:  # It may have been reopened.
            self._parts.pull_watch.watch(news.thread, _KEEPER)

    async def run(self) -> NoReturn:
        watch, threads = self._parts.pull_watch, self._parts.threads
        for pull in threads.open_pulls():
            watch.watch(pull, _KEEPER)
        try:
            with watch.listening(self._note):
                while True:
                    await woken_or_after(self._woken, _AGAIN_SECONDS if self._due else None)
                    self._woken.clear()
                    due, self._due = self._due, set()
                    await asyncio.gather(*map(self._attend, due))
        finally:
            for pull in threads.open_pulls():
                watch.unwatch(pull, _KEEPER)

    async def _note(self, change: PullChange) -> None:
        pull = change.pull.thread
        before = self._troubled.pop(pull, None)
        is_ours = change.pull.is_open and rounds.group_of(self._parts, pull)
        is_failing = is_ours and _is_failing(change.ci)
        if not (is_failing and before and before.ci.commit == change.ci.commit):
            self._waited.discard(pull)
            if wait := self._waits.pop(pull, None):
                wait.cancel()
        if is_failing and pull not in self._waits:
            loop = asyncio.get_running_loop()
            self._waits[pull] = loop.call_later(self._ci_wait, self._stop_waiting, pull)
        if is_ours and causes(change, None, has_waited=True):
            self._troubled[pull] = change
            self._mark(pull)

    def _stop_waiting(self, pull: Thread) -> None:
        self._waited.add(pull)
        self._mark(pull)

    def _mark(self, pull: Thread) -> None:
        if pull in self._troubled:
            self._due.add(pull)
            self._woken.set()

    async def _attend(self, pull: Thread) -> None:
        try:
            if await rounds.is_starting(self._parts, pull):
                self._due.add(pull)
            else:
                await self._consider(pull)
        except (UserError, GitHubError) as error:
            log.warning("Cannot follow up on #%d yet: %s", pull.number, error)
            self._due.add(pull)

    async def _consider(self, pull: Thread) -> None:
        parts, seen = self._parts, self._troubled.get(pull)
        group = rounds.group_of(parts, pull)
        proposal = await store.proposal(parts.db, group) if group else None
        if not (seen and proposal and await self._is_at_rest(proposal.group)):
            return
        head = seen.pull.head.commit
        untried = [
            cause
            for cause in causes(seen, proposal.proof, has_waited=pull in self._waited)
            if not await rounds.has_started(parts, pull, f"{cause}:{head}")
        ]
        if not untried:
            return
        # What was seen may be from before a push, and the API can lag behind one.
        ref = f"refs/heads/{seen.pull.head.name}"
        branch = replace(proposal.checkout, base=seen.pull.base.name, ref=ref)
        if (await parts.runner.execute(FetchCommits(branch))).head != head:
            return
        for cause in untried:
            # Conflicts that are gone already must not use up the commit's one round for them.
            if cause is Cause.CI or await troubles.conflicts(parts, branch):
                await rounds.start(parts, pull, f"{cause}:{head}", rounds.call(cause, commit=head))
                return

    async def _is_at_rest(self, name: str) -> bool:
        """Work that is under way may mend it, and an agent that was stopped stays so."""
        runner = self._parts.runner
        group = await runner.execute(GetGroup(name))
        shipment = await store.latest(self._parts.db, name)
        if group.open_tasks or (shipment and shipment.stage is not Stage.ENDED):
            return False
        if any(lead.activity is Activity.STOPPED for lead in group.agents[:1]):
            return False
        return all(each.kind == "network" for each in await runner.execute(ListDecisions(name)))

    async def _call_off(self, name: str, pull: Thread) -> None:
        parts = self._parts
        if not await store.proposal(parts.db, name):
            return
        for task in reversed((await parts.runner.execute(GetGroup(name))).open_tasks):
            shipment = await store.awaiting(parts.db, task.key or "")
            is_for_it = shipment is not None and shipment.mends == pull.number
            # The news may be old, and the pull request open again.
            if is_for_it and not (await parts.pulls.get(pull)).is_open:
                await parts.runner.execute(CancelTask(name, task.id))
