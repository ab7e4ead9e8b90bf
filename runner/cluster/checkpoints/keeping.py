"""The hub's side: it takes checkpoints in, and hands one to a group's new machine."""

import asyncio
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from crewline.runner.cluster.checkpoints import clones
from crewline.runner.cluster.checkpoints.commands import RestoreCheckpoint, TakeCheckpoint
from crewline.runner.cluster.checkpoints.messages import (
    MAX_CHECKPOINT_MIB,
    Checkpoint,
    DropCheckpoint,
    KeepCheckpoint,
    OpenCheckpoint,
    SendCheckpoint,
)
from crewline.runner.cluster.checkpoints.shelf import Shelf
from crewline.runner.cluster.commons import warrants
from crewline.runner.cluster.directory import Misplaced
from crewline.runner.cluster.link import Link
from crewline.runner.errors import TooLarge, UserError
from crewline.runner.values import HUB

if TYPE_CHECKING:
    from crewline.runner.cluster.hub import Cluster

_MAX_LABEL_CHARACTERS = 20_000


def on_hub(cluster: "Cluster") -> None:
    worksites = cluster.parts.launcher.worksites
    shelf = cluster.shelf

    def freed_here(group: str) -> None:
        """The clone may be one that the group left behind, while it is away or on its way back."""
        if not (cluster.directory.runner_of(group) or cluster.mover.moves.awaits_files(group)):
            shelf.drop(group)

    worksites.workspaces.after_discard.append(freed_here)
    cluster.routes.answer(_Commands(cluster, shelf))
    cluster.on_peer.append(lambda peer: peer.link.serve(_Intake(cluster, shelf, peer.link)))


@dataclass(frozen=True)
class _Commands:
    cluster: "Cluster"
    shelf: Shelf

    async def take_checkpoint(self, command: TakeCheckpoint) -> Checkpoint | None:
        parts, group = self.cluster.parts, command.group
        if peer := self.cluster.peer_of(group):
            await peer.call(SendCheckpoint(group))
            return self.shelf.last(group)
        with clones.scratch_file(parts) as file:
            if checkpoint := await clones.record(parts, group, file, None):
                await asyncio.to_thread(_flush, file)
                self.shelf.keep(HUB, checkpoint, file)
            else:
                self.shelf.drop(group)
        return self.shelf.last(group)

    async def restore_checkpoint(self, command: RestoreCheckpoint) -> Checkpoint | None:
        cluster, group = self.cluster, command.group
        if (checkpoint := self.shelf.last(group)) is None:
            return None
        with clones.scratch_file(cluster.parts) as file:
            self.shelf.lend(group, file)
            if (peer := cluster.peer_of(group)) is None:
                await clones.remake(cluster.parts, checkpoint, file)
                return checkpoint
            if checkpoint.checkout.is_local:
                raise UserError(f"The repository of `{group}` is a folder on the hub.")
            await warrants.note_checkout(
                cluster.parts.db, cluster.directory, group, checkpoint.checkout
            )
            if await cluster.directory.grant(group, checkpoint.checkout):
                peer.reconsider()
            await peer.call(OpenCheckpoint(checkpoint, await peer.link.put_file(file)))
        return checkpoint


@dataclass(frozen=True)
class _Intake:
    cluster: "Cluster"
    shelf: Shelf
    link: Link

    async def keep_checkpoint(self, command: KeepCheckpoint) -> None:
        with clones.scratch_file(self.cluster.parts) as file:
            try:
                await self._vouched(command.checkpoint)
                await self.link.take_file(command.file, file, MAX_CHECKPOINT_MIB << 20)
            except UserError:
                await self.link.discard_file(command.file)
                raise
            await asyncio.to_thread(_flush, file)
            # Again, as the group may have moved meanwhile.
            self.shelf.keep(self.link.name, await self._vouched(command.checkpoint), file)

    async def drop_checkpoint(self, command: DropCheckpoint) -> None:
        await self.cluster.directory.require(self.link.name, command.group)
        if not self.cluster.mover.moves.awaits_files(command.group):
            self.shelf.drop(command.group)

    async def _vouched(self, checkpoint: Checkpoint) -> Checkpoint:
        """The next machine acts on its checkout, so the name and the trust are the hub's."""
        directory, group, checkout = self.cluster.directory, checkpoint.group, checkpoint.checkout
        await directory.require(self.link.name, group)
        if self.cluster.mover.moves.awaits_files(group):
            raise UserError(f"`{group}` is being restored from the checkpoint that the hub has.")
        if len(repr(checkpoint)) > _MAX_LABEL_CHARACTERS:
            raise TooLarge("The checkpoint's description is too long.")
        if (grant := directory.grants_of(group).get(checkout.repository)) is None:
            raise Misplaced(f"`{group}` has not been given that repository.")
        trusted = checkout.trusted and not grant.untrusted
        return replace(checkpoint, checkout=replace(checkout, name=grant.name, trusted=trusted))


def _flush(file: Path) -> None:
    with file.open("rb") as opened:
        os.fsync(opened.fileno())
