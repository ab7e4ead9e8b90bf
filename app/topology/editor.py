"""Carries out one command on `config.yaml`: all of it, or none."""

import asyncio
import os
from functools import partial
from typing import Any

from crewline.app.config import Config, ConfigError, check_config, parse_config, read_config_text
from crewline.app.config_edit import edited, write_config
from crewline.app.home import Home
from crewline.app.topology import changes
from crewline.app.topology import commands as c
from crewline.runner.commands import Command, GetAgent, GetGroup
from crewline.runner.errors import UserError
from crewline.runner.group_folder import group_folder
from crewline.runner.ports import Runner
from crewline.runner.settings import RunnerSettings
from crewline.runner.values import Role

_OVERRIDES = ("CREWLINE__GROUPS", "CREWLINE__ROLES")


async def edit(
    command: Command[Any], before: str, home: Home, runner: Runner
) -> tuple[Config, Any]:
    """`before` is the file's text. Returns the settings that the runner now has, and the answer."""
    command, after, config = await asyncio.to_thread(_drafted, command, before, home)
    await runner.configure(config, rehearse=True)
    if read_config_text(home.config_file) != before:
        raise UserError("Someone saved config.yaml just now, so nothing was changed. Try again.")
    write_config(home, after)
    try:
        await runner.configure(config)
    except UserError:
        write_config(home, before)
        raise
    return config, await _answer(command, config, runner)


def roles(config: RunnerSettings) -> dict[str, Role]:
    return {
        name: Role(name, role.short_name or name, role.description, role.icon, role.colour)
        for name, role in config.roles.items()
    }


def _drafted(command: Command[Any], before: str, home: Home) -> tuple[Command[Any], str, Config]:
    if any(name.upper().startswith(_OVERRIDES) for name in os.environ):
        raise UserError("CREWLINE__ variables set groups or roles here, so edit those by hand.")
    saved = parse_config(before, home.config_file)
    command = changes.pinned(command, saved)
    after = edited(before, partial(changes.apply, command, saved))
    try:
        config = check_config(after, home)
    except ConfigError as error:
        # The lines are those of a file that was never written.
        raise UserError("\n".join(error.causes)) from None
    if isinstance(command, c.CreateGroup | c.EditGroup) and command.folder:
        folder = group_folder(home.places, command.folder)
        if not folder.is_dir():
            raise UserError(f"There is no folder {folder}. A relative path starts at {home.root}.")
    return command, after, config


async def _answer(command: Command[Any], config: Config, runner: Runner) -> Any:
    match command:
        case c.CreateGroup(group) | c.EditGroup(group):
            return await runner.execute(GetGroup(group))
        case c.CreateAgent(id=str(agent)) | c.EditAgent(agent):
            return (await runner.execute(GetAgent(agent))).agent
        case c.MoveAgent(agent):
            return await runner.execute(GetGroup(changes.group_of(config, agent)))
        case c.CreateRole(role) | c.EditRole(role):
            return roles(config)[role]
    return None
