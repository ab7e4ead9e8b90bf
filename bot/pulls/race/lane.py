"""Takes one entrant through its legs. Each step is stored, and may be repeated after a crash."""

import asyncio
import logging
import sqlite3
import time
from collections.abc import Collection
from dataclasses import fields, replace
from typing import Any

from crewline.bot.briefing.quoting import quoted
from crewline.bot.briefing.rendering import compiled
from crewline.bot.commands.order import Parts
from crewline.bot.plugins import Crew
from crewline.bot.pulls.race import rules, store
from crewline.bot.pulls.race.values import Entrant, Leg, Mishap, Race
from crewline.bot.pulls.rules import UNCOMMITTED, change_of
from crewline.bot.pulls.values import Proof
from crewline.bot.pulls.wording import OUR_FAULT
from crewline.runner.checks.commands import RunCheck
from crewline.runner.clocks import clock_gap
from crewline.runner.commands import GetGroup, ListPastAgents, StopGroup, SubmitTask
from crewline.runner.errors import UserError
from crewline.runner.shipping.commands import CollectCommits
from crewline.runner.skills import skill_text
from crewline.runner.tasks.commands import FindTask
from crewline.runner.values import Cause, Task, TaskState, Usage
from crewline.runner.waking import woken_or_after

log = logging.getLogger(__name__)

Changes = dict[str, Any]
"""To an entrant's fields. Its agent's tool writes others meanwhile."""

_LONGEST_ANSWER = 400
_LONGEST_LIST = 4000
_MISHAPS = {TaskState.FAILED: Mishap.FAILED, TaskState.CANCELLED: Mishap.CANCELLED}


class Lane:
    def __init__(self, crew: Crew, parts: Parts, race: Race, number: int, patience: float) -> None:
        self.news = asyncio.Event()
        """Its group has had an event, or another entrant has moved."""
        self.rivals: Collection[Lane] = ()
        self._gaps: dict[float, float] = {}
        self._crew = crew
        self._parts = parts
        self._key = race.key
        self._number = number
        self._patience = patience

    async def run(self) -> None:
        while await self._advance():
            pass

    async def _advance(self) -> bool:
        """One step, or a wait for news. Says whether it has any left."""
        self.news.clear()
        race = await store.get(self._parts.db, self._key)
        entrant = race.entrant(self._number)
        assert entrant is not None
        if entrant.leg is Leg.FINISHED:
            return False
        try:
            changes = await self._step(race, entrant)
        except UserError as error:
            changes = await self._finish(entrant) | _mishap(entrant, Mishap.UNREADABLE, str(error))
        except sqlite3.OperationalError:
            raise
        except Exception:
            log.exception("%s failed while %s", entrant.group, entrant.leg)
            changes = await self._finish(entrant) | _mishap(entrant, Mishap.FAILED, OUR_FAULT)
        if changes:
            async with self._parts.db.write() as tx:
                await store.amend_entrant(tx, self._key, self._number, **changes)
                for each in self.rivals:
                    tx.on_commit(each.news.set)
            await self._crew.redraw(race.home)
        return True

    async def _step(self, race: Race, entrant: Entrant) -> Changes:
        steps = {Leg.WORKING: self._watch, Leg.REMINDING: self._remind, Leg.CHECKING: self._check}
        return await steps.get(entrant.leg, self._collect)(race, entrant)

    async def _watch(self, race: Race, entrant: Entrant) -> Changes:
        task = await self._parts.runner.execute(FindTask(entrant.task))
        if task and task.ended_at is not None:
            return self._after_task(entrant, task)
        if task and entrant.mishap:
            await self._parts.runner.execute(StopGroup(entrant.group))
            return {}
        if task and task.cause != entrant.cause:
            resumed_at = time.time() if entrant.cause is Cause.PAUSED else entrant.resumed_at
            return {"cause": task.cause, "resumed_at": resumed_at}
        due = rules.deadline(race, entrant, self._patience) if task else None
        if due is not None:  # Sleep since it was first seen does not count.
            due += (gap := clock_gap()) - self._gaps.setdefault(due, gap)
        if due is not None and due <= time.time():
            return {"mishap": Mishap.HELD if entrant.cause else Mishap.LATE}
        await woken_or_after(self.news, due and due - time.time())
        return {}

    def _after_task(self, entrant: Entrant, task: Task) -> Changes:
        assert task.ended_at is not None
        seconds = entrant.seconds + task.ended_at - (task.started_at or task.ended_at)
        changes = {"leg": Leg.COLLECTING, "tasks": (*entrant.tasks, task.id), "seconds": seconds}
        if task.integration != entrant.target.partition("/")[0]:
            changes["target"] = task.integration  # At a usage limit, a person handed it on.
        if task.state is TaskState.DONE:
            answer = self._parts.publisher.filter.inline(task.result or "", _LONGEST_ANSWER)
            return changes | {"answer": entrant.answer or answer, "cause": None, "mishap": None}
        if entrant.mishap:
            return changes
        mishap = _mishap(entrant, _MISHAPS[task.state], task.result or "")
        return changes | mishap | {"cause": task.cause}

    async def _collect(self, race: Race, entrant: Entrant) -> Changes:
        collected = await self._parts.runner.execute(CollectCommits(entrant.group, race.checkout))
        changes: Changes = {"uncommitted": collected.uncommitted[:1000]}
        if collected.head and collected.files:
            changes["change"] = change_of(collected.head, collected)
            if not entrant.mishap:
                # What is checked and compared stays what its workspace holds.
                await self._parts.runner.execute(StopGroup(entrant.group))
                return changes | {"leg": Leg.CHECKING}
        elif collected.uncommitted and not entrant.mishap and len(entrant.tasks) == 1:
            return changes | {"leg": Leg.REMINDING, "task": f"{entrant.task}-commit"}
        return changes | await self._finish(entrant)

    async def _remind(self, _race: Race, entrant: Entrant) -> Changes:
        skill = compiled(skill_text("pull-request-returned", self._crew.home))
        paths = quoted("\n".join(entrant.uncommitted)[:_LONGEST_LIST], _LONGEST_LIST)
        text = skill.render(kind=UNCOMMITTED, detail=paths, rounds_left=0)
        task = SubmitTask(entrant.group, text, "Crewline", "Commit the work", entrant.task)
        await self._crew.submit(task)
        return {"leg": Leg.WORKING}

    async def _check(self, race: Race, entrant: Entrant) -> Changes:
        assert entrant.change is not None
        head = entrant.change.head
        try:
            check = RunCheck(replace(race.checkout, commit=head), group=entrant.group)
            proof = Proof(head, await self._parts.runner.execute(check))
        except UserError as error:
            proof = Proof(head, problem=str(error))
        return {"proof": proof} | await self._finish(entrant)

    async def _finish(self, entrant: Entrant) -> Changes:
        runner = self._parts.runner
        await runner.execute(StopGroup(entrant.group))
        agents = (await runner.execute(GetGroup(entrant.group))).agents
        agents += await runner.execute(ListPastAgents(entrant.group, sides=True))
        sums = (sum(getattr(a.usage, kind.name) or 0 for a in agents) for kind in fields(Usage))
        return {"leg": Leg.FINISHED, "usage": Usage(*sums), "finished_at": time.time()}


def _mishap(entrant: Entrant, mishap: Mishap, problem: str) -> Changes:
    """The first one stands."""
    return {} if entrant.mishap else {"mishap": mishap, "problem": problem}
