"""The running parts of one home: its database, its runner and, once configured, its bot."""

import asyncio
import importlib
from collections.abc import Iterator
from contextlib import AsyncExitStack
from types import ModuleType
from typing import TYPE_CHECKING, NoReturn

from crewline.app.config import Config, load_config
from crewline.app.home import Home
from crewline.runner.commands import Command, Result
from crewline.runner.errors import UserError
from crewline.runner.ports import Runner
from crewline.runner.settings import RunnerSettings
from crewline.runner.storage import Database

if TYPE_CHECKING:
    from crewline.bot.service import Bot


class Service:
    runner: Runner
    """There once `ready` is set. Read it anew for each use: a reload may replace it."""

    def __init__(self, home: Home, config: Config) -> None:
        self.home = home
        self.config = config
        self.bot: Bot | None = None
        self.ready = asyncio.Event()
        """Clear while the parts are being opened. Requests wait for it."""
        self._reloads: asyncio.Queue[tuple[Config, asyncio.Future[None]]] = asyncio.Queue()

    async def reload(self) -> None:
        """Reread the config and reopen the bot; the runner too, if its settings changed.

        A bad file raises `UserError` and changes nothing. So does a bot that cannot open, such as
        one without its key, except that the service then goes on without a bot.
        """
        done = asyncio.get_running_loop().create_future()
        self._reloads.put_nowait((load_config(self.home), done))
        await asyncio.shield(done)

    async def execute(self, command: Command[Result]) -> Result:
        return await self.runner.execute(command)

    def secrets(self) -> Iterator[str]:
        if hasattr(self, "runner"):
            yield from self.runner.secrets()
        if self.bot:
            yield from self.bot.github.secrets()

    async def run(self) -> NoReturn:
        """Hold the parts open. They are entered in this task, so a crash in one is raised here."""
        async with (
            Database.open(self.home.database) as db,
            AsyncExitStack() as runner_scope,
            AsyncExitStack() as bot_scope,
        ):
            await self._open_runner(db, runner_scope)
            await self._open_bot(db, bot_scope)
            while True:
                self.ready.set()
                config, done = await self._reloads.get()
                self.ready.clear()
                self.bot = None
                await bot_scope.aclose()
                previous, self.config = self.config, config
                if _runner_part(config) != _runner_part(previous):
                    await runner_scope.aclose()
                    await self._open_runner(db, runner_scope)
                try:
                    await self._open_bot(db, bot_scope)
                except UserError as error:
                    done.set_exception(error)
                else:
                    done.set_result(None)

    async def _open_runner(self, db: Database, scope: AsyncExitStack) -> None:
        await _preload("crewline.runner.service")
        from crewline.runner.service import open_runner

        opening = open_runner(self.config, db, self.home.places)
        self.runner = await scope.enter_async_context(opening)

    async def _open_bot(self, db: Database, scope: AsyncExitStack) -> None:
        if self.config.github is None:
            return
        await _preload("crewline.bot.service")
        from crewline.bot.service import open_bot

        home = self.home
        local_paths = (home.state, home.root, home.runtime)
        opening = open_bot(self.config.github, db, self.runner, home.keys, local_paths, home.root)
        self.bot = await scope.enter_async_context(opening)


async def _preload(module: str) -> ModuleType:
    # In a thread, so that HTTP is answered meanwhile.
    return await asyncio.to_thread(importlib.import_module, module)


def _runner_part(config: Config) -> list[object]:
    return [getattr(config, name) for name in RunnerSettings.model_fields]
