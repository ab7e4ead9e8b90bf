"""Holds an agent's next task back until its owner is served and its turn has come."""

from dataclasses import replace

from crewline.runner.errors import UserError
from crewline.runner.group_folder import group_folder
from crewline.runner.messages.deliveries import OPEN, Rank
from crewline.runner.owners import Owners
from crewline.runner.pool import backlog
from crewline.runner.pool.parts import Parts
from crewline.runner.pool.records import Member, Run, Work
from crewline.runner.settings import GroupSettings
from crewline.runner.tasks.schedule import Claim
from crewline.runner.tasks.scheduler import Scheduler
from crewline.runner.values import Group, Task, TaskState


class Gate:
    def __init__(self, parts: Parts, scheduler: Scheduler, agent: str) -> None:
        self._parts = parts
        self._scheduler = scheduler
        self._agent = agent

    async def next_work(self, run: Run | None) -> Work | None:
        """What the agent has in hand, or else the head of its queue."""
        db, agent = self._parts.db, self._agent
        if run and run.paste:
            return await backlog.next_work(db, agent, only=run.paste.delivery)
        while (work := await backlog.next_work(db, agent)) and not work.rank & Rank.SET_ASIDE:
            if self._parts.owners.serves(work.owner):
                break
            await self._set_aside(work)
        return work

    def obstacle(
        self, member: Member, run: Run | None, work: Work | None, *, resumable: bool
    ) -> str | None:
        """Bring the agent's claim up to date. Answers with what `work` must wait for."""
        scheduler = self._scheduler
        if run and run.in_a_turn:
            self.under_way(run, work)
        elif work and self._parts.is_held_back and self._parts.is_held_back(work):
            scheduler.release(self._agent)
            return "its group's move to another machine"
        elif work is None or work.task is None or (member.halted and run is None):
            scheduler.release(self._agent)
        elif member.halted:
            pass  # What it holds is its own until its run has ended.
        elif not self._parts.owners.serves(work.owner):
            scheduler.release(self._agent)
            return unserved(work.owner)
        elif not scheduler.ask(replace(self._claim(work), pinned=bool(run and not resumable))):
            return scheduler.obstacle(self._agent, work.task)
        return None

    def under_way(self, run: Run, work: Work | None) -> None:
        # The turn of a task that was cancelled keeps the workspace until it has been stopped.
        claim = self._scheduler.holding(self._agent)
        if run.paste and work and work.task:
            claim = self._claim(work)
        if claim:
            self._scheduler.occupy(replace(claim, paused=bool(run.dialog), stalled=False))
        else:
            self._scheduler.release(self._agent)

    def stall(self) -> None:
        self._scheduler.stall(self._agent)

    def _claim(self, work: Work) -> Claim:
        assert work.task
        root, lane = work.root or work.task, work.lane or work.group
        workspace = self._workspace(work)
        return Claim(self._agent, work.task, root, lane, workspace, work.background, work.slotless)

    def _workspace(self, work: Work) -> str:
        group = self._parts.settings.groups.get(work.group) or GroupSettings()
        if any(each.id == self._agent and each.workspace == "own" for each in group.agents):
            return f"{work.group}@{self._agent}"
        try:
            places = self._parts.launcher.places
            return str(group_folder(places, group.folder)) if group.folder else work.group
        except UserError:
            return work.group  # The launch says what is wrong with the folder.

    async def _set_aside(self, work: Work) -> None:
        async with self._parts.db.write() as tx:
            if not self._parts.owners.serves(work.owner):
                await tx.run(
                    f"UPDATE deliveries SET rank = rank | ? WHERE agent = ? AND {OPEN} AND EXISTS"
                    " (SELECT 1 FROM tasks t WHERE t.message = deliveries.message AND owner = ?)",
                    (Rank.SET_ASIDE, self._agent, work.owner),
                )


def unserved(owner: str | None) -> str:
    return f"the plugin `{owner}`, which is not running"


def with_obstacles(owners: Owners, scheduler: Scheduler, group: Group) -> Group:
    """Its tasks that wait for a plugin, a slot or their workspace say so."""

    def obstacle(task: Task) -> str | None:
        if not owners.serves(task.owner):
            return unserved(task.owner)
        return scheduler.obstacle(task.agent, task.id)

    tasks = tuple(
        replace(task, queued_for=obstacle(task)) if task.state is TaskState.QUEUED else task
        for task in group.open_tasks
    )
    return replace(group, open_tasks=tasks) if tasks else group


async def take_back(parts: Parts) -> set[str]:
    """Return served owners' tasks to their places. Answers with the agents to wake."""
    async with parts.db.write() as tx:
        rows = await tx.all(
            "SELECT d.id, d.agent, owner FROM deliveries d JOIN tasks USING (message)"
            f" WHERE d.{OPEN} AND owner NOT NULL"
        )
        served = [(Rank.SET_ASIDE, row["id"]) for row in rows if parts.owners.serves(row["owner"])]
        await tx.run_many("UPDATE deliveries SET rank = rank & ~? WHERE id = ?", served)
    return {row["agent"] for row in rows}
