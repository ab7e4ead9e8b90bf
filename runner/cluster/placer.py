"""Gives new groups their machines."""

import asyncio
import time
from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING

from crewline.runner.cluster import placement, policy
from crewline.runner.cluster.directory import Directory, Placement
from crewline.runner.cluster.placement import Candidate
from crewline.runner.commands import OpenGroup
from crewline.runner.errors import Unreachable, UserError
from crewline.runner.machines import Machine
from crewline.runner.names import labels_named
from crewline.runner.settings import RunnerSettings
from crewline.runner.storage import Reader
from crewline.runner.values import HUB

if TYPE_CHECKING:
    from crewline.runner.cluster.hub import Cluster

_FRESH_SECONDS = 60
_LOAD = """
    SELECT (SELECT count(*) FROM tasks INDEXED BY open_tasks_of_agent
        WHERE ended_at IS NULL AND parent IS NULL),
    (SELECT count(*) FROM groups WHERE NOT removed AND parent IS NULL
        AND id NOT IN (SELECT group_id FROM endings))
"""


async def standing_here(
    settings: RunnerSettings, directory: Directory, db: Reader
) -> RunnerSettings:
    """The settings without the standing groups that are, or belong, elsewhere."""
    has_agents = await db.one("SELECT 1 FROM sqlite_master WHERE name = 'agents'")
    rows = await db.all("SELECT group_id FROM agents WHERE generation") if has_agents else []
    has_run = {group for [group] in rows}

    def is_here(group: str) -> bool:
        fits = placement.standing_needs(settings, group).labels <= set(settings.cluster.labels)
        return directory.runner_of(group) is None and (fits or group in has_run)

    groups = {name: group for name, group in settings.groups.items() if is_here(name)}
    return settings.model_copy(update={"groups": groups})


class Placer:
    def __init__(self, cluster: "Cluster") -> None:
        self._cluster = cluster
        self._directory = cluster.directory
        self._db = cluster.parts.db
        self.lock = asyncio.Lock()
        self.unplaced: Mapping[str, str] = {}
        """The standing groups that no machine fits yet, and why."""
        self._fresh: dict[str, tuple[str, float]] = {}
        """Groups that are about to get their first task, or a burst would all go to one machine."""

    async def candidates(self, settings: RunnerSettings | None = None) -> list[Candidate]:
        cluster, recently = self._cluster, time.monotonic() - _FRESH_SECONDS
        settings = settings or cluster.settings
        self._fresh = {group: each for group, each in self._fresh.items() if each[1] > recently}
        expected = Counter(runner for runner, _ in self._fresh.values())
        own = policy.profile_of(settings, cluster.parts.launcher.places)
        [[tasks, groups]] = await self._db.all(_LOAD)
        capacity = own.capacity if settings.cluster.takes_work else 0
        load = (capacity, tasks + expected[HUB], groups)
        hub = Machine(HUB, True, cluster.mover.watch.of(HUB).state, own.labels, own.logins, *load)
        found = [Candidate(hub, own.integrations)]
        for name, peer in cluster.peers.items():
            profile, live = peer.member.profile, [v.group for v in cluster.replica.live(name)]
            machine = Machine(
                *(name, peer.link.present, peer.member.state, profile.labels, profile.logins),
                capacity=max(profile.capacity, 0),
                tasks=expected[name] + sum(not t.parent for g in live for t in g.open_tasks),
                groups=sum(not group.parent for group in live),
                problem=peer.problem,
                paused=peer.is_paused,
            )
            found.append(Candidate(machine, profile.integrations))
        return found

    def expect(self, group: str, runner: str) -> None:
        self._fresh[group] = (runner, time.monotonic())

    def note_task(self, group: str) -> None:
        self._fresh.pop(group, None)

    async def open_group(self, command: OpenGroup) -> None:
        cluster, group = self._cluster, command.group
        if group in cluster.replica.views or await self._is_here(group):
            return None
        async with cluster.mover.moves.door.admitting(command.parent):
            return await self._open(command)

    async def _open(self, command: OpenGroup) -> None:
        cluster, group = self._cluster, command.group
        async with self.lock:
            if not cluster.peer_of(group) and not await self._place(command):
                return await cluster.local.execute(command)
        try:
            await cluster.forward(command)
        except Unreachable:
            raise  # It may have been made there, so it keeps that place.
        except UserError:
            if group not in cluster.replica.views:
                self.note_task(group)
                async with self._db.write() as tx:
                    await self._directory.release(tx, group)
            raise

    async def check_standing(self, settings: RunnerSettings, here: RunnerSettings) -> None:
        """Raises `UserError` for a change that the machine of a standing group cannot follow."""
        before = self._cluster.settings
        for group in settings.groups:
            placed = self._directory.placement(group)
            if placed and not placed.standing:
                raise UserError(f"The id `{group}` is taken by a thread's group. Choose another.")
            if placed:
                machine, labels = (
                    placed.runner,
                    self._directory.members[placed.runner].profile.labels,
                )
            elif group in here.groups:
                machine, labels = HUB, tuple(settings.cluster.labels)
            else:
                continue
            wanted = placement.standing_needs(settings, group).labels
            had = placement.standing_needs(before, group).labels if group in before.groups else ()
            if lacking := wanted - set(had) - set(labels):
                raise UserError(
                    f"The roles of `{group}` need a machine with {labels_named(lacking)}, but it is"
                    f" on `{machine}`, and stays there. A group with another id is placed anew."
                )

    async def plan_standing(
        self, settings: RunnerSettings, here: RunnerSettings
    ) -> tuple[dict[str, str], dict[str, str]]:
        """For those that have no machine yet: where each would go, or else why it cannot."""
        chosen, unplaced = {}, {}
        for group in settings.groups:
            if group not in here.groups and self._directory.runner_of(group) is None:
                needs = placement.standing_needs(settings, group)
                try:
                    chosen[group] = placement.choose(needs, await self.candidates(settings)).name
                except UserError as error:
                    unplaced[group] = f"The group `{group}` has no machine. {error}"
        return chosen, unplaced

    async def place_standing(self) -> None:
        cluster = self._cluster
        async with self.lock:
            chosen, unplaced = await self.plan_standing(cluster.settings, cluster.parts.settings)
            for group, runner in chosen.items():
                async with self._db.write() as tx:
                    await self._directory.place(tx, group, Placement(runner, standing=True))
                cluster.peers[runner].reconsider()
            self.unplaced = unplaced

    async def _is_here(self, group: str) -> bool:
        return bool(await self._db.one("SELECT 1 FROM groups WHERE id = ?", (group,)))

    async def _place(self, command: OpenGroup) -> bool:
        """False if it goes to the hub."""
        cluster, group = self._cluster, command.group
        if command.on_hub or await self._is_here(group):
            return False
        if command.parent:
            runner = self._directory.runner_of(command.parent) or HUB
        else:
            needs = placement.needs_of(cluster.settings, command)
            machine = placement.choose(needs, await self.candidates())
            if not machine.present:
                absence = Unreachable(f"The runner `{machine.name}` is not connected.")
                absence.runner = machine.name
                raise absence
            runner = machine.name
            self.expect(group, runner)
        if runner == HUB:
            return False
        async with self._db.write() as tx:
            await self._directory.place(
                tx, group, Placement(runner, command.repository, command.parent)
            )
        return True
