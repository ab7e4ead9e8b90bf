"""Puts the runner together."""

import asyncio
import shutil
import subprocess
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any, Self, cast

from crewline.runner import schemas
from crewline.runner.checks.handlers import CheckCommands
from crewline.runner.commands import Command, Result
from crewline.runner.decisions import inbox
from crewline.runner.decisions.consent import ConsentCommands
from crewline.runner.decisions.handlers import DecisionCommands
from crewline.runner.dispatch import handlers_of
from crewline.runner.errors import Unreachable, UserError
from crewline.runner.events import Event
from crewline.runner.handover.handlers import HandOverCommands
from crewline.runner.history import adoption, endings, undo
from crewline.runner.history.browsing import DiffCommands
from crewline.runner.jobs.supervisor import Supervisor
from crewline.runner.journal import Journal
from crewline.runner.limits.retention import Retention
from crewline.runner.limits.warden import Warden
from crewline.runner.logins import Account
from crewline.runner.machines import OneMachine
from crewline.runner.mcp import Gateway
from crewline.runner.memory.handlers import MemoryCommands
from crewline.runner.memory.learner import Learner
from crewline.runner.memory.rebuild import LearningCommands
from crewline.runner.memory.tools import MemoryTools
from crewline.runner.messages.dead_letters import DeadLetterCommands
from crewline.runner.messages.handlers import MessageCommands
from crewline.runner.messages.reading import ReadingCommands
from crewline.runner.network.handlers import HostCommands
from crewline.runner.network.petitions import Petitions
from crewline.runner.outputs.handlers import OutputCommands
from crewline.runner.pausing import handlers as pausing
from crewline.runner.places import Places
from crewline.runner.pool import roster, topology
from crewline.runner.pool.agent_commands import AgentCommands
from crewline.runner.pool.drivers import Drivers
from crewline.runner.pool.exposure import end_earlier_runs
from crewline.runner.pool.group_commands import GroupCommands
from crewline.runner.pool.launcher import Launcher
from crewline.runner.pool.login_watch import watch_logins
from crewline.runner.pool.membership import Membership
from crewline.runner.pool.parts import AttachedHost, Parts
from crewline.runner.pool.sentry import keep_guard
from crewline.runner.pool.steps import Patience
from crewline.runner.pool.worksites import Worksites
from crewline.runner.ports import Host, Runner
from crewline.runner.sandbox import Sandbox
from crewline.runner.sandbox.enforcer import Enforcer
from crewline.runner.settings import RunnerSettings
from crewline.runner.shipping.handlers import ShippingCommands
from crewline.runner.shipping.local import LocalCommands
from crewline.runner.shipping.reading import MirrorCommands
from crewline.runner.shipping.store import clear_leftovers
from crewline.runner.spending.headroom import Headroom
from crewline.runner.spending.report import SpendingCommands
from crewline.runner.storage import Database
from crewline.runner.subtasks.collector import Collector
from crewline.runner.subtasks.creation import Creation
from crewline.runner.subtasks.handlers import SubtaskCommands
from crewline.runner.tasks import ledger
from crewline.runner.tasks.handlers import TaskCommands
from crewline.runner.tasks.retry import Retries
from crewline.runner.terminals.panes import Panes
from crewline.runner.terminals.views import ttyd_page, view
from crewline.runner.transcripts.handlers import TranscriptCommands
from crewline.runner.waking import end_loops
from crewline.runner.workspaces import Workspaces
from crewline.runner.workspaces.preparation import RepositoryCommands


class LocalRunner:
    def __init__(
        self, settings: RunnerSettings, db: Database, places: Places, patience: Patience
    ) -> None:
        self._places = places
        self._host = AttachedHost()
        self._journal = Journal(db)
        self._panes = Panes(places.tmux_socket, self._doubt_pane)
        self._gateway = Gateway(
            places,
            self.execute,
            is_live=lambda caller: self._drivers.is_live(caller),
            on_tools_listed=lambda caller: self._drivers.tools_listed(caller),
            catch_up=lambda caller: self._drivers.catch_up(caller.agent),
        )
        self.offers = self._gateway.offers
        self._sandbox = sandbox = sandbox_for(settings, places)
        workspaces = Workspaces(places, sandbox, self._host.remote, lambda: self._parts.settings)
        self._repositories = workspaces.repositories
        worksites = Worksites(places, workspaces, sandbox)
        launcher = Launcher(places, sandbox, worksites, self._panes, self._gateway)
        guard = launcher.guard
        guard.office = Petitions(
            db, inbox.Inbox(self._journal), guard.grants, lambda g: workspaces.record(g).untrusted
        )
        tasks = ledger.Ledger(self._journal)
        self._parts: Parts
        self._parts = parts = Parts(
            settings, patience, db, self._journal, tasks, self._panes, launcher, self._host
        )
        self.owners = parts.owners
        self.own_tools = MemoryTools(parts).offered()
        self._drivers: Drivers = Drivers(parts)
        workspaces.before_outsiders_code.append(partial(end_earlier_runs, parts))
        self._supervisor = Supervisor(parts, self._drivers)
        messages = MessageCommands(parts, self._drivers)
        self._reaper = endings.Reaper(parts, self._drivers)
        self._reaping: asyncio.Task[None] | None = None
        self._loops: list[asyncio.Task[None]] = []
        self._collector = Collector(parts, self._drivers)
        self._learner = Learner(parts, self._drivers, self.offers, self.secrets)
        pauses = pausing.PauseCommands(parts, self._drivers, self._supervisor.wake_all)
        sandbox.enforcer = Enforcer(settings.limits, places.state, places.runtime / "limits")
        self._warden = Warden(parts, sandbox.enforcer, pauses, self.at_work)
        task_commands = TaskCommands(parts, self._drivers)
        self._handlers = handlers_of(
            GroupCommands(parts, self._drivers),
            OneMachine(),
            task_commands,
            Retries(parts, self._drivers),
            AgentCommands(parts, self._drivers),
            DecisionCommands(parts, self._drivers),
            ConsentCommands(parts),
            HostCommands(db, guard),
            messages,
            ReadingCommands(parts),
            DeadLetterCommands(db),
            Headroom(parts),
            SpendingCommands(db),
            DiffCommands(parts),
            Membership(parts, self._drivers),
            undo.UndoCommands(parts, parts.snapshots),
            endings.Endings(parts, self._drivers, self._reaper),
            adoption.Adoption(parts, self._drivers),
            HandOverCommands(parts, messages),
            OutputCommands(parts),
            MemoryCommands(parts, self._learner.woken.set),
            LearningCommands(parts, self._learner, task_commands),
            Creation(parts, self._drivers),
            SubtaskCommands(parts, self._drivers),
            ShippingCommands(parts, self.secrets),
            TranscriptCommands(parts, sandbox, self.secrets),
            MirrorCommands(workspaces),
            RepositoryCommands(self._repositories),
            LocalCommands(self._repositories),
            CheckCommands(places, sandbox, self._repositories, parts.pause),
            pauses,
            *self._supervisor.commands,
        )

    @property
    def parts(self) -> Parts:
        return self._parts

    @property
    def drivers(self) -> Drivers:
        return self._drivers

    @property
    def learner(self) -> Learner:
        return self._learner

    @property
    def gateway(self) -> Gateway:
        return self._gateway

    @property
    def commands(self) -> Collection[type]:
        return self._handlers.keys()

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[Self]:
        """Agents run on after it is left."""
        try:
            with self.offers.offering(self.own_tools):
                await self.adopt()
                yield self
        finally:
            await self.close()

    async def execute(self, command: Command[Result]) -> Result:
        return cast(Result, await self._handlers[type(command)](command))

    async def until_back(self, absence: Unreachable) -> None:
        await asyncio.sleep(1)

    def events(self, after: int) -> AsyncIterator[tuple[int, Event]]:
        return self._journal.follow(after)

    async def last_event(self) -> int:
        return await self._journal.last()

    async def configure(self, settings: RunnerSettings, *, rehearse: bool = False) -> None:
        if rehearse:
            await topology.rehearse(self._parts, settings)
            return
        switched = settings.sandbox != self._parts.settings.sandbox
        if switched and await roster.live_runs(self._parts.db):
            raise UserError("`sandbox` cannot change while agents run. Stop them first.")
        await topology.project(self._parts, self._drivers, settings)
        self._sandbox.enabled = settings.sandbox != "none"
        self._parts.launcher.guard.grants.announce()
        self._warden.follow_settings()
        self._reaper.woken.set()
        self._learner.woken.set()
        await self._supervisor.services.follow_settings()

    async def forget(self, before: float, events_read: int) -> None:
        await Retention(self._parts, self._warden.is_busy).forget(before, events_read)

    def at_work(self) -> int:
        if self._parts.pause.is_on:
            return 0
        return self._drivers.at_work() + self._supervisor.running_jobs()

    def clock_moved(self) -> None:
        self._drivers.wake_all()
        self._reaper.woken.set()
        self._learner.woken.set()

    def attach(self, host: Host) -> None:
        self._host.attach(host)

    def mcp_asgi(self, operator_token: Callable[[], str], hosts: Collection[str]) -> Any:
        return self._gateway.asgi(operator_token, hosts)

    def terminal(self, agent: str, *, sizing: bool = False) -> AbstractAsyncContextManager[Path]:
        return view(self._places, self._panes, agent, sizing)

    async def terminal_page(self) -> str:
        return await ttyd_page(self._places)

    def secrets(self) -> frozenset[str]:
        settings = self._parts.settings
        accounts = (Account.of(settings, self._places, name) for name in settings.in_use())
        held = self._parts.launcher.secrets() | self._supervisor.services.secrets()
        held |= self._repositories.secrets()
        return frozenset(held.union(*(a.secrets() for a in accounts)))

    async def adopt(self) -> None:
        """Take up the runs that are alive and the work that is open."""
        db = self._parts.db
        await db.migrate(*map(schemas.schema_at, schemas.FEATURES.values()))
        await self._parts.launcher.guard.grants.load(db)
        clear_leftovers(self._places.mirrors)
        await pausing.recall(self._parts)
        self._warden.recall()
        self._parts.launcher.worksites.workspaces.folders = await roster.exchanged_folders(db)
        async with db.write() as tx:
            for agent, run in (await roster.live_runs(tx)).items():
                if run.sandboxed != self._sandbox.enabled:
                    await roster.retire_run(tx, agent)
        await self._drivers.count_running()
        await self.configure(self._parts.settings)
        for agent in await roster.needing_a_driver(db):
            self._drivers.wake(agent)
        await self._supervisor.adopt()
        await self._collector.adopt()
        self._reaping = asyncio.create_task(self._reaper.run())
        parts, drivers = self._parts, self._drivers
        guards = (keep_guard(parts, drivers), watch_logins(parts, drivers.at_work))
        loops = (self._learner.run(), self._warden.run(), *guards)
        self._loops = [asyncio.create_task(loop) for loop in loops]

    async def close(self) -> None:
        await end_loops(*self._loops)
        await self._collector.close()
        await self._supervisor.close()
        if self._reaping:
            await end_loops(self._reaping)
        await self._drivers.close()
        await self._parts.snapshots.close()
        await self._gateway.close()
        await self._panes.close()

    def _doubt_pane(self, name: str) -> None:
        self._drivers.doubt_pane(name)
        self._supervisor.doubt_pane(name)


def open_runner(
    settings: RunnerSettings, db: Database, places: Places, patience: Patience | None = None
) -> AbstractAsyncContextManager[Runner]:
    return LocalRunner(settings, db, places, patience or Patience()).opened()


def end_all_runs(places: Places) -> None:
    """Their sessions are kept, and resume at the next start."""
    if tmux := shutil.which("tmux"):
        # Each session is gone before the command returns, which is not so with kill-server alone.
        ending = (tmux, "-S", places.tmux_socket, "kill-session", "-a", ";", "kill-session")
        subprocess.run(ending, capture_output=True, check=False, timeout=10)


def sandbox_for(settings: RunnerSettings, places: Places) -> Sandbox:
    return Sandbox(settings.sandbox != "none", (places.home, places.state, places.runtime))
