"""One group's way to another machine. Each step is stored before the next, and may be repeated.

The first step is one transaction on the hub: from then on the old machine's word on the group is
refused, and the hub alone holds its work. The last is the one that takes in `Landed`.
"""

import logging
import secrets
import time
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from pydantic import TypeAdapter

from crewline.runner.cluster import remote_tasks
from crewline.runner.cluster.checkpoints.commands import RestoreCheckpoint
from crewline.runner.cluster.commons import budgets, warrants
from crewline.runner.cluster.directory import Misplaced, Placement
from crewline.runner.cluster.moving import depot, packing
from crewline.runner.cluster.moving.door import Door
from crewline.runner.cluster.moving.leaving import MOVED
from crewline.runner.cluster.moving.luggage import Luggage, Merge
from crewline.runner.cluster.moving.machines import Machines
from crewline.runner.cluster.moving.messages import Evict, Resume, Unpack
from crewline.runner.cluster.reports import View
from crewline.runner.cluster.vetting import Vetting
from crewline.runner.errors import UserError
from crewline.runner.events import DecisionSettled, GroupChanged, GroupMoved, Landed, TaskEnded
from crewline.runner.pool import families, views
from crewline.runner.pruning import prune
from crewline.runner.storage import Reader, Transaction
from crewline.runner.tasks.commands import GetTask
from crewline.runner.values import HUB, Cause, Task, TaskState

if TYPE_CHECKING:
    from crewline.runner.cluster.hub import Cluster

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Move:
    id: str
    origin: str
    target: str
    family: tuple[Luggage, ...]
    is_whole: bool
    """It was at rest, and its checkpoints were taken just now."""
    withdrawn: int = 0
    """Decisions."""
    has_files: bool = False
    files_at: float | None = None

    @property
    def group(self) -> str:
        return self.family[0].group


_MOVE, _TASK = TypeAdapter(Move), TypeAdapter(Task)


class Moves:
    def __init__(self, cluster: "Cluster", machines: Machines) -> None:
        self._cluster = cluster
        self._machines = machines
        self._db = cluster.parts.db
        self._directory = cluster.directory
        self.under_way: dict[str, Move] = {}
        self.evictions: set[tuple[str, str]] = set()
        self.written_off: set[int] = set()
        """Tasks that the hub has ended in the place of their machine."""
        self.last_tasks: dict[str, Task] = {}
        """Of each group that has moved, the last that ended before that."""
        self.door = Door()

    async def load(self) -> None:
        for [stored] in await self._db.all("SELECT move FROM moves"):
            self._begin(_MOVE.validate_json(stored))
        self.evictions = {(r, g) for r, g in await self._db.all("SELECT * FROM evictions")}
        rows = await self._db.all("SELECT id FROM moved_tasks WHERE successor = id")
        self.written_off = {id for [id] in rows}
        rows = await self._db.all("SELECT group_id, task FROM last_tasks")
        self.last_tasks = {group: _TASK.validate_json(task) for group, task in rows}

    def awaits_files(self, group: str) -> bool:
        """Meanwhile its new machine has only an old workspace to send, if any."""
        names = (group, self._directory.top_of(group))
        waiting = (move for move in self.under_way.values() if not move.has_files)
        return any(luggage.group in names for move in waiting for luggage in move.family)

    async def family_of(self, db: Reader, origin: str, group: str) -> list[str]:
        if origin == HUB:
            return [row["id"] for row in await families.groups(db, group) if not row["removed"]]
        return [group, *self._directory.below(group)]

    async def luggage_of(
        self, db: Reader, origin: str, group: str, *, whole: bool = True
    ) -> tuple[Luggage, ...]:
        """Parents first. Empty if the hub has never heard of it from its machine."""
        cluster, family = self._cluster, dict[str, Luggage]()
        for name in await self.family_of(db, origin, group):
            if origin == HUB:
                luggage = await packing.pack(db, cluster.parts, name, whole=whole)
            else:
                vetting = Vetting(self._directory.members[origin], self._directory, db, {})
                luggage, view = (
                    await depot.fetch(db, vetting, name, whole=whole),
                    cluster.replica.views.get(name),
                )
                luggage = luggage and replace(luggage, agents=view.group.agents if view else ())
            if luggage and (name == group or luggage.parent in family):
                family[name] = luggage
        return tuple(family.values())

    async def switch(self, origin: str, group: str, target: str, *, is_whole: bool) -> None:
        async with self._db.write() as tx:
            names = await self.family_of(tx, origin, group)
            family = await self.luggage_of(tx, origin, group)
            move = Move(secrets.token_hex(8), origin, target, family, is_whole)
            if origin == HUB:
                move = await self._leave_hub(tx, move)
            else:
                move = await self._leave_runner(tx, move, names)
            for luggage in family:
                for each in luggage.tasks:
                    await _note_task(tx, each.task)
            await self._place(tx, origin, group, move)
        log.info("The group %s moves from %s to %s.", group, origin, target)

    async def redirect(self, move: Move, target: str) -> None:
        """Its new machine has gone too, before the group landed there."""
        again = replace(move, id=secrets.token_hex(8), target=target, has_files=False)
        async with self._db.write() as tx:
            if self.under_way.get(move.group) == move:
                await self._place(tx, move.target, move.group, again)

    async def land(self, move: Move, *, without_files: bool = False) -> None:
        cluster, target = self._cluster, move.target
        peer = cluster.peers.get(target)
        if not move.has_files:
            await self._entrust(move)
            if peer:
                peer.reconsider()
            elif move.family[0].standing:
                await cluster.configure(cluster.settings)
            await self._machines.call(target, Unpack(move.id, move.family))
            times = [] if without_files else [await self._restore(each) for each in move.family]
            if peer:
                await budgets.carry_thread_spending(cluster, move.group, peer)
                peer.reconsider()
            move = replace(move, has_files=True, files_at=times[0] if times else None)
            async with self._db.write() as tx:
                await self._store(tx, move)
        await self._machines.call(target, Resume(move.id, move.family))

    async def evict(self, runner: str, group: str) -> None:
        await self._machines.call(runner, Evict(group))
        async with self._db.write() as tx:
            await tx.run("DELETE FROM evictions WHERE (runner, group_id) = (?, ?)", (runner, group))
        self.evictions.discard((runner, group))

    async def take_landing(self, tx: Transaction, runner: str, event: Landed) -> None:
        if event.task:
            await self._succeed(tx, runner, event.group, *event.task)
        elif (move := self.under_way.get(event.group)) and move.id == event.move:
            if not await tx.one("DELETE FROM moves WHERE group_id = ? RETURNING 1", (move.group,)):
                return  # It came twice in one report.
            tx.on_commit(lambda: self._end(move))
            for luggage in move.family if move.target == HUB else ():
                await self._cluster.replica.drop(tx, luggage.group)
            await self._cluster.parts.journal.append(tx, _news_of(move))

    async def write_off(self, origin: str, group: str, why: str) -> None:
        """No machine can take the group, and its own will not be back, so its tasks fail."""
        replica = self._cluster.replica
        async with self._db.write() as tx:
            for name in await self.family_of(tx, origin, group):
                ended = await self._fail_tasks(tx, name, why)
                if (view := replica.views.get(name)) and (ended or view.decisions):
                    await self._withdraw(tx, view, why)
                    last = ended[-1] if ended else view.group.last_task
                    rest = replace(view.group, open_tasks=(), subtasks=(), jobs=(), last_task=last)
                    await replica.put(tx, origin, replace(view, group=rest, decisions=()))

    async def write_off_forgotten(self, runner: str, task: Task) -> None:
        replica = self._cluster.replica
        async with self._db.write() as tx:
            if task not in await remote_tasks.open_in(tx, task.group):
                return
            ended = await self._fail(tx, task, "", Cause.FORGOTTEN)
            if (view := replica.views.get(task.group)) and view.group.runner == runner:
                rest = tuple(each for each in view.group.open_tasks if each.id != task.id)
                group = replace(view.group, open_tasks=rest, last_task=ended)
                await replica.put(tx, runner, replace(view, group=group))

    async def task_now(self, command: GetTask) -> Task | None:
        """What a task that has moved is by now. None for any other."""
        row = await self._db.one("SELECT * FROM moved_tasks WHERE id = ?", (command.task,))
        if row is None:
            return None
        if row["successor"] in (None, command.task):
            return _TASK.validate_json(row["task"])
        return await self._cluster.execute(GetTask(row["successor"]))

    def require_text(self, task: int) -> None:
        """Its old machine has a task's text, and must not start it again."""
        if any(each.id == task for each in self.last_tasks.values()):
            raise UserError("The text of that task stayed behind in a move. Write it again.")

    async def require_awaited(self, runner: str, id: int, *, is_decision: bool) -> None:
        """Nothing waits for an absent runner over what a group has left behind there."""
        cluster = self._cluster
        if self._machines.is_present(runner) or all(runner != each for each, _ in self.evictions):
            return
        if is_decision:
            is_there = any(each.number == id for each in cluster.replica.decisions(None))
        else:
            task, views = await remote_tasks.get(self._db, id), cluster.replica.live(runner)
            is_there = bool(task and self._directory.runner_of(task.group) == runner)
            is_there |= any(job.id == id for view in views for job in view.group.jobs)
        if not is_there:
            raise UserError("That is over, or has moved with its group.")

    async def forget(self, before: float) -> None:
        old = "SELECT id FROM moved_tasks WHERE at < ? AND successor != id"
        await prune(self._db, old, (before,), ["DELETE FROM moved_tasks WHERE id IN {keys}"])
        async with self._db.write() as tx:
            for [group] in await tx.all(
                "DELETE FROM last_tasks WHERE ended_at < ? RETURNING group_id", (before,)
            ):
                tx.on_commit(partial(self.last_tasks.pop, group, None))

    async def _carry_last(self, tx: Transaction, group: str, task: Task | None) -> None:
        if task and task.ended_at:
            values = (group, task.ended_at, _TASK.dump_json(task))
            await tx.run("REPLACE INTO last_tasks VALUES (?, ?, ?)", values)
            tx.on_commit(lambda: self.last_tasks.update({group: task}))

    async def _leave_hub(self, tx: Transaction, move: Move) -> Move:
        for luggage in move.family:
            name, checkout = luggage.group, luggage.head.checkout
            placement = Placement(move.target, checkout.name if checkout else None, luggage.parent)
            await self._directory.place(tx, name, placement)
            group = await views.group(tx, name)
            await self._cluster.replica.put(tx, move.target, View(group))
            await self._carry_last(tx, name, group.last_task)
        [[asked]] = await tx.all(
            "SELECT count(*) FROM decisions WHERE state = 'open' AND ? IN (group_id, top)",
            (move.group,),
        )
        await self._machines.leaving.close(tx, move.group)
        return replace(move, withdrawn=asked)

    async def _leave_runner(self, tx: Transaction, move: Move, names: list[str]) -> Move:
        cluster, withdrawn = self._cluster, 0
        carried = {luggage.group: luggage for luggage in move.family}
        for name in reversed(names):
            for each in carried[name].tasks if name in carried else ():
                await tx.run("DELETE FROM remote_tasks WHERE id = ?", (each.task.id,))
            failed = await self._fail_tasks(tx, name, "It could not be moved with its group.")
            await tx.run("DELETE FROM luggage WHERE group_id = ?", (name,))
            if view := cluster.replica.views.get(name):
                withdrawn += await self._withdraw(tx, view, MOVED)
            if name not in carried:
                await cluster.replica.drop(tx, name)
                await self._directory.release(tx, name)
                tx.on_commit(partial(cluster.shelf.drop, name))
            elif view:
                await cluster.replica.put(tx, move.target, replace(view, decisions=()))
                await self._carry_last(tx, name, failed[-1] if failed else view.group.last_task)
        return replace(move, withdrawn=withdrawn)

    async def _place(self, tx: Transaction, left: str, group: str, move: Move) -> None:
        for luggage in move.family:
            if move.target == HUB:
                await self._directory.release(tx, luggage.group)
            elif placement := self._directory.placement(luggage.group):
                await self._directory.place(
                    tx, luggage.group, replace(placement, runner=move.target)
                )
        await tx.run("REPLACE INTO evictions VALUES (?, ?)", (left, group))
        tx.on_commit(lambda: self.evictions.add((left, group)))
        if peer := self._cluster.peers.get(left):
            tx.on_commit(peer.reconsider)
        if move.family:
            await self._store(tx, move)
        await self._cluster.parts.journal.append(tx, GroupChanged(group))

    async def _store(self, tx: Transaction, move: Move) -> None:
        await tx.run("REPLACE INTO moves VALUES (?, ?)", (move.group, _MOVE.dump_json(move)))
        tx.on_commit(lambda: self._begin(move))

    async def _entrust(self, move: Move) -> None:
        """What the hub notes when it hands a task to a runner."""
        if move.target == HUB:
            return
        directory = self._directory
        for luggage in move.family:
            group, requests = luggage.group, [each.request for each in luggage.tasks]
            for checkout in (luggage.head.checkout, *(each.checkout for each in requests)):
                if checkout and move.origin == HUB:
                    await directory.grant(group, checkout)
                    await warrants.note_checkout(self._db, directory, group, checkout)
            async with self._db.write() as tx:
                for each in luggage.tasks:
                    request = each.request
                    if move.origin == HUB:
                        await warrants.note_task(tx, directory, request)
                    for part in (Merge(request.key, request.text, request.data), *each.merges):
                        if part.key:
                            await remote_tasks.claim(tx, part.key, group)
                        if request.owner:
                            await remote_tasks.entrust(tx, group, request.owner, part.data)

    async def _restore(self, luggage: Luggage) -> float | None:
        checkpoint = await self._cluster.execute(RestoreCheckpoint(luggage.group))
        return checkpoint.at if checkpoint else None

    async def _succeed(self, tx: Transaction, runner: str, group: str, old: int, new: int) -> None:
        row = await tx.one(
            "SELECT task FROM moved_tasks WHERE id = ? AND successor IS NULL", (old,)
        )
        is_its_own = runner == HUB or self._directory.members[runner].has_id(new)
        if not (row and is_its_own and _TASK.validate_json(row["task"]).group == group):
            raise Misplaced(f"The runner `{runner}` spoke of a task that it was not given.")
        await tx.run("UPDATE moved_tasks SET successor = ? WHERE id = ?", (new, old))
        if runner == HUB:
            await tx.run("DELETE FROM remote_keys WHERE task = ?", (old,))
        else:
            await tx.run("UPDATE remote_keys SET task = ? WHERE task = ?", (new, old))

    async def _fail_tasks(self, tx: Transaction, group: str, why: str) -> list[Task]:
        """Those that the hub still has as open."""
        tasks = await remote_tasks.open_in(tx, group)
        return [await self._fail(tx, task, why, Cause.MACHINE) for task in tasks]

    async def _fail(self, tx: Transaction, task: Task, why: str, cause: Cause) -> Task:
        task = replace(task, state=TaskState.FAILED, cause=cause, waiting=False)
        task = replace(task, result=why, ended_at=time.time())
        await remote_tasks.put(tx, task)
        await depot.drop_task(tx, task.group, task.id)
        await _note_task(tx, task, task.id)
        await self._cluster.parts.journal.append(tx, TaskEnded(task.group, task))
        tx.on_commit(lambda: self.written_off.add(task.id))
        return task

    async def _withdraw(self, tx: Transaction, view: View, why: str) -> int:
        for decision in view.decisions:
            settled = replace(decision, state="withdrawn", reply=why)
            await self._cluster.parts.journal.append(tx, DecisionSettled(decision.group, settled))
        return len(view.decisions)

    def _begin(self, move: Move) -> None:
        if move.group not in self.under_way:
            self.door.close(luggage.group for luggage in move.family)
        self.under_way[move.group] = move

    def _end(self, move: Move) -> None:
        if self.under_way.pop(move.group, None):
            self.door.open(luggage.group for luggage in move.family)


async def _note_task(tx: Transaction, task: Task, successor: int | None = None) -> None:
    await tx.run(
        "REPLACE INTO moved_tasks VALUES (?, ?, ?, ?)",
        (task.id, successor, _TASK.dump_json(task), time.time()),
    )


def _news_of(move: Move) -> GroupMoved:
    head = move.family[0].head
    tasks = [each.task for luggage in move.family for each in luggage.tasks]
    return GroupMoved(
        *(move.group, move.origin, move.target),
        is_whole=move.is_whole,
        has_clone=head.checkout is not None,
        files_at=move.files_at,
        tasks=len(tasks),
        restarted=sum(task.started_at is not None for task in tasks),
        withdrawn=move.withdrawn,
        is_over=head.ended_at is not None and not tasks,
    )
