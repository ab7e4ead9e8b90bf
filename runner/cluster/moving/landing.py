"""A machine's part in taking a group in. Hub and runners do it alike."""

import json
import time
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import astuple, replace

from crewline.runner.assignments import assign
from crewline.runner.cluster.moving.luggage import Letter, Luggage, OpenTask, Seat
from crewline.runner.cluster.moving.messages import Resume, Unpack
from crewline.runner.events import GroupChanged, Landed
from crewline.runner.history import snapshots
from crewline.runner.messages import timeline
from crewline.runner.messages.values import Delivery
from crewline.runner.pool import roster, topology, views
from crewline.runner.pool.records import Wanted
from crewline.runner.service import LocalRunner
from crewline.runner.storage import Reader, Transaction
from crewline.runner.tasks import admission, ledger
from crewline.runner.values import Usage


class Landing:
    def __init__(
        self, local: LocalRunner, announce: Callable[[Transaction, Landed], Awaitable[None]]
    ) -> None:
        self._parts = local.parts
        self._drivers = local.drivers
        self._announce = announce

    async def unpack(self, command: Unpack) -> None:
        top = command.family[0].group
        done = (command.move, f"{command.move} resumed")
        if await _step_of(self._parts.db, top) in done:
            return
        await self._clear_the_way(command.family)
        async with self._parts.db.write() as tx:
            if await _step_of(tx, top) in done:
                return
            for luggage in command.family:
                if not luggage.standing:
                    await self._make(tx, luggage, top)
                await self._remind(tx, luggage)
            await tx.run("UPDATE groups SET move = ? WHERE id = ?", (command.move, top))

    async def resume(self, command: Resume) -> None:
        top, done = command.family[0].group, f"{command.move} resumed"
        async with self._parts.db.write() as tx:
            # First, so that the hub hears nothing of the new tasks while it thinks the move undone.
            await self._announce(tx, Landed(top, command.move))
            if await _step_of(tx, top) == done:
                return
            await tx.run("UPDATE groups SET move = ? WHERE id = ?", (done, top))
            for luggage in command.family:
                await self._set_going(tx, luggage)

    async def _clear_the_way(self, family: Iterable[Luggage]) -> None:
        """A clone from an earlier stay is out of date, and may hold work that the hub refused."""
        parts = self._parts
        workspaces = parts.launcher.worksites.workspaces
        for luggage in family:
            group, checkout = luggage.group, luggage.head.checkout
            if checkout and not luggage.standing and workspaces.path(group).exists():
                await parts.snapshots.taken(group)
                await workspaces.make_room(group, checkout.repository)
                async with parts.db.write() as tx:
                    await snapshots.forget_all(tx, group)

    async def _make(self, tx: Transaction, luggage: Luggage, top: str) -> None:
        group, head = luggage.group, luggage.head
        await tx.run(
            "INSERT INTO groups (id, title, parent, top, disposable, checkout)"
            " VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE"
            " SET title = ?2, disposable = ?5, checkout = ?6, removed = 0, paused = 0",
            (
                *(group, head.title, luggage.parent, top if luggage.parent else None),
                *(head.disposable, ledger.stored(head.checkout)),
            ),
        )
        await tx.run("DELETE FROM endings WHERE group_id = ?", (group,))  # Of an earlier stay.
        for position, seat in enumerate(head.seats):
            await self._seat(tx, group, position, seat)

    async def _seat(self, tx: Transaction, group: str, position: int, seat: Seat) -> None:
        parts, choice = self._parts, seat.choice
        role = assign(parts.settings, group, "", seat.integration, choice).role_view()
        agent = await topology.free_id(tx, parts, seat.integration)
        await tx.run(
            "INSERT INTO agents (id, group_id, position, name, integration, role, choice, made_by,"
            " since) VALUES (?, ?, ?, ?, ?, ?, ?, ?, strftime('%s'))",
            (
                *(agent, group, position, agent if seat.name == seat.id else seat.name),
                *(seat.integration, role and views.ROLE.dump_json(role)),
                *(choice and roster.CHOICE.dump_json(choice), seat.key),
            ),
        )

    async def _remind(self, tx: Transaction, luggage: Luggage) -> None:
        """A standing agent that comes back begins a new session too, as its old one is behind."""
        seen = {agent.id: agent for agent in luggage.agents}
        for old, new in (await _successors(tx, luggage)).items():
            progress = seen[old].progress if old in seen else None
            await tx.run(
                "UPDATE agents SET past = ?, progress = ?, session = NULL,"
                " (input, output, cache_read, cache_write, cost) = (?, ?, ?, ?, ?) WHERE id = ?",
                (
                    json.dumps(luggage.past.entries.get(old, [])),
                    progress and views.PROGRESS.dump_json(progress),
                    *astuple(seen[old].usage if old in seen else Usage()),
                    new,
                ),
            )
        await tx.run(
            "UPDATE groups SET last_number = max(last_number, ?1),"
            " read_number = max(last_number, ?1), landed_at = ?2 WHERE id = ?3",
            (luggage.head.last_number, time.time(), luggage.group),
        )
        await self._parts.journal.append(tx, GroupChanged(luggage.group))

    async def _set_going(self, tx: Transaction, luggage: Luggage) -> None:
        group, head, successors = luggage.group, luggage.head, await _successors(tx, luggage)
        for seat in head.seats:
            if seat.id in successors and not seat.is_stopped:
                wanted = Wanted.RUNNING if seat.keeps_running else Wanted.ON_DEMAND
                await roster.want(tx, successors[seat.id], wanted)
        for each in luggage.tasks:
            await self._admit(tx, each, successors.get(each.task.agent))
        for letter in luggage.letters:
            await self._post(tx, luggage, letter, successors)
        await tx.run("UPDATE groups SET paused = ? WHERE id = ?", (head.paused, group))
        if head.ended_at is not None:
            await tx.run("REPLACE INTO endings VALUES (?, ?, 0)", (group, head.ended_at))
        await self._parts.journal.append(tx, GroupChanged(group))
        self._drivers.wake_on_commit(tx, list(successors.values()))

    async def _admit(self, tx: Transaction, open_task: OpenTask, agent: str | None) -> None:
        was, request, merges = open_task.task, open_task.request, open_task.merges
        # This machine may have had the task before, and ended it when that no longer counted.
        keys = [(request.group, key) for key in (request.key, *(m.key for m in merges)) if key]
        await tx.run_many("UPDATE tasks SET key = NULL WHERE group_id = ? AND key = ?", keys)
        await tx.run_many("DELETE FROM task_merges WHERE key = ?", [key[1:] for key in keys])
        again = replace(request, agent=agent, coalesce=None)
        task = await admission.admit(tx, self._parts, self._drivers, again)
        await tx.run(
            "UPDATE tasks SET (model, effort, provisional, coalesce_key, merged, size)"
            " = (?, ?, ?, ?, ?, size + ?) WHERE id = ?",
            (
                *(was.model, was.effort, open_task.provisional, request.coalesce, len(merges)),
                *(sum(len(f"\n\n{each.text}".encode()) for each in merges), task.id),
            ),
        )
        rows = [(task.id, *astuple(each)) for each in merges]
        await tx.run_many("INSERT INTO task_merges VALUES (?, ?, ?, ?)", rows)
        await self._announce(tx, Landed(request.group, "", (was.id, task.id)))

    async def _post(
        self, tx: Transaction, luggage: Luggage, letter: Letter, successors: dict[str, str]
    ) -> None:
        draft = letter.draft
        draft = replace(draft, sender=successors.get(draft.sender, draft.sender), reply_to=None)
        await tx.run(
            "UPDATE messages SET key = NULL WHERE (group_id, sender, key) = (?, ?, ?)",
            (draft.group, draft.sender, draft.key),
        )
        # The lead gets what was for a standing agent that the settings have lost meanwhile.
        lead, *_ = await roster.addresses(tx, draft.group)
        to = list(dict.fromkeys(successors.get(agent, lead["id"]) for agent in letter.to))
        state = Delivery.HELD if luggage.head.paused and draft.hops else Delivery.QUEUED
        await timeline.post(tx, draft, to, state, self._parts.settings.limits.kept_messages)


async def _step_of(tx: Reader, group: str) -> str | None:
    row = await tx.one("SELECT move FROM groups WHERE id = ?", (group,))
    return row["move"] if row else None


async def _successors(tx: Transaction, luggage: Luggage) -> dict[str, str]:
    """By the id of each member, the one that it has here."""
    here = [row["id"] for row in await roster.addresses(tx, luggage.group)]
    before = [seat.id for seat in luggage.head.seats]
    if luggage.standing:
        return {agent: agent for agent in before if agent in here}
    return dict(zip(before, here, strict=True))
