"""One plugin's life: import, set-up, running and shutdown, as often as its settings change."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from crewline.app.config import plugin_settings
from crewline.app.plugins import feeds, loading, tools, work
from crewline.app.plugins.commands import PluginState, State
from crewline.app.plugins.guard import Faults, Guard, NotRunning, PluginFailed
from crewline.bot.plugins import Crew, Plugin
from crewline.bot.plugins.crew import Limited, Registered
from crewline.bot.plugins.settings import Switch
from crewline.runner.errors import UserError
from crewline.runner.owners import Dropped, Preparation, Preparer, Revised
from crewline.runner.ports import Runner
from crewline.runner.storage import Database

if TYPE_CHECKING:
    from crewline.app.plugins.verbs import Verbs
    from crewline.bot.commands.order import Parts

SETUP_SECONDS = 15.0
SHUTDOWN_SECONDS = 3.0


@dataclass(frozen=True)
class Running:
    registered: Registered
    guard: Guard


class Slot:
    def __init__(
        self,
        name: str,
        db: Database,
        runner: Runner,
        home: Path,
        all_settled: Callable[[], Awaitable[None]],
    ) -> None:
        self.name = name
        self.section: Switch | None = None
        self.github: Parts | None = None
        self.running: Running | None = None
        self.faults = Faults(name)
        self.settled = asyncio.Event()
        """Set while it is running, failed or off."""
        self._crew = partial(Crew, name, db, runner, home)
        self._db = db
        self._runner = runner
        self._all_settled = all_settled
        self._state: State = "starting"
        self._about = ""
        self._verbs: Verbs | None = None
        self._life: asyncio.Task[None] | None = None
        self._one_life = asyncio.Lock()
        self._tools_held = ExitStack()

    @property
    def state(self) -> PluginState:
        return PluginState(self.name, self._state, self._about, self.faults.all())

    def become(self, section: Switch | None, github: "Parts | None") -> None:
        """Stop, and start anew. With no section, it is gone from the config."""
        self._end_life()
        self.section, self.github = section, github
        self._tools_held.enter_context(self._runner.offers.changing())
        self._life = asyncio.create_task(self._live(section, github))

    async def stop(self) -> None:
        """It stays unsettled, so that whatever needs it waits for its next start."""
        self._end_life()
        async with self._one_life:
            self._tools_held.close()

    def forget(self) -> None:
        if self._verbs:
            self._verbs.forget()

    def refusal(self) -> NotRunning:
        if self._state == "failed":
            why = "could not start. `crewline plugins` shows the cause"
        else:
            why = f"is off. To turn it on, set `plugins.{self.name}.enabled: true` in config.yaml"
        return NotRunning(f"The plugin `{self.name}` {why}.")

    def _end_life(self) -> None:
        self.settled.clear()
        self._state = "starting"
        if self._life:
            self._life.cancel()
            self._life = None

    def _settle(self, state: State) -> None:
        self._state = state
        self._tools_held.close()
        self.settled.set()

    async def _live(self, section: Switch | None, github: "Parts | None") -> None:
        async with self._one_life, AsyncExitStack() as scope:
            self.faults.clear_all(but="shutdown")
            part = "import"
            try:
                await self._hold_verbs(section, github)
                if section is None or not section.enabled:
                    self._about = f"`plugins.{self.name}.enabled` is false. Its tasks wait."
                    self._settle("off")
                    return
                self._about = ""
                kind = await asyncio.to_thread(loading.load, self.name)
                self._about, part = loading.summary(kind), "setup"
                self.running = await scope.enter_async_context(self._run(kind, section, github))
            except (Exception, SystemExit) as error:
                if not isinstance(error, PluginFailed):
                    self.faults.note(part, error)
                self._settle("failed")
                return
            self._settle("running")
            try:
                await asyncio.Event().wait()
            finally:
                self.running = None

    async def _hold_verbs(self, section: Switch | None, github: "Parts | None") -> None:
        if section is None or github is None:
            self.forget()
            self._verbs = None
            return
        from crewline.app.plugins.verbs import Verbs

        self._verbs = Verbs(self.name, self._db, self._all_settled, self.refusal)
        await self._verbs.recall()

    @asynccontextmanager
    async def _run(
        self, kind: type[Plugin], section: Switch, github: "Parts | None"
    ) -> AsyncIterator[Running]:
        settings = plugin_settings(kind.Settings, section)
        plugin, crew, guard = kind(), self._crew(github), Guard(self.faults)
        last_event = await self._runner.last_event()
        loops: list[asyncio.Future[None]] = []
        try:
            await guard.call("setup", partial(plugin.setup, crew, settings), SETUP_SECONDS)
            registered = crew.seal()
            if registered.task_hooks or registered.event_hooks or registered.inbox_hooks:
                await self._db.migrate(feeds.SCHEMA)
            unstarted = await work.loops(crew, registered, guard, last_event)
            if self._verbs:
                await self._verbs.remember(registered.verbs)
            with self._offering(crew, registered, guard):
                loops = [asyncio.ensure_future(loop()) for loop in unstarted]
                yield Running(registered, guard)
        finally:
            # To the end, even if the settings change again meanwhile.
            ending = asyncio.create_task(self._shut_down(plugin, guard, loops))
            try:
                await asyncio.shield(ending)
            finally:
                await ending

    def _offering(self, crew: Crew, registered: Registered, guard: Guard) -> ExitStack:
        with ExitStack() as scope:
            offered = tools.offered_by(crew, registered, guard)
            scope.enter_context(self._runner.offers.offering(offered))
            scope.enter_context(self._runner.offers.withholding_for(self.name, registered.withheld))
            if self._verbs and crew.github:
                from crewline.app.plugins.panels import GuardedPanel

                scope.enter_context(self._verbs.spoken(registered.verbs, guard))
                panels = [GuardedPanel(*each, guard) for each in enumerate(registered.panels)]
                scope.enter_context(crew.github.publisher.panels.showing(self.name, panels))
            given = registered.preparer
            preparer = partial(self._prepare, guard, given) if given else None
            scope.enter_context(self._runner.owners.serving(self.name, preparer))
            return scope.pop_all()

    async def _prepare(
        self, guard: Guard, preparer: Limited[Preparer], asked: Preparation
    ) -> Revised | Dropped:
        async def answer() -> Revised | Dropped:
            if not isinstance(made := await preparer.function(asked), Revised | Dropped):
                raise TypeError("A preparer should return `Revised` or `Dropped`.")
            return made

        return await guard.call("preparer", answer, preparer.limit, (UserError,))

    async def _shut_down(
        self, plugin: Plugin, guard: Guard, loops: list[asyncio.Future[None]]
    ) -> None:
        for loop in loops:
            loop.cancel()
        await asyncio.gather(*loops, return_exceptions=True)
        await guard.close()
        with suppress(PluginFailed):
            await Guard(self.faults).call("shutdown", plugin.shutdown, SHUTDOWN_SECONDS)
