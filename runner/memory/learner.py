"""Runs memory's tasks, one at a time.

A task is made in one transaction, and its answer is stored in the one that ends it. So there is
no state between the two for a crash to lose.
"""

import asyncio
import logging
import secrets
import time
from collections.abc import Callable, Collection
from typing import NoReturn

from pydantic import TypeAdapter

from crewline.runner.assignments import Choice, assign
from crewline.runner.commands import OpenGroup, SubmitTask
from crewline.runner.errors import UserError
from crewline.runner.memory import (
    audiences,
    consolidation,
    evidence,
    extraction,
    receipts,
    records,
    store,
)
from crewline.runner.memory.consolidation import Consolidation
from crewline.runner.memory.extraction import Extraction
from crewline.runner.memory.learning_commands import GROUP_PREFIX, OWNER, is_learning
from crewline.runner.memory.values import Recount
from crewline.runner.offers import Offers
from crewline.runner.owners import Dropped, Preparation, Revised
from crewline.runner.pool.drivers import Drivers
from crewline.runner.pool.membership import open_group
from crewline.runner.pool.parts import Parts
from crewline.runner.roles import MEMORY_EXTRACTOR, MEMORY_SUMMARISER
from crewline.runner.spending.headroom import shortage
from crewline.runner.storage import Reader, Transaction
from crewline.runner.tasks import admission
from crewline.runner.values import NO_MEMORY, Task, TaskState
from crewline.runner.waking import woken_or_after

log = logging.getLogger(__name__)

SWITCHED_OFF = "Learning is switched off, by `memory.enabled` or `memory.learn`."

_JOB: TypeAdapter[Extraction | Consolidation] = TypeAdapter(Extraction | Consolidation)
_WITHHELD = ("ask_user", "create_subtask", "memory_describe", "memory_search", "memory_read")
_PAUSE_SECONDS = 300
_PROBLEM_CHARACTERS = 500


class Learner:
    def __init__(
        self, parts: Parts, drivers: Drivers, offers: Offers, held: Callable[[], Collection[str]]
    ) -> None:
        """`held` gives the agents' credentials."""
        self._held = held
        self._parts = parts
        self._drivers = drivers
        self._offers = offers
        self.woken = asyncio.Event()
        self.paused_by: str | None = None
        parts.ledger.after_end.append(self._task_ended)

    @property
    def is_on(self) -> bool:
        return self._parts.settings.memory.enabled and self._parts.settings.memory.learn

    async def run(self) -> NoReturn:
        with (
            self._parts.owners.serving(OWNER, self._prepare),
            self._offers.withholding(_WITHHELD, lambda asker: is_learning(asker.group)),
        ):
            while True:
                self.woken.clear()
                try:
                    pause = await self._advance()
                except Exception:
                    log.exception("Memory could not go on learning")
                    pause = _PAUSE_SECONDS
                await woken_or_after(self.woken, pause)

    async def take_in(self, tx: Transaction, recount: Recount, audience: str | None) -> None:
        """In the transaction that makes the task's end known here."""
        await evidence.record_task(tx, recount, audience)
        if await receipts.postpone(tx, recount.circumstances.top):
            tx.on_commit(self.woken.set)

    async def _advance(self) -> float | None:
        """Answers with the seconds until something is due. None if only news can bring that."""
        db, self.paused_by = self._parts.db, None
        if not self.is_on or self._parts.keeper or await task_in_hand(db):
            return None
        if await receipts.has_unlisted(db):
            async with db.write() as tx:
                await receipts.list_unsummarised(tx)
        idle, busy = self._parts.settings.memory.idle_minutes * 60, self._parts.records.busy_groups
        while due := await receipts.next_due(db, idle, await busy()):
            if (wait := due.at - time.time()) > 0:
                return wait
            try:
                async with db.write() as tx:
                    if await self._begin(tx, due):
                        return _PAUSE_SECONDS if self.paused_by else None
            except UserError as error:
                async with db.write() as tx:
                    await _fail(tx, due.group, due.audience, str(error))
        return None

    async def _begin(self, tx: Transaction, due: receipts.Due) -> bool:
        """False if the account needs no task."""
        parts, home = self._parts, self._parts.launcher.places.home
        planned = await extraction.plan(tx, due, home) or await consolidation.plan(tx, due, home)
        if planned is None:
            await receipts.finish(tx, due.group, due.audience)
            return False
        job, text = planned
        role, doing = MEMORY_SUMMARISER, "Summarise the notes of"
        if isinstance(job, Extraction):
            role, doing = MEMORY_EXTRACTOR, "Learn from"
        integration = assign(parts.settings, "", "", None, Choice(role=role)).integration
        self.paused_by = await shortage(tx, parts.settings, [integration])
        if self.paused_by:
            return True
        text = evidence.without_secrets(text, self._held())
        # A session of its own, since one that served two audiences would carry between them.
        group, title = GROUP_PREFIX + secrets.token_hex(6), f"{doing} {due.group}"
        await open_group(tx, parts, self._drivers, OpenGroup(group, title, role, disposable=True))
        task = SubmitTask(
            *(group, text, "memory", title),
            background=True,
            owner=OWNER,
            data=_JOB.dump_json(job).decode(),
            memory=NO_MEMORY,
        )
        await admission.admit(tx, parts, self._drivers, task)
        return True

    async def _prepare(self, given: Preparation) -> Revised | Dropped:
        """The people's work that it waited for may have used up what was left."""
        parts = self._parts
        why = await shortage(parts.db, parts.settings, [given.task.integration])
        why = why if self.is_on else SWITCHED_OFF
        return Dropped(why) if why else Revised(given.text)

    async def _task_ended(self, tx: Transaction, task: Task) -> None:
        if task.owner == OWNER:
            await self._conclude(tx, task)
            tx.on_commit(self.woken.set)
        elif self.is_on:
            recount = await records.recount(tx, task.id)
            if keeper := self._parts.keeper:
                await keeper.ended(tx, recount)
            else:
                written = audiences.of(self._parts.settings, recount.circumstances).write
                await self.take_in(tx, recount, written)

    async def _conclude(self, tx: Transaction, task: Task) -> None:
        job = _JOB.validate_json(task.data)
        if not self.is_on or (task.state is TaskState.CANCELLED and task.result):
            return None  # It gave way, and its work still waits.
        if task.state is TaskState.CANCELLED:
            problem = f"Task {task.id} was cancelled."
            return await receipts.failed(
                tx, job.group, job.audience, problem, receipts.MOST_FAILURES
            )
        try:
            if task.state is TaskState.FAILED:
                raise UserError(f"Task {task.id} failed ({task.cause}). {task.result or ''}")
            if isinstance(job, Extraction):
                await extraction.commit(tx, job, task.result or "")
            else:
                await consolidation.commit(tx, job, task.result or "")
        except store.Outdated:
            return None  # It is planned anew.
        except UserError as error:
            await _fail(tx, job.group, job.audience, str(error))
        else:
            await receipts.succeeded(tx, job.group, job.audience)


async def task_in_hand(db: Reader) -> int | None:
    row = await db.one(
        "SELECT id FROM tasks INDEXED BY open_tasks_of_agent WHERE ended_at IS NULL AND owner = ?",
        (OWNER,),
    )
    return row["id"] if row else None


async def _fail(tx: Transaction, group: str, audience: str, problem: str) -> None:
    problem = " ".join(problem[:_PROBLEM_CHARACTERS].split())
    log.warning("Memory could not learn from %s: %s", group, problem)
    await receipts.failed(tx, group, audience, problem)
