"""Sends a command to a runner, once the hub has recorded what that entitles the runner to."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, cast

from crewline.runner import pulse
from crewline.runner.cluster import remote_tasks
from crewline.runner.cluster.commons import warrants
from crewline.runner.cluster.peer import Peer
from crewline.runner.commands import Command, SubmitTask
from crewline.runner.decisions.commands import AskConsent
from crewline.runner.errors import UserError
from crewline.runner.storage import Reader, Transaction
from crewline.runner.subtasks.commands import CreateSubtask
from crewline.runner.values import Task

if TYPE_CHECKING:
    from crewline.runner.cluster.hub import Cluster


async def send(cluster: "Cluster", peer: Peer, command: Command[Any], key: str | None) -> Any:
    db, group = cluster.parts.db, await _group_of(cluster.parts.db, command)
    if group and (checkout := getattr(command, "checkout", None)):
        if checkout.is_local:
            raise UserError(f"`{group}` is on `{peer.name}`, and that folder is on the hub.")
        if await cluster.directory.grant(group, checkout):
            peer.reconsider()
    records: list[Callable[[Transaction], Awaitable[None]]] = []
    if isinstance(command, SubmitTask):
        records.append(lambda tx: warrants.note_task(tx, cluster.directory, command))
    if group and (given := command.task_key if isinstance(command, AskConsent) else key):
        records.append(lambda tx: remote_tasks.claim(tx, given, group))
    if group and (owner := await _owner_of(db, command)):
        data = getattr(command, "data", "")
        records.append(lambda tx: remote_tasks.entrust(tx, group, owner, data))
    await asyncio.gather(*map(db.write_together, records))  # They share one commit.
    if handler := cluster.routes.taken_over.get(type(command)):
        with pulse.slow_work():
            await peer.brief()
            return await handler(peer, command)
    answer = await peer.call(command)
    if key and isinstance(answer, Task) and answer.key != key:  # It joined another.
        await db.write_together(lambda tx: remote_tasks.note_key(tx, key, answer))
    return answer


async def _owner_of(db: Reader, command: Command[Any]) -> str | None:
    """Of the task that it makes."""
    if isinstance(command, CreateSubtask) and command.parent:
        parent = await remote_tasks.get(db, command.parent)
        return parent.owner if parent else None
    return command.owner if isinstance(command, SubmitTask) else None


async def _group_of(db: Reader, command: Command[Any]) -> str | None:
    if group := getattr(command, "group", None):
        return cast(str, group)
    id = getattr(command, "task", None) or getattr(command, "parent", None)
    task = await remote_tasks.get(db, id) if isinstance(id, int) else None
    return task.group if task else None
