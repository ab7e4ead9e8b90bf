"""Reading across machines, and reading while one is away."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

from crewline.runner.cluster import remote_tasks
from crewline.runner.cluster.peer import Peer
from crewline.runner.cluster.reports import View
from crewline.runner.commands import (
    Command,
    GetAgent,
    GetGroup,
    GetOffer,
    ListGroups,
    ListPastAgents,
    SkimGroups,
)
from crewline.runner.decisions.commands import ListDecisions
from crewline.runner.decisions.values import Decision
from crewline.runner.errors import NotFound, Unreachable, UserError
from crewline.runner.jobs.commands import ListJobs
from crewline.runner.jobs.values import Job
from crewline.runner.machines import ListRunners, Machine
from crewline.runner.messages import dead_letters
from crewline.runner.messages.commands import ListDeadLetters, ListUnread
from crewline.runner.messages.values import DeadLetter, Unread
from crewline.runner.subtasks.commands import ListSubtasks
from crewline.runner.subtasks.values import Subtask
from crewline.runner.tasks.commands import FindTask, GetTask, ListTasks
from crewline.runner.tasks.handlers import check_page
from crewline.runner.transcripts import catalogue
from crewline.runner.transcripts.commands import ListTranscripts
from crewline.runner.transcripts.values import Transcript
from crewline.runner.values import HUB, Agent, AgentDetail, Group, Offer, Task

if TYPE_CHECKING:
    from crewline.runner.cluster.hub import Cluster

log = logging.getLogger(__name__)

Item = TypeVar("Item")

_MOST_LISTED = 100


class Lists:
    def __init__(self, cluster: "Cluster") -> None:
        self._cluster = cluster
        self._local = cluster.local
        self._db = cluster.parts.db
        self._replica = cluster.replica

    async def list_runners(self, command: ListRunners) -> tuple[Machine, ...]:
        """A revoked one is among them for as long as it has groups."""
        mover = self._cluster.mover
        machines = [each.machine for each in await self._cluster.placer.candidates()]
        for name, member in self._cluster.directory.members.items():
            if member.state == "revoked" and mover.stays_of(name):
                groups = sum(not view.group.parent for view in self._replica.live(name))
                machines.append(
                    Machine(name, False, "revoked", member.profile.labels, (), 0, 0, groups)
                )
        return tuple(map(mover.described, machines))

    async def get_offer(self, command: GetOffer) -> Offer:
        offer = await self._local.execute(command)
        return replace(offer, standing_groups=tuple(self._cluster.settings.groups))

    async def get_group(self, command: GetGroup) -> Group:
        if view := await self._view(command.group):
            return self._as_seen(view.group)
        return self._as_seen(replace(await self._local.execute(command), runner=HUB))

    async def list_groups(self, command: ListGroups) -> tuple[Group, ...]:
        return self._with_the_others(await self._local.execute(command), command)

    async def skim_groups(self, command: SkimGroups) -> tuple[tuple[Group, ...], int]:
        """Those elsewhere are at hand, so none of them is passed over."""
        also = command.also.union(self._replica.views)
        here, passed_over = await self._local.execute(replace(command, also=also))
        return self._with_the_others(here, ListGroups(active=True)), passed_over

    def _with_the_others(self, here: tuple[Group, ...], command: ListGroups) -> tuple[Group, ...]:
        def is_listed(view: View) -> bool:
            group = view.group
            hides_ended = command.active or (group.disposable and not command.sides)
            return (command.sides or not group.parent) and not (hides_ended and view.is_over)

        views = self._replica.views
        groups = [replace(group, runner=HUB) for group in here if group.id not in views]
        groups += [view.group for view in views.values() if is_listed(view)]
        declared = {name: place for place, name in enumerate(self._cluster.settings.groups)}
        groups.sort(key=lambda group: declared.get(group.id, len(declared)))
        return tuple(map(self._as_seen, groups))

    async def list_past_agents(self, command: ListPastAgents) -> tuple[Agent, ...]:
        if not (view := self._replica.views.get(command.group)):
            return await self._local.execute(command)
        below = self._replica.agents_below(command.group) if command.sides else ()
        return (*view.past_agents, *below)

    async def list_decisions(self, command: ListDecisions) -> tuple[Decision, ...]:
        found = self._replica.decisions(command.group)
        if command.group is None or not await self._view(command.group):
            found += await self._local.execute(command)
        return tuple(sorted(found, key=lambda each: (each.created_at, each.number)))

    async def list_unread(self, command: ListUnread) -> tuple[Unread, ...]:
        elsewhere = (view.unread for view in self._replica.views.values() if view.unread)
        return (*await self._local.execute(command), *elsewhere)

    async def get_agent(self, command: GetAgent) -> AgentDetail:
        try:
            return await self._cluster.forward(command)
        except Unreachable:
            name, agents = command.agent.casefold(), self._replica.agents()
            found = [
                agent
                for agent in agents
                if name in (agent.id, agent.name.casefold())
                and command.group in (None, agent.group)
            ]
            if len(found) != 1:
                raise
            return AgentDetail(found[0], 0, ())

    async def get_task(self, command: GetTask) -> Task:
        if 0 < command.task < 2**62 and (
            moved := await self._cluster.mover.moves.task_now(command)
        ):
            return moved
        if self._cluster.directory.runner_of_id(command.task) is None:
            return await self._local.execute(command)
        task = await remote_tasks.get(self._db, command.task)
        if task is None:
            raise NotFound(f"There is no task {command.task}.")
        if task.ended_at is None:
            with suppress(Unreachable):  # Only its runner knows all that it may wait for.
                return await self._cluster.forward(command)
        return self._fresh(task)

    async def find_task(self, command: FindTask) -> Task | None:
        task = await remote_tasks.with_key(self._db, command.key)
        return self._fresh(task) if task else await self._local.execute(command)

    async def list_tasks(self, command: ListTasks) -> tuple[Task, ...]:
        """In the order of their making, which across machines is not that of their ids."""
        check_page(command)
        if command.group is not None and not await self._view(command.group):
            return await self._local.execute(command)
        until = await self._made_at(command.before) if command.before else None
        tasks = list(map(self._fresh, await remote_tasks.newest(self._db, command, until)))
        if command.group is None:
            [[first_later]] = await self._db.all(
                "SELECT min(id) FROM tasks WHERE ?1 NOT NULL AND created_at >= ?1", (until,)
            )
            tasks += await self._local.execute(replace(command, before=first_later))
        return tuple(sorted(tasks, key=lambda task: (task.created_at, task.id))[-command.limit :])

    async def list_dead_letters(self, command: ListDeadLetters) -> tuple[DeadLetter, ...]:
        letters = sorted(await self._from_all(command), key=lambda letter: -letter.at)
        return tuple(letters[: dead_letters.MOST])

    async def list_jobs(self, command: ListJobs) -> tuple[Job, ...]:
        if command.group is not None:
            return await self._cluster.forward(command)
        jobs = await self._from_all(command)
        for name, peer in self._cluster.peers.items():
            if not peer.link.present:  # As they were last seen.
                jobs += [job for view in self._replica.live(name) for job in view.group.jobs]
        jobs.sort(key=lambda job: (job.ended_at is not None, -job.started_at))
        return tuple(jobs[:_MOST_LISTED])

    async def list_subtasks(self, command: ListSubtasks) -> tuple[Subtask, ...]:
        if command.group is not None or command.parent is not None:
            return await self._cluster.forward(command)
        subtasks = sorted(await self._from_all(command), key=lambda each: each.task.created_at)
        return tuple(subtasks[-_MOST_LISTED:])

    async def list_transcripts(self, command: ListTranscripts) -> tuple[Transcript, ...]:
        if command.group is not None or command.agent is not None:
            return await self._cluster.forward(command)
        found = sorted(await self._from_all(command), key=lambda each: -each.started_at)
        return tuple(found[: catalogue.MOST_LISTED])

    async def _view(self, group: str) -> View | None:
        """None for the hub's own."""
        cluster, views = self._cluster, self._replica.views
        if group not in views and group in cluster.settings.groups:
            if why := cluster.placer.unplaced.get(group):
                raise NotFound(why)
            if runner := cluster.directory.runner_of(group):
                with suppress(Unreachable, KeyError):
                    await cluster.peers[runner].brief()  # It makes the group when it hears of it.
                if group not in views:
                    raise NotFound(f"The runner `{runner}` has yet to make the group `{group}`.")
        return views.get(group)

    def _as_seen(self, group: Group) -> Group:
        mover = self._cluster.mover
        if group.last_task is None and (last := mover.moves.last_tasks.get(group.id)):
            group = replace(group, last_task=last)
        absence = mover.watch.of(group.runner or HUB).absence
        return replace(group, absence=absence) if absence else group

    def _fresh(self, task: Task) -> Task:
        """An open task also changes in ways that are no event, as when another joins it."""
        view = self._replica.views.get(task.group)
        return next((t for t in view.group.open_tasks if t.id == task.id), task) if view else task

    async def _made_at(self, id: int) -> float | None:
        row = await self._db.one(
            "SELECT created_at FROM remote_tasks WHERE id = ?1"
            " UNION ALL SELECT created_at FROM tasks WHERE id = ?1",
            (id,),
        )
        if row is None:
            raise NotFound(f"There is no task {id}.")
        return float(row["created_at"])

    async def _from_all(self, command: Command[tuple[Item, ...]]) -> list[Item]:
        """A runner that is away is left out."""

        async def of(peer: Peer) -> tuple[Item, ...]:
            try:
                return await peer.call(command)
            except UserError as error:
                log.debug("%s is left out of a list: %s", peer.name, error)
                return ()

        elsewhere = map(of, self._cluster.peers.values())
        lists = await asyncio.gather(self._local.execute(command), *elsewhere)
        return [item for each in lists for item in each]
