"""The runner's side. An empty file marks each group whose checkpoint the hub has yet to get."""

import asyncio
import logging
from typing import TYPE_CHECKING, NoReturn

from crewline.runner.cluster.checkpoints import clones
from crewline.runner.cluster.checkpoints.messages import (
    MAX_CHECKPOINT_MIB,
    DropCheckpoint,
    KeepCheckpoint,
    OpenCheckpoint,
    SendCheckpoint,
)
from crewline.runner.cluster.waiting import once_present
from crewline.runner.errors import NotFound, Unreachable, UserError
from crewline.runner.locks import Locks

if TYPE_CHECKING:
    from crewline.runner.cluster.uplink import Uplink

log = logging.getLogger(__name__)


def on_runner(uplink: "Uplink") -> None:
    sender = CheckpointSender(uplink)

    async def begin() -> None:
        sending = asyncio.create_task(sender.run())
        uplink.scope.push_async_callback(asyncio.wait, [sending])
        uplink.scope.callback(sending.cancel)

    uplink.link.serve(sender)
    uplink.on_open.append(begin)


class CheckpointSender:
    def __init__(self, uplink: "Uplink") -> None:
        self._link = uplink.link
        self._relay = uplink.relay
        self._parts = parts = uplink.parts
        self._workspaces = parts.launcher.worksites.workspaces
        self._marks = parts.launcher.places.state / "checkpoints-owed"
        self._marks.mkdir(mode=0o700, exist_ok=True)
        self._owed = dict.fromkeys(mark.name for mark in self._marks.iterdir())
        self._woken = asyncio.Event()
        self._turns = Locks()
        parts.snapshots.after_each.append(self._owe)
        self._workspaces.after_discard.append(self._owe)

    async def run(self) -> NoReturn:
        """One at a time, so that it never crowds out the agents."""
        while True:
            self._woken.clear()
            while self._owed:
                await once_present(self._link, self._settle_oldest)
            await self._woken.wait()

    async def send_checkpoint(self, command: SendCheckpoint) -> None:
        async with self._turns[command.group]:
            await self._parts.snapshots.taken(command.group)
            await self._settle(command.group, None)

    async def open_checkpoint(self, command: OpenCheckpoint) -> None:
        with clones.scratch_file(self._parts) as file:
            await self._link.take_file(command.file, file, MAX_CHECKPOINT_MIB << 20)
            async with self._turns[command.checkpoint.group]:
                await clones.remake(self._parts, command.checkpoint, file)

    def _owe(self, group: str) -> None:
        self._owed[group] = None
        self._woken.set()
        (self._marks / group).touch()

    async def _settle_oldest(self) -> None:
        if (group := next(iter(self._owed), None)) is None:
            return
        async with self._turns[group]:
            if group not in self._owed:
                return
            try:
                await self._settle(group, await self._parts.snapshots.newest(group))
            except Unreachable:
                raise
            except NotFound:  # It has moved away, and its checkpoint is another machine's now.
                self._owed.pop(group, None)
                (self._marks / group).unlink(missing_ok=True)
            except Exception as error:
                known = isinstance(error, UserError)
                log.warning(
                    "The hub has no new checkpoint of %s: %s", group, error, exc_info=not known
                )
                self._owed.pop(group, None)

    async def _settle(self, group: str, snapshot: str | None) -> None:
        was_owed = self._owed.pop(group, False) is None
        try:
            await self._send(group, snapshot)
        except BaseException:
            if was_owed:
                self._owed[group] = None
            raise
        if group not in self._owed:
            (self._marks / group).unlink(missing_ok=True)

    async def _send(self, group: str, snapshot: str | None) -> None:
        await self._relay.flush()  # The hub may not have heard of a subtask's group yet.
        with clones.scratch_file(self._parts) as file:
            if checkpoint := await clones.record(self._parts, group, file, snapshot):
                await self._link.call(KeepCheckpoint(checkpoint, await self._link.put_file(file)))
            else:
                await self._link.call(DropCheckpoint(group))
