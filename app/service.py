"""The running parts of one home: its database, runner, plugins and, if configured, bot."""

import asyncio
import importlib
import logging
from collections.abc import Coroutine, Iterator
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, NoReturn, cast

from crewline.app.config import Config, ConfigError, check_config, parse_config, read_config_text
from crewline.app.config_checks import instruction_files
from crewline.app.config_schema import renew_schema
from crewline.app.config_watch import Watch
from crewline.app.data import schemas
from crewline.app.home import Home
from crewline.app.housekeeping import keep_house
from crewline.app.mcp_token import operator_token
from crewline.app.service_commands import ServiceCommands
from crewline.app.topology import commands, editor
from crewline.app.uptime.watchdog import Watchdog
from crewline.bot.triggers.timetable import Run, Timetable
from crewline.runner.commands import Command, Result, StopAgent, StopGroup
from crewline.runner.dispatch import handlers_of
from crewline.runner.errors import UserError
from crewline.runner.files import Followed
from crewline.runner.ports import Runner
from crewline.runner.storage import Database

if TYPE_CHECKING:
    from crewline.app.cluster.opening import Hub
    from crewline.app.plugins.host import Plugins
    from crewline.bot.service import Bot

log = logging.getLogger(__name__)


class Service:
    db: Database
    runner: Runner
    plugins: "Plugins"
    """These are there once `ready` has been set."""

    def __init__(self, home: Home, config: Config) -> None:
        self.home = home
        self.config = config
        self.token = Followed(home.token_file, home.token)
        self.config_problem: str | None = None
        """Why `config.yaml` as it is saved is not in use, or is only partly so."""
        self.bot: Bot | None = None
        self.hub: Hub | None = None
        self.is_joined = home.runner_credential_file.exists()
        """This machine works for a hub, which has the bot."""
        self._hub_url = config.cluster.url
        self._link_secrets: tuple[str, ...] = ()
        self.ready = asyncio.Event()
        """Clear while the parts are being opened. Requests wait for it."""
        self.watchdog = Watchdog(self)
        self._address = config.server.host, config.server.port
        self._watch = Watch([home.config_file, *self._instruction_files(config)])
        self._changing = asyncio.Lock()
        self._changes: set[asyncio.Task[Any]] = set()
        self._bot_openings: asyncio.Queue[asyncio.Future[None]] = asyncio.Queue()
        self._handlers = handlers_of(ServiceCommands(self))

    async def execute(self, command: Command[Result]) -> Result:
        """A command is the service's own, the runner's, or else about or for a plugin."""
        if own := self._handlers.get(type(command)):
            return cast(Result, await own(command))
        if type(command) not in self.runner.commands:
            return cast(Result, await self.plugins.execute(command))
        answer = await self.runner.execute(command)
        # A file that was refused because agents ran may be good now.
        if self.config_problem and isinstance(command, StopAgent | StopGroup):
            with suppress(UserError):
                await self.reload()
        return answer

    async def reload(self) -> None:
        """Reread the config, and reopen the bot if its settings changed or it is missing.

        A bad file raises `UserError` and changes nothing. So does a bot that cannot open, such as
        one without its key, except that the service then goes on without a bot.
        """
        await self._see_through(self._reload())

    async def edit(self, command: commands.EditCommand | commands.InstructionCommand) -> Any:
        """A caller that goes away must not leave the file changed and the runner not."""
        return await self._see_through(self._edit(command))

    def secrets(self) -> Iterator[str]:
        yield from (self.token(), operator_token(self.home), *self._link_secrets)
        if hasattr(self, "runner"):
            yield from self.runner.secrets()
        if self.hub:
            yield from self.hub.broker.secrets()
        if self.bot:
            yield from self.bot.secrets()

    async def run(self) -> NoReturn:
        """Hold the parts open. They are entered in this task, so a crash in one is raised here."""
        async with Database.open(self.home.database) as db, AsyncExitStack() as scope:
            self.db = db
            await db.migrate(*await asyncio.to_thread(schemas.due, await db.applied()))
            await self._open_runner(db, scope)
            bot_scope = await scope.enter_async_context(AsyncExitStack())
            await self._open_plugins(db, scope)
            with self.runner.offers.changing():
                await self._open_bot(db, bot_scope)
                self._start_plugins()
            self._timetable = Timetable(db, self.runner, self._start_in_repository)
            self._timetable.follow(self.config.schedules)
            await scope.enter_async_context(self._timetable.running())
            scope.push_async_callback(self._abandon_changes)
            scope.callback(asyncio.create_task(self._follow_edits()).cancel)
            keeping = keep_house(db, self.runner, lambda: self.config)
            scope.callback(asyncio.create_task(keeping).cancel)
            while True:
                self.ready.set()
                done = await self._bot_openings.get()
                self.ready.clear()
                try:
                    await self._reopen_bot(db, bot_scope)
                except UserError as error:
                    done.set_exception(error)
                else:
                    done.set_result(None)

    async def _reopen_bot(self, db: Database, scope: AsyncExitStack) -> None:
        with self.runner.offers.changing():
            had_one, self.bot = self.bot is not None, None
            if had_one:
                await self.plugins.stop()  # They hold its parts.
            await scope.aclose()
            try:
                await self._open_bot(db, scope)
            finally:
                self._start_plugins()

    def _start_plugins(self) -> None:
        if not self.is_joined:  # Its tasks are those of the hub's plugins.
            self.plugins.follow(self.config.plugins, self.bot.parts if self.bot else None)

    async def _start_in_repository(self, run: Run) -> str:
        await self.ready.wait()
        if self.bot is None:
            raise ConnectionError("The `github` section is not in use.")
        return await self.bot.start_run(run)

    async def _edit(self, command: commands.EditCommand | commands.InstructionCommand) -> Any:
        async with self._changing:
            if isinstance(command, commands.InstructionCommand):
                from crewline.app.topology import instructions  # It loads the sandbox.

                return await asyncio.to_thread(instructions.answer, command, self.config, self.home)
            config, answer = await editor.edit(command, self._saved(), self.home, self.runner)
            # The command has done its part, whatever becomes of the bot.
            with suppress(UserError):
                await self._adopt(config)
            return answer

    async def _see_through(self, change: Coroutine[Any, Any, object]) -> object:
        self._changes.add(task := asyncio.create_task(change))
        task.add_done_callback(self._changes.discard)
        return await asyncio.shield(task)

    async def _abandon_changes(self) -> None:
        """Before the parts close. The next start reads the file as it stands."""
        for task in self._changes:
            task.cancel()
        await asyncio.gather(*self._changes, return_exceptions=True)

    async def _follow_edits(self) -> NoReturn:
        await asyncio.to_thread(renew_schema, self.home)
        while True:
            await self._watch.changed()
            try:
                await self.reload()
            except UserError:
                pass
            except Exception:
                log.exception("config.yaml could not be applied.")
                self.config_problem = "It met an internal error. The log has the details."

    async def _reload(self) -> None:
        async with self._changing:
            try:
                config = await asyncio.to_thread(self._read)
                await self.runner.configure(config)
            except UserError as error:
                self._report(f"{error}\nThe settings from before stay in use.")
                raise
            await self._adopt(config)

    def _read(self) -> Config:
        self._watch.follow([self.home.config_file])
        text = self._saved()
        # Also those that are missing, since making one mends the config.
        self._watch.add(self._instruction_files(parse_config(text, self.home.config_file)))
        return check_config(text, self.home)

    def _saved(self) -> str:
        file = self.home.config_file
        text = read_config_text(file)
        # More likely a save that is half done than a wish to lose every group.
        if not text.strip() and parse_config(text, file) != self.config:
            raise ConfigError(
                f"{file}: is empty or missing. For the defaults, leave a comment in it."
            )
        return text

    def _instruction_files(self, config: Config) -> list[Path]:
        return [self.home.root / name for _, name in instruction_files(config)]

    async def _adopt(self, config: Config) -> None:
        """Follow the runner, which has `config` already."""
        previous, self.config = self.config, config
        self._timetable.follow(config.schedules)
        lacks_bot = config.github and self.bot is None and not self.is_joined
        if config.github != previous.github or lacks_bot:
            done = asyncio.get_running_loop().create_future()
            self._bot_openings.put_nowait(done)
            try:
                await done
            except UserError as error:
                self._report(f"The `github` section is not in use: {error}")
                raise
        self._start_plugins()
        moved = (config.server.host, config.server.port) != self._address
        if moved:
            self._report("A new `server.host` or `server.port` takes a restart.")
        elif config.cluster.url != self._hub_url and not self.is_joined:
            self._report("A new `cluster.url` takes a restart.")
        elif self.hub and config.cluster.silence_seconds != self.hub.silence:
            self._report("A new `cluster.silence_seconds` takes a restart.")
        else:
            self._report(self._unused_sections(config))

    def _report(self, problem: str | None) -> None:
        if problem is None and self.config_problem:
            log.info("config.yaml is in use again.")
        elif problem != self.config_problem:
            log.warning("%s", problem)
        self.config_problem = problem

    async def _open_runner(self, db: Database, scope: AsyncExitStack) -> None:
        if not self._hub_url and self.home.broker_folder.exists():  # It was a hub.
            from crewline.runner.cluster.broker_process import stop_broker

            await asyncio.to_thread(stop_broker, self.home.broker_folder)
        if self._hub_url or self.is_joined:
            await self._open_in_cluster(db, scope)
            return
        await _preload("crewline.runner.service")
        from crewline.runner.service import open_runner

        opening = open_runner(self.config, db, self.home.places)
        self.runner = await scope.enter_async_context(opening)

    async def _open_in_cluster(self, db: Database, scope: AsyncExitStack) -> None:
        await _preload("crewline.app.cluster.opening")
        from crewline.app.cluster.opening import open_hub, open_joined
        from crewline.runner.cluster.credentials import load_credential

        config, home = self.config, self.home
        if credential := load_credential(home.runner_credential_file):
            self._link_secrets = (credential.secret, credential.as_invitation())
            self.runner = await scope.enter_async_context(open_joined(config, credential, db, home))
            self._report(self._unused_sections(config))
        elif url := self._hub_url:
            self.hub = await scope.enter_async_context(open_hub(config, url, db, home))
            self.runner = self.hub.cluster

    def _unused_sections(self, config: Config) -> str | None:
        if not self.is_joined:
            return None
        used = {"cluster.url": config.cluster.url, "github": config.github, "groups": config.groups}
        names = ", ".join(f"`{name}`" for name, section in used.items() if section)
        return f"This machine has joined a hub, so it makes no use of {names}." if names else None

    async def _open_plugins(self, db: Database, scope: AsyncExitStack) -> None:
        from crewline.app.plugins.host import Plugins

        self.plugins = Plugins(db, self.runner, self.home.root)
        await scope.enter_async_context(self.plugins.closing())

    async def _open_bot(self, db: Database, scope: AsyncExitStack) -> None:
        if self.config.github is None or self.is_joined:
            return
        await _preload("crewline.bot.service")
        from crewline.bot.service import open_bot

        home, settings = self.home, self.config.github
        local_paths = (home.state, home.root, home.runtime)
        opening = open_bot(
            settings, db, self.runner, home.keys, local_paths, home.root, self.plugins.settled
        )
        self.bot = await scope.enter_async_context(opening)
        if self.hub:
            output = self.bot.parts.publisher.filter
            output.folders_elsewhere = self.hub.cluster.directory.folders
        self.bot.config_problem = lambda: self.config_problem
        self.bot.boards.overview.incidents = self.watchdog.incident_notes


async def _preload(module: str) -> ModuleType:
    # In a thread, so that HTTP is answered meanwhile.
    return await asyncio.to_thread(importlib.import_module, module)
