"""Takes shipments through their steps. Each step is stored, and may be repeated after a crash."""

import asyncio
import logging
import sqlite3
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NoReturn

from crewline.bot.briefing.quoting import quoted
from crewline.bot.briefing.rendering import compiled
from crewline.bot.commands.order import Parts
from crewline.bot.commands.retrying import pause_after
from crewline.bot.github import Refused
from crewline.bot.plugins import Crew
from crewline.bot.publish import expectations
from crewline.bot.pulls import aiming, opening, rules, store, telling, wording
from crewline.bot.pulls.settings import PullsSettings
from crewline.bot.pulls.site import Site
from crewline.bot.pulls.values import Ending, Proof, Shipment, Stage
from crewline.runner.absence import waiting_for_runners
from crewline.runner.checks.commands import RunCheck
from crewline.runner.commands import GetGroup, SubmitTask
from crewline.runner.errors import UserError
from crewline.runner.events import AgentChanged, Event
from crewline.runner.shipping.commands import CollectCommits, PushCommit, VetCommits
from crewline.runner.shipping.values import PushRefused, Refusal
from crewline.runner.skills import skill_text
from crewline.runner.tasks.commands import GetTask
from crewline.runner.values import Activity

log = logging.getLogger(__name__)

_RETRIES = 6
"""Of a step that meets what may be a network fault. The pauses add up to a quarter of a minute."""
_MOST_BRANCHES = 50
_OUTPUT_RETURNED = 12_000


class Shipper:
    def __init__(self, crew: Crew, parts: Parts, settings: PullsSettings) -> None:
        self._crew = crew
        self._parts = parts
        self._rounds = settings.rounds
        self._woken = asyncio.Event()
        self.on_rest: Callable[[str], None] = lambda group: None
        """Told of a group that has no step left to take."""
        self._checking: dict[str, tuple[Shipment, asyncio.Timeout]] = {}

    def wake(self) -> None:
        """A shipment has been added, or has got its task's result."""
        self._woken.set()

    async def overhear(self, event: Event) -> None:
        if isinstance(event, AgentChanged) and (checking := self._checking.get(event.group)):
            shipment, stop = checking
            is_stopped = await self._is_stopped(shipment)
            if is_stopped and self._checking.get(event.group) is checking and not stop.expired():
                stop.reschedule(0)

    async def run(self) -> NoReturn:
        """One step at a time in a group, and no group waits for another."""
        busy: set[str] = set()

        async def drain(group: str) -> None:
            while shipment := await store.next_due(self._parts.db, group):
                with waiting_for_runners(partial(telling.tell_of_wait, self._parts, shipment)):
                    await self._advance(shipment)
            busy.remove(group)
            self.on_rest(group)
            self.wake()

        async with asyncio.TaskGroup() as workers:
            while True:
                self._woken.clear()
                for group in await store.groups_due(self._parts.db) - busy:
                    busy.add(group)
                    workers.create_task(drain(group))
                await self._woken.wait()

    async def _advance(self, shipment: Shipment) -> None:
        if shipment.stage is Stage.TELLING:
            await telling.tell(self._parts, shipment)
        else:
            moved = await self._attempt(shipment)
            async with self._parts.db.write() as tx:
                await store.move(tx, shipment, moved)
        await self._crew.redraw((await store.proposal_of(self._parts.db, shipment)).home)

    async def _attempt(self, shipment: Shipment) -> Shipment:
        failures = 0
        while True:
            try:
                return await self._step(shipment)
            except PushRefused as refusal:
                return rules.after_refusal(shipment, refusal, self._rounds)
            except Refused as error:
                return rules.ended(shipment, Ending.FAILED, str(error))
            except UserError as error:
                if failures == _RETRIES:
                    return rules.ended(shipment, Ending.FAILED, str(error))
                log.warning("%s is still %s: %s", shipment.group, shipment.stage, error)
            except sqlite3.OperationalError:
                raise
            except Exception:
                log.exception("%s failed while %s", shipment.group, shipment.stage)
                return rules.ended(shipment, Ending.FAILED, wording.OUR_FAULT)
            await asyncio.sleep(pause_after(failures))
            failures += 1

    async def _step(self, shipment: Shipment) -> Shipment:
        site = Site.of(self._parts, await store.proposal_of(self._parts.db, shipment))
        if shipment.stage is Stage.OPENING:
            return await opening.open_or_update(site, shipment)
        if shipment.stage is Stage.COLLECTING:
            return await self._collect(site, shipment)
        if await self._is_stopped(shipment):
            return rules.ended(shipment, Ending.STOPPED)
        step = {Stage.CHECKING: self._check, Stage.RETURNING: self._return}
        return await step.get(shipment.stage, self._push)(site, shipment)

    async def _collect(self, site: Site, shipment: Shipment) -> Shipment:
        runner, proposal = self._parts.runner, site.proposal
        if (shipment := await aiming.aim(site, shipment)).ending:
            return shipment
        if not (shipment.asked or shipment.pull or proposal.owed):
            return rules.ended(shipment, Ending.ANSWERED)
        assert shipment.checkout is not None
        try:
            collected = await runner.execute(CollectCommits(shipment.group, shipment.checkout))
            moved = rules.after_collecting(shipment, proposal, collected, self._rounds)
            if collected.head and moved.stage in (Stage.CHECKING, Stage.PUSHING):
                if complaint := await aiming.misfit(site, shipment, collected.head):
                    return rules.after_misfit(shipment, complaint, self._rounds)
                await runner.execute(VetCommits(str(site.code.id), collected.head, site.issue))
                if name := site.private_name_in("\n".join(c.message for c in collected.commits)):
                    raise PushRefused(Refusal.MESSAGE, wording.names_private("A commit", name))
        except PushRefused as refusal:
            return rules.after_refusal(shipment, refusal, self._rounds)
        return moved

    async def _check(self, _site: Site, shipment: Shipment) -> Shipment:
        assert shipment.checkout is not None
        assert shipment.change is not None
        head = shipment.change.head
        check = RunCheck(replace(shipment.checkout, ref=None, commit=head), group=shipment.group)
        try:
            # It can take many minutes, so a stop ends it at once, as a time-out would.
            async with asyncio.timeout(None) as stop:
                self._checking[shipment.group] = shipment, stop
                proof = Proof(head, await self._parts.runner.execute(check))
        except TimeoutError:
            return rules.ended(shipment, Ending.STOPPED)
        except UserError as error:
            proof = Proof(head, problem=str(error))
        finally:
            del self._checking[shipment.group]
        return rules.after_check(shipment, proof, self._rounds)

    async def _return(self, site: Site, shipment: Shipment) -> Shipment:
        parts, complaint, checkout = self._parts, shipment.complaint, shipment.checkout
        assert complaint is not None
        assert checkout is not None
        expected = await expectations.closest(parts.db, shipment.group, shipment.key)
        async with parts.db.write() as tx:
            await expectations.add(tx, shipment.group, replace(expected, task_key=shipment.task))
        skill = skill_text("pull-request-returned", self._crew.home)
        text = compiled(skill).render(
            kind=complaint.kind,
            detail=quoted(complaint.detail[-_OUTPUT_RETURNED:], _OUTPUT_RETURNED),
            command=complaint.detail,
            is_theirs=shipment.is_theirs,
            check=shipment.proof and shipment.proof.check,
            rounds_left=self._rounds - shipment.rounds,
        )
        summary = wording.round_summary(complaint.kind, shipment.rounds, self._rounds)
        task = SubmitTask(shipment.group, text, "Crewline", summary, shipment.task)
        # The branch's newest commits come into the clone, in case they have to be merged.
        newest = checkout if shipment.pull else None
        agent, cautions = await self._author(shipment), site.cautions(self._crew.home)
        await self._crew.submit(replace(task, agent=agent, checkout=newest, documents=cautions))
        return replace(shipment, stage=Stage.WORKING)

    async def _push(self, site: Site, shipment: Shipment) -> Shipment:
        assert shipment.checkout is not None
        assert shipment.change is not None
        proposal, head, fork = site.proposal, shipment.change.head, None
        if shipment.pull:
            if not (pull := await site.read_pull(shipment.pull)).is_open:
                return rules.ended(shipment, Ending.CLOSED)
            branch, tip = pull.head.name, shipment.checkout.commit
            fork = aiming.fork_to_push_to(site, pull)
        else:
            branch, tip = rules.next_branch(proposal, is_exposed=site.is_exposed), proposal.pushed
        if shipment.pull and head == tip:
            return replace(shipment, stage=Stage.OPENING)
        try:
            push = PushCommit(str(site.code.id), head, branch, tip, fork, site.issue)
            await self._parts.runner.execute(push)
        except PushRefused as refusal:
            is_taken = refusal.reason in (Refusal.MOVED, Refusal.GONE) and not shipment.pull
            if not is_taken or proposal.branches >= _MOST_BRANCHES:
                raise
            async with self._parts.db.write() as tx:
                await store.amend(tx, shipment.group, branches=proposal.branches + 1, pushed=None)
            return shipment  # The step is taken again, with the next name.
        async with self._parts.db.write() as tx:
            await store.amend(tx, shipment.group, pushed=None if shipment.pull else head)
        return replace(shipment, stage=Stage.OPENING)

    async def _author(self, shipment: Shipment) -> str | None:
        """The agent that did the work, unless it has left the group."""
        task = await self._parts.runner.execute(GetTask(shipment.tasks[-1]))
        group = await self._parts.runner.execute(GetGroup(shipment.group))
        return next((agent.id for agent in group.agents if agent.id == task.agent), None)

    async def _is_stopped(self, shipment: Shipment) -> bool:
        """By `/crew stop`, or because the group has ended, since the agent finished."""
        task = await self._parts.runner.execute(GetTask(shipment.tasks[-1]))
        group = await self._parts.runner.execute(GetGroup(shipment.group))
        return any(a.id == task.agent and a.activity is Activity.STOPPED for a in group.agents)
