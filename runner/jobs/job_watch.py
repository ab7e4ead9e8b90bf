"""Sees one job through, from its row to its outcome."""

import asyncio
import shutil
import time
from contextlib import ExitStack
from dataclasses import dataclass

from crewline.runner import waiting
from crewline.runner.events import AgentChanged, GroupChanged, JobChanged, TaskEnded
from crewline.runner.jobs import keeper, outcomes, table
from crewline.runner.jobs.supervised import LAPSED, Supervised
from crewline.runner.jobs.values import JobState
from crewline.runner.messages import timeline
from crewline.runner.messages.values import Delivery
from crewline.runner.network.visitors import Visitor
from crewline.runner.pool.drivers import Drivers
from crewline.runner.pool.parts import Parts
from crewline.runner.pool.records import SUPERVISOR
from crewline.runner.storage import Row, Transaction

KEPT_JOBS = 20
"""For each agent, with their logs."""


@dataclass(frozen=True)
class JobWatch:
    parts: Parts
    drivers: Drivers

    async def __call__(self, name: str, process: Supervised) -> None:
        db, job = self.parts.db, int(name)
        last_event = await self.parts.journal.last()
        row = await table.row_of(db, job)
        if row["ended_at"]:
            return
        safe = True
        with ExitStack() as opened:
            following = asyncio.create_task(self._follow(last_event, row["group_id"], process))
            opened.callback(following.cancel)
            await process.connect(opened, Visitor("job", agent=row["agent"], listens=True))
            if not row["stopping"]:
                await process.start()
            while safe:
                process.woken.clear()
                if (await table.row_of(db, job))["stopping"] or not await process.alive():
                    break
                await process.follow_pause()
                safe = await process.wait()
            await process.end(gently=safe)
        outcome, breach = process.outcome(), process.breach()
        process.clear()
        if breach and outcome != "0":
            await self._record(job, None, breach)
        else:
            await self._record(job, outcome, None if safe else LAPSED)

    async def _follow(self, after: int, group: str, process: Supervised) -> None:
        """The table's triggers mark a job for stopping, in the same commit as these events."""
        async for _, event in self.parts.journal.follow(after):
            if event.group == group and isinstance(event, TaskEnded | AgentChanged | GroupChanged):
                process.woken.set()

    async def _record(self, job: int, outcome: str | None, reason: str | None) -> None:
        parts, status = self.parts, None
        async with parts.db.write() as tx:
            reason = reason or (await table.row_of(tx, job))["reason"]
            if outcome == keeper.TIMED_OUT:
                state, reason = JobState.TIMED_OUT, "it reached its time limit"
            elif outcome:
                state, reason, status = JobState.EXITED, None, int(outcome)
            elif reason:
                state = JobState.STOPPED
            else:
                state, reason = JobState.LOST, "the machine or tmux went down, or it was killed"
            [row] = await tx.all(
                "UPDATE jobs SET state = ?, reason = ?, exit_status = ?, ended_at = ?"
                " WHERE id = ? RETURNING *",
                (state, reason, status, time.time(), job),
            )
            self.drivers.wake_on_commit(tx, await self._report(tx, row))
            await parts.journal.append(tx, JobChanged(row["group_id"], table.job_from(row)))
            dropped = await tx.all(
                "DELETE FROM jobs WHERE id IN (SELECT id FROM jobs j WHERE agent = ? AND ended_at"
                " AND NOT EXISTS (SELECT 1 FROM tasks WHERE id = j.task AND ended_at IS NULL)"
                " ORDER BY ended_at DESC LIMIT -1 OFFSET ?) RETURNING id",
                (row["agent"], KEPT_JOBS),
            )
        for [old] in dropped:
            shutil.rmtree(table.folder_of(parts.launcher.places, old), ignore_errors=True)

    async def _report(self, tx: Transaction, job: Row) -> list[str]:
        """Answers with the agents to wake."""
        parts = self.parts
        task = await tx.one("SELECT * FROM tasks WHERE id = ? AND ended_at IS NULL", (job["task"],))
        if task and task["waiting"]:
            # Whoever stopped the job, the task must not wait for ever.
            await tx.run("UPDATE jobs SET owed = 1 WHERE id = ?", (job["id"],))
            return await waiting.wake(tx, parts, task["id"])
        if not task and job["owed"]:
            await tx.run("UPDATE jobs SET owed = 0 WHERE id = ?", (job["id"],))
            text, kept = outcomes.outcome(parts, job), parts.settings.limits.kept_messages
            draft = timeline.Draft(job["group_id"], SUPERVISOR, text, intent="inform")
            await timeline.post(tx, draft, [job["agent"]], Delivery.QUEUED, kept)
        return [job["agent"]]
