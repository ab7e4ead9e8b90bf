"""Keeps the plugins in line with the config. Each starts by itself, after the service is ready."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from crewline.app.plugins import loading
from crewline.app.plugins.commands import ListPlugins, PluginState, RestartPlugin
from crewline.app.plugins.slot import Running, Slot
from crewline.bot.plugins.settings import OWN_COMMANDS, PluginsSettings
from crewline.runner.commands import Command
from crewline.runner.errors import UserError
from crewline.runner.names import unknown
from crewline.runner.ports import Runner
from crewline.runner.storage import Database

if TYPE_CHECKING:
    from crewline.bot.commands.order import Parts


class Plugins:
    def __init__(self, db: Database, runner: Runner, home: Path) -> None:
        self._new_slot = partial(Slot, db=db, runner=runner, home=home, all_settled=self.settled)
        self._slots: dict[str, Slot] = {}
        self._following = asyncio.Event()
        self._installed: set[str] | None = None

    def follow(self, settings: PluginsSettings, github: "Parts | None") -> None:
        """Restart those whose section, or whose bot, is not the one that they have."""
        sections, were_stopped = settings.sections(), not self._following.is_set()
        for name in sections.keys() - self._slots.keys():
            self._slots[name] = self._new_slot(name)
        for name, slot in self._slots.items():
            section = sections.get(name)
            if were_stopped or section != slot.section or github is not slot.github:
                slot.become(section, github)
        self._installed = None
        self._following.set()

    async def stop(self) -> None:
        """Until the next `follow`. Whatever needs a plugin waits for that."""
        self._following.clear()
        await asyncio.gather(*(slot.stop() for slot in self._slots.values()))

    @asynccontextmanager
    async def closing(self) -> AsyncIterator[None]:
        try:
            yield
        finally:
            await self.stop()
            for slot in self._slots.values():
                slot.forget()

    async def settled(self) -> None:
        """Returns once none is starting, so that all verbs and panels are known."""
        while gate := next((each for each in self._gates() if not each.is_set()), None):
            await gate.wait()

    async def running(self, name: str) -> Running:
        """Waits for one that is starting. Raises `NotFound` or `NotRunning`."""
        slot = await self._settled_slot(name)
        if slot.running is None:
            raise slot.refusal()
        return slot.running

    async def execute(self, command: Command[Any]) -> Any:
        match command:
            case ListPlugins():
                return await self._states()
            case RestartPlugin(name):
                slot = await self._settled_slot(name)
                slot.faults.clear_all()
                slot.become(slot.section, slot.github)
                return (await self._settled_slot(name)).state
        if (plugin := OWN_COMMANDS.get(type(command))) is None:
            raise UserError(f"Nothing here takes `{type(command).__name__}`.")
        running = await self.running(plugin)
        handler = running.registered.commands[type(command)]
        part, call = f"command {type(command).__name__}", partial(handler.function, command)
        return await running.guard.call(part, call, handler.limit, (UserError,))

    async def _settled_slot(self, name: str) -> Slot:
        await self._following.wait()
        if (slot := self._slots.get(name)) is None or slot.section is None:
            raise unknown("enabled plugin", name, self._configured())
        while not slot.settled.is_set():
            await slot.settled.wait()
        return slot

    async def _states(self) -> tuple[PluginState, ...]:
        if (installed := self._installed) is None:
            installed = self._installed = await asyncio.to_thread(loading.installed)
        states = {
            name: PluginState(name, "off", f"To turn it on, add `{name}:` under `plugins:`.")
            for name in installed
        }
        states |= {name: self._slots[name].state for name in self._configured()}
        return tuple(states[name] for name in sorted(states))

    def _configured(self) -> list[str]:
        return [name for name, slot in self._slots.items() if slot.section is not None]

    def _gates(self) -> list[asyncio.Event]:
        return [self._following, *(slot.settled for slot in self._slots.values())]
