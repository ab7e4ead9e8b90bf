"""Files between the hub and an agent elsewhere. Outputs stay on the hub, which publishes them."""

import asyncio
from pathlib import Path
from typing import TYPE_CHECKING

from crewline.runner.cluster.peer import Peer
from crewline.runner.errors import TooLarge, UserError
from crewline.runner.masking import holds_secret
from crewline.runner.outputs.commands import GiveFile, KeepOutput, ReadWorkspaceFile
from crewline.runner.outputs.handlers import write_into
from crewline.runner.workspaces.git import remove_tree

if TYPE_CHECKING:
    from crewline.runner.cluster.hub import Cluster
    from crewline.runner.cluster.uplink import Uplink


def on_hub(cluster: "Cluster") -> None:
    async def keep(_peer: Peer, command: KeepOutput) -> Path:
        folder = cluster.parts.launcher.places.outputs / command.group
        return await asyncio.to_thread(write_into, folder, command.name, command.content)

    cluster.routes.take_over(KeepOutput, keep)
    cluster.routes.take_over(GiveFile, _give)
    cluster.routes.take_over(ReadWorkspaceFile, _read)


def on_runner(uplink: "Uplink") -> None:
    async def read(command: ReadWorkspaceFile) -> bytes:
        """The hub would publish it, and does not know this machine's logins."""
        content = await uplink.local.execute(command)
        if await asyncio.to_thread(holds_secret, content, uplink.secrets()):
            raise UserError("The file holds a credential. Use a copy without it.")
        return content

    uplink.link.serve_commands([ReadWorkspaceFile], read)


async def forget_outputs(cluster: "Cluster", before: float) -> None:
    """Those of the groups elsewhere that are over, and have done nothing since that time."""
    for folder in list(cluster.parts.launcher.places.outputs.glob("*")):
        view = cluster.replica.views.get(folder.name)
        if view and view.is_over and not view.group.open_tasks:
            last = view.group.last_task
            if max(folder.stat().st_mtime, (last and last.ended_at) or 0) < before:
                await remove_tree(folder)


async def _give(peer: Peer, command: GiveFile) -> Path:
    if command.is_credential:
        raise UserError(
            "This agent is on a runner, and credentials never leave the hub."
            " A role that needs one must have a label that only the hub has."
        )
    return await peer.call(command)


async def _read(peer: Peer, command: ReadWorkspaceFile) -> bytes:
    if len(content := await peer.call(command)) > command.limit:
        raise TooLarge(f"The file is larger than {command.limit >> 20} MiB.")
    return content
