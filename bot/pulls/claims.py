"""Decides, once for each task that ends, whether its commits go on to a pull request."""

from collections.abc import Callable
from dataclasses import replace

from crewline.bot.commands.ledger import Record
from crewline.bot.commands.order import Parts
from crewline.bot.pulls import rules, store
from crewline.bot.pulls.values import Ending, Shipment, Stage
from crewline.runner.decisions.commands import ListDecisions
from crewline.runner.events import Event, TaskEnded
from crewline.runner.storage import Transaction
from crewline.runner.tasks.commands import ListTasks
from crewline.runner.values import Task, TaskState


class Claims:
    def __init__(self, parts: Parts, owner: str, wake: Callable[[], None]) -> None:
        self._parts = parts
        self._owner = owner
        self._wake = wake

    async def overhear(self, event: Event) -> None:
        if isinstance(event, TaskEnded) and await store.proposal(self._parts.db, event.group):
            await self.claim(event.task)
            for thread in self._parts.threads.of_group(event.group)[:1]:
                await self._parts.publisher.redraw(thread, event.group)

    async def claim(self, task: Task) -> bool:
        """Whether a shipment has taken the task, and will post its answer with the outcome."""
        db = self._parts.db
        if task.owner not in (None, self._owner) or not await store.proposal(db, task.group):
            return False
        has_asked = await self._has_asked(task)
        async with db.write() as tx:
            if row := await tx.one("SELECT * FROM claimed_tasks WHERE task = ?", (task.id,)):
                return bool(row["is_claimed"])
            is_claimed = await self._decide(tx, task, has_asked=has_asked)
            await tx.run("INSERT INTO claimed_tasks VALUES (?, ?)", (task.id, is_claimed))
            tx.on_commit(self._wake)
        return is_claimed

    async def give_up(self, _group: str, withdrawn: Record) -> None:
        """The task that its shipment waits for will never come."""
        async with self._parts.db.write() as tx:
            if shipment := await store.awaiting(tx, withdrawn.key):
                stopped = replace(shipment, stage=Stage.ENDED, ending=Ending.STOPPED)
                await store.move(tx, shipment, stopped)

    async def _decide(self, tx: Transaction, task: Task, *, has_asked: bool) -> bool:
        key = task.key or f"task:{task.id}"
        if shipment := await store.awaiting(tx, key):
            moved = rules.after_task(shipment, task, has_asked=has_asked)
            await store.move(tx, shipment, moved)
            if moved.ending and shipment.mends:  # Only the answer to its question goes on with it.
                is_theirs = not self._parts.threads.open_pull(task.group)
                await store.amend(tx, task.group, owed=is_theirs and moved.ending is Ending.ASKED)
            elif moved.ending:
                await store.amend(tx, task.group, owed=moved.ending is not Ending.STOPPED)
            return moved.stage is Stage.COLLECTING
        proposal = await store.proposal(tx, task.group)
        assert proposal is not None
        if task.state is TaskState.CANCELLED:
            await store.amend(tx, task.group, owed=False)
        is_wanted = proposal.owed or self._parts.threads.open_pull(task.group)
        if task.state is not TaskState.DONE or has_asked or not is_wanted:
            return False
        shipment = Shipment(key, task.group, key, asked=False)
        await store.add(tx, rules.after_task(shipment, task, has_asked=False))
        return True

    async def _has_asked(self, task: Task) -> bool:
        """Its work is not finished then: the answer comes as another task."""
        runner = self._parts.runner
        for decision in await runner.execute(ListDecisions()):
            # It may well have finished without a host that it tried.
            is_its_own = (decision.agent, decision.task_key) == (task.agent, task.key)
            if is_its_own and decision.kind != "network":
                return True
        # A quick operator answers before the turn has ended.
        return any(
            later.id > task.id and later.agent == task.agent and _is_an_answer(later)
            for later in await runner.execute(ListTasks(task.group))
            if later.created_at >= (task.started_at or 0)
        )


def _is_an_answer(task: Task) -> bool:
    return (task.key or "").startswith("decision:")
