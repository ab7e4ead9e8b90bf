"""Takes files out of a workspace, keeps them, and brings files to an agent."""

import asyncio
from dataclasses import dataclass
from pathlib import Path

from crewline.runner.errors import NotFound, TooLarge, UserError
from crewline.runner.files import replace_file
from crewline.runner.outputs.commands import GetCheckout, GiveFile, KeepOutput, ReadWorkspaceFile
from crewline.runner.pool import roster
from crewline.runner.pool.parts import Parts
from crewline.runner.pool.sites import site_of
from crewline.runner.sandbox import read_file
from crewline.runner.values import Checkout
from crewline.runner.workspaces.folder_instructions import visible_name

_LONGEST_PATH = 4096


@dataclass(frozen=True)
class OutputCommands:
    parts: Parts

    async def read_workspace_file(self, command: ReadWorkspaceFile) -> bytes:
        parts, worksites = self.parts, self.parts.launcher.worksites
        if len(command.path) > _LONGEST_PATH:
            raise TooLarge(f"A path takes up to {_LONGEST_PATH:,} characters.")
        folder = (await site_of(parts, command.agent)).folder.resolve()
        if (real := visible_name(folder, command.path, worksites.private)) is None:
            raise UserError(f"Only a file inside your workspace, {folder}, can be used.")
        try:
            content = await asyncio.to_thread(read_file, folder, real, limit=command.limit + 1)
        except FileNotFoundError:
            raise NotFound(f"There is no file `{real[:200]}` in {folder}.") from None
        except OSError as error:
            raise UserError(f"`{real[:200]}` cannot be read: {error.strerror}.") from None
        if len(content) > command.limit:
            raise TooLarge(f"`{real[:200]}` is larger than {command.limit >> 20} MiB.")
        return content

    async def keep_output(self, command: KeepOutput) -> Path:
        await roster.group_row(self.parts.db, command.group)
        folder = self.parts.launcher.places.outputs / command.group
        return await asyncio.to_thread(write_into, folder, command.name, command.content)

    async def give_file(self, command: GiveFile) -> Path:
        member = await roster.member(self.parts.db, command.agent)
        folder = self.parts.launcher.folders(member.id).inbox
        return await asyncio.to_thread(write_into, folder, command.name, command.content)

    async def get_checkout(self, command: GetCheckout) -> Checkout | None:
        return (await roster.workspace_of(self.parts.db, command.group))[0]


def write_into(folder: Path, name: str, content: bytes) -> Path:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    file = folder / Path(name).name
    replace_file(file, content)
    return file
