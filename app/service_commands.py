"""The commands that the service answers itself, and neither the runner nor a plugin.

What is slow to load, such as the bot, is imported by the method that needs it.
"""

from typing import TYPE_CHECKING, Any

from crewline.app.cluster.commands import NO_HUB, Invitation, InviteRunner, RevokeRunner
from crewline.app.runs.commands import RunRequest
from crewline.app.runtime.commands import TrafficCommand
from crewline.app.threads.commands import ListThreads, ThreadLink
from crewline.app.topology import declarations, editor
from crewline.app.topology.commands import (
    ConfigState,
    Declared,
    EditCommand,
    GetConfigState,
    GetDeclared,
    InstructionCommand,
    ListRoles,
)
from crewline.app.uptime.commands import GetHealth, Health
from crewline.bot.why.commands import Story, Why
from crewline.runner.errors import UserError
from crewline.runner.values import Role, Task

if TYPE_CHECKING:
    from crewline.app.cluster.opening import Hub
    from crewline.app.service import Service


class ServiceCommands:
    def __init__(self, service: "Service") -> None:
        self._service = service

    async def get_health(self, command: GetHealth) -> Health:
        return self._service.watchdog.health()

    async def run_request(self, command: RunRequest) -> Task:
        from crewline.app.runs.handler import run_request

        return await run_request(command, self._service.runner, self._service.bot)

    async def list_threads(self, command: ListThreads) -> tuple[ThreadLink, ...]:
        if (bot := self._service.bot) is None:
            return ()
        from crewline.app.threads.handler import list_threads

        return list_threads(command, bot.parts)

    async def why(self, command: Why) -> Story:
        if (bot := self._service.bot) is None:
            raise UserError("Nothing comes from GitHub, as no `github` section is in use.")
        from crewline.bot.why.story import explain

        return await explain(command, bot.parts, set(self._service.secrets()))

    async def show_traffic(self, command: TrafficCommand) -> tuple[Any, ...]:
        if (bot := self._service.bot) is None:
            return ()
        from crewline.app.runtime.handler import answer

        return await answer(command, bot.parts)

    async def invite_runner(self, command: InviteRunner) -> Invitation:
        return await self._hub().invite(command.runner)

    async def revoke_runner(self, command: RevokeRunner) -> None:
        await self._hub().revoke(command.runner)

    async def get_config_state(self, command: GetConfigState) -> ConfigState:
        return ConfigState(str(self._service.home.config_file), self._service.config_problem)

    async def list_roles(self, command: ListRoles) -> tuple[Role, ...]:
        return tuple(editor.roles(self._service.config).values())

    async def get_declared(self, command: GetDeclared) -> Declared:
        return declarations.declared(self._service.config)

    async def edit(self, command: EditCommand | InstructionCommand) -> Any:
        return await self._service.edit(command)

    def _hub(self) -> "Hub":
        if self._service.hub is None:
            raise UserError("Run that on the hub." if self._service.is_joined else NO_HUB)
        return self._service.hub
