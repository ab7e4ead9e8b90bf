"""Empties the machines that are drained, evacuated or revoked, and finishes the moves begun."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NoReturn

from crewline.runner.cluster import placement
from crewline.runner.cluster.checkpoints.commands import TakeCheckpoint
from crewline.runner.cluster.moving import depot, tables
from crewline.runner.cluster.moving.luggage import Luggage
from crewline.runner.cluster.moving.machines import Machines
from crewline.runner.cluster.moving.messages import HoldBack, Seal
from crewline.runner.cluster.moving.moves import Move, Moves
from crewline.runner.cluster.moving.watch import Watch
from crewline.runner.cluster.peer import Peer
from crewline.runner.cluster.placement import Candidate
from crewline.runner.commands import GetGroup
from crewline.runner.decisions.commands import ListDecisions
from crewline.runner.errors import NotFound, Unreachable, UserError
from crewline.runner.events import Landed, RunnerChanged, TaskEnded
from crewline.runner.machines import Machine, Stay
from crewline.runner.memory.learning_commands import is_learning
from crewline.runner.values import HUB, LOCAL
from crewline.runner.waking import woken_or_after

if TYPE_CHECKING:
    from crewline.runner.cluster.hub import Cluster

log = logging.getLogger(__name__)

ROUND_SECONDS = 1.0
RETRY_SECONDS = 30.0
_AT_ONCE = 4
"""Each move clones a repository."""
_COMMANDS_SECONDS = 10
_MOST_STAYS = 50
# The coordinator, memory's own groups and those on a folder of this machine need the hub. So may
# one that has yet to be given anything.
_OF_THE_HUB = f"""
    SELECT id FROM groups g WHERE NOT (removed OR declared OR slotless) AND parent IS NULL
    AND last_number AND NOT EXISTS (
        SELECT checkout FROM (
            SELECT checkout FROM groups WHERE g.id IN (id, top)
            UNION ALL SELECT checkout FROM tasks WHERE group_id = g.id AND ended_at IS NULL
        ) WHERE json_extract(checkout, '$.repository') GLOB '{LOCAL}*'
    ) AND (
        id NOT IN (SELECT group_id FROM endings)
        OR EXISTS (SELECT 1 FROM tasks WHERE group_id = g.id AND ended_at IS NULL)
    )
"""


class Mover:
    def __init__(self, cluster: "Cluster") -> None:
        self._cluster = cluster
        self._machines = Machines(cluster)
        self.watch = Watch(cluster)
        self.moves = Moves(cluster, self._machines)
        self.woken = asyncio.Event()
        self.stranded: set[str] = set()
        """The groups of revoked runners that no machine can take."""
        self._errands: dict[object, asyncio.Task[None]] = {}
        self._setbacks: dict[str, tuple[float, str]] = {}
        """For a group, when to try again, and what went wrong."""
        self._stays: dict[str, dict[str, str]] = {}
        self._held: dict[str, tuple[str, ...]] = {}
        self._slots = asyncio.Semaphore(_AT_ONCE)
        cluster.on_open.append(self._open)
        cluster.on_peer.append(self._meet)
        cluster.on_event[Landed].append(self.moves.take_landing)
        cluster.on_event[TaskEnded].append(lambda tx, _, e: depot.drop_task(tx, e.group, e.task.id))

    def stays_of(self, runner: str) -> tuple[Stay, ...]:
        """The groups that have yet to leave it, or to land elsewhere."""
        stays = dict(self._stays.get(runner, {}))
        for group, move in self.moves.under_way.items():
            if move.origin == runner:
                stays[group] = (
                    f"It is on its way to `{move.target}`. {self._setback(group)}".strip()
                )
        return tuple(Stay(*each) for each in stays.items())[:_MOST_STAYS]

    def described(self, machine: Machine) -> Machine:
        standing, stays = self.watch.of(machine.name), self.stays_of(machine.name)
        condition: str = machine.state
        if not machine.present and standing.absence != "lost":
            condition = "away" if machine.capacity else "invited"
        elif machine.state == "draining" and not stays:
            condition = "drained"
        return replace(
            machine,
            away_since=standing.away_since,
            is_emptied=standing.drains or standing.evacuates,
            stays=stays,
            condition=condition,
        )

    async def order(self, runner: str, **changes: bool) -> None:
        await self.watch.change(runner, **changes)
        self._setbacks.clear()
        self.woken.set()

    async def survey(self, runner: str) -> list[str]:
        """Bring `stays_of` up to date. Answers with the groups that can go now."""
        standing, stays, ready, held = self.watch.of(runner), {}, [], []
        candidates = await self._cluster.placer.candidates()
        for group in await self._groups_on(runner) if runner in self.watch.being_emptied() else ():
            why, holds = await self._obstacle(runner, group, candidates)
            stays[group] = why or "It is about to move."
            ready += [] if why else [group]
            held += [group] if holds else []
        self._held[runner] = tuple(held)
        if stays != self._stays.get(runner, {}):
            self._stays[runner] = stays
            async with self._cluster.parts.db.write() as tx:
                news = RunnerChanged("", runner, standing.state)
                await self._cluster.parts.journal.append(tx, news)
        return ready

    async def _open(self) -> None:
        await self._cluster.parts.db.migrate(tables.SCHEMA)
        await self.watch.load()
        await self.moves.load()
        self._errands[self] = asyncio.create_task(self._run())
        self._cluster.scope.push_async_callback(self._close)

    async def _close(self) -> None:
        while errands := [each for each in self._errands.values() if not each.done()]:
            for errand in errands:
                errand.cancel()
            await asyncio.wait(errands, timeout=5)

    def _meet(self, peer: Peer) -> None:
        peer.link.on_change(self.woken.set)
        self.woken.set()

    async def _run(self) -> NoReturn:
        cluster, until = self._cluster, time.monotonic() + RETRY_SECONDS
        invited = {
            name for name, each in cluster.directory.members.items() if each.state != "revoked"
        }
        # A choice among only some of them could send a group astray, or fail its tasks.
        while invited - cluster.peers.keys() and time.monotonic() < until:
            self.woken.clear()
            await woken_or_after(self.woken, ROUND_SECONDS)
        while True:
            self.woken.clear()
            try:
                pause = await self._round()
            except Exception:
                log.exception("The runners could not be looked after")
                pause = RETRY_SECONDS
            await woken_or_after(self.woken, pause)

    async def _round(self) -> float | None:
        """Answers with the time until the next, if one is due with nothing else happening."""
        is_counting = await self.watch.look()
        for runner, group in list(self.moves.evictions):
            if self._machines.is_present(runner):
                self._send((runner, group), group, partial(self.moves.evict, runner, group))
        for group, move in list(self.moves.under_way.items()):
            self._send(group, group, partial(self._go_on, move))
        for runner in dict.fromkeys([*self.watch.being_emptied(), *self._held]):
            self._send((runner,), "", partial(self._empty, runner))
        if is_counting or self.moves.under_way or any(self._held.values()):
            return ROUND_SECONDS
        is_owed = any(self._machines.is_present(runner) for runner, _ in self.moves.evictions)
        if is_owed or any(self._stays.values()):
            return ROUND_SECONDS * 2
        # A group on the hub that had ended may be given work again.
        return RETRY_SECONDS if HUB in self.watch.being_emptied() else None

    def _send(self, name: object, group: str, errand: Callable[[], Awaitable[None]]) -> None:
        """Side by side, so that no slow machine holds up the watch."""

        async def run() -> None:
            try:
                with suppress(Unreachable):
                    await errand()
            except Exception as error:
                is_known = isinstance(error, UserError)
                log.warning("A move cannot go on yet: %s", error, exc_info=not is_known)
                why = str(error)[:300] if is_known else "See `crewline logs`."
                self._setbacks[group] = time.monotonic() + RETRY_SECONDS, why
            finally:
                del self._errands[name]

        if name not in self._errands and not self._setback(group):
            self._errands[name] = asyncio.create_task(run())

    def _setback(self, group: str) -> str:
        until, why = self._setbacks.get(group, (0, ""))
        return why if until > time.monotonic() else ""

    async def _empty(self, runner: str) -> None:
        before = self._held.get(runner), dict(self._stays.get(runner, {}))
        ready = await self.survey(runner)
        held = self._held[runner]
        if self._machines.is_present(runner):
            await self._machines.call(runner, HoldBack(held))
        # All have ended before the next `HoldBack`, which would unseal them.
        await asyncio.gather(*(self._depart(runner, group) for group in ready[:_AT_ONCE]))
        if runner not in self.watch.being_emptied() and not held:
            del self._held[runner]
        elif before != (held, self._stays.get(runner, {})) or held != self._held[runner]:
            self.woken.set()

    async def _depart(self, runner: str, group: str) -> None:
        moves, standing = self.moves, self.watch.of(runner)
        family = await moves.family_of(self._cluster.parts.db, runner, group)
        if moves.door.has_commands(family) and not standing.evacuates:
            return  # A check or a push may take long, and must hold nothing up.
        try:
            with moves.door.closed(family):
                until = time.monotonic() + _COMMANDS_SECONDS
                while moves.door.has_commands(family) and time.monotonic() < until:
                    await asyncio.sleep(0.05)
                is_whole = await self._record(runner, family, at_once=standing.evacuates)
                if is_whole or standing.evacuates:
                    candidates = await self._cluster.placer.candidates()
                    target = await self._target(runner, group, candidates)
                    if runner in self.watch.being_emptied():
                        self._cluster.placer.expect(group, target)
                        await moves.switch(runner, group, target, is_whole=is_whole)
                        self._stays[runner].pop(group, None)
                        self.woken.set()
        except Unreachable:
            pass
        except UserError as error:
            self._setbacks[group] = time.monotonic() + RETRY_SECONDS, str(error)[:300]

    async def _record(self, runner: str, family: list[str], *, at_once: bool) -> bool:
        """Take fresh checkpoints. True if nothing was going on, so that they lack nothing."""
        if not self._machines.is_present(runner):
            return False
        try:
            is_at_rest = await self._machines.call(runner, Seal(family[0]))
            for group in family if is_at_rest or at_once else ():
                await self._cluster.execute(TakeCheckpoint(group))
        except UserError:
            if at_once:
                return False
            raise
        return is_at_rest

    async def _go_on(self, move: Move) -> None:
        target, origin = self.watch.of(move.target), move.origin
        if target.evacuates and not self._machines.is_present(move.target):
            candidates = await self._cluster.placer.candidates()
            await self.moves.redirect(move, self._choose(move.family, move.target, candidates))
        elif (move.target, move.group) not in self.moves.evictions:  # It would end the new stay.
            if eviction := self._errands.get((origin, move.group)):
                await asyncio.wait([eviction], timeout=RETRY_SECONDS)  # Lest two work at once.
            async with self._slots:
                await self.moves.land(move, without_files=self.watch.of(origin).without_files)
            self._cluster.placer.note_task(move.group)

    async def _groups_on(self, runner: str) -> list[str]:
        directory = self._cluster.directory
        if runner == HUB:
            groups = [id for [id] in await self._cluster.parts.db.all(_OF_THE_HUB)]
        else:
            groups = [
                each for each in directory.groups_of(runner) if directory.top_of(each) == each
            ]
        return [g for g in groups if not is_learning(g) and g not in self.moves.under_way]

    async def _obstacle(
        self, runner: str, group: str, candidates: list[Candidate]
    ) -> tuple[str | None, bool]:
        """What keeps it from moving now, and whether its next task is to wait for the move."""
        cluster = self._cluster
        if why := self._setback(group):
            return why, False
        try:
            await self._target(runner, group, candidates)
        except Unreachable as absence:
            return str(absence), False
        except UserError as error:
            if self.watch.of(runner).is_revoked and group not in self.stranded:
                await self.moves.write_off(runner, group, f"Its runner was revoked. {error}")
                self.stranded.add(group)
            return str(error), False
        self.stranded.discard(group)
        if self.watch.of(runner).evacuates:
            return None, True
        if not self._machines.is_present(runner):
            return "Its machine is away.", False
        if (placed := cluster.directory.placement(group)) and placed.standing:
            return "A standing group's files are in no checkpoint. `evacuate` moves it.", False
        found = []
        for name in await self.moves.family_of(cluster.parts.db, runner, group):
            with suppress(NotFound):
                found.append(await cluster.execute(GetGroup(name)))
        if begun := [task for each in found for task in each.open_tasks if task.started_at]:
            return f"It finishes task {begun[0].id} first.", begun[0].group == group
        if asked := await cluster.execute(ListDecisions(group)) if found else ():
            return f"Decision {asked[0].number} waits for you.", False
        if jobs := [job for each in found for job in each.jobs]:
            return f"Job {jobs[0].id} is running.", False
        return None, True

    async def _target(self, runner: str, group: str, candidates: list[Candidate]) -> str:
        family = await self.moves.luggage_of(self._cluster.parts.db, runner, group, whole=False)
        return self._choose(family, runner, candidates) if family else HUB

    def _choose(self, family: tuple[Luggage, ...], left: str, candidates: list[Candidate]) -> str:
        cluster, group = self._cluster, family[0].group
        placed, checkout = cluster.directory.placement(group), family[0].head.checkout
        repository = (placed and placed.repository) or (checkout and checkout.name)
        needs = placement.moving_needs(cluster.settings, family, repository or "")
        others = [each for each in candidates if each.machine.name != left]
        if not any(each.machine.state == "ready" and each.machine.capacity for each in others):
            raise UserError("No other machine takes work.")
        machine = placement.choose(needs, others)
        # One that had the group must have said all that it has to say of that time.
        if not machine.present or (machine.name, group) in self.moves.evictions:
            raise Unreachable(f"It waits for `{machine.name}`, which is not connected.")
        return machine.name
