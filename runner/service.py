"""Puts the runner together."""

import shutil
import subprocess
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path
from typing import Any, cast, get_type_hints

from crewline.runner import journal
from crewline.runner.commands import Command, Result
from crewline.runner.errors import NotFound
from crewline.runner.events import Event
from crewline.runner.journal import Journal
from crewline.runner.logins import Logins
from crewline.runner.messages import deliveries
from crewline.runner.places import Places
from crewline.runner.pool import channels, roster
from crewline.runner.pool.drivers import Drivers
from crewline.runner.pool.groups import GroupCommands
from crewline.runner.pool.launcher import Launcher
from crewline.runner.pool.parts import AttachedHost, Parts
from crewline.runner.pool.steps import Patience
from crewline.runner.ports import Host, Runner
from crewline.runner.sandbox import Confinement, Launch, Sandbox
from crewline.runner.settings import RunnerSettings
from crewline.runner.storage import Database
from crewline.runner.tasks import ledger
from crewline.runner.terminals.panes import Panes
from crewline.runner.workspaces import Workspaces


class LocalRunner:
    def __init__(
        self, settings: RunnerSettings, db: Database, places: Places, patience: Patience
    ) -> None:
        self._host = AttachedHost()
        self._journal = Journal(db)
        self._logins = Logins(settings, places)
        self.panes = Panes(places.tmux_socket, lambda agent: self.drivers.doubt_pane(agent))
        sandbox = _sandbox(settings, places)
        workspaces = Workspaces(places, sandbox, self._host.remote)
        launcher = Launcher(places, self._logins, sandbox, workspaces, self.panes)
        tasks = ledger.Ledger(self._journal)
        parts = Parts(db, self._journal, tasks, launcher, self._host, patience)
        self.drivers = Drivers(parts)
        self._handlers = _handlers(GroupCommands(settings, parts, self.drivers))

    async def execute(self, command: Command[Result]) -> Result:
        return cast(Result, await self._handlers[type(command)](command))

    def events(self, after: int) -> AsyncIterator[tuple[int, Event]]:
        return self._journal.follow(after)

    def attach(self, host: Host) -> None:
        self._host.attach(host)

    def secrets(self) -> frozenset[str]:
        return self._logins.secrets()


@asynccontextmanager
async def open_runner(
    settings: RunnerSettings, db: Database, places: Places, patience: Patience | None = None
) -> AsyncIterator[Runner]:
    """Adopts the runs that are alive, and leaves them running at the end."""
    await db.migrate(journal.SCHEMA, roster.SCHEMA, deliveries.SCHEMA, ledger.SCHEMA)
    async with db.write() as tx:
        # A login may have been mended while the service was down.
        await roster.release_holds(tx)
    runner = LocalRunner(settings, db, places, patience or Patience())
    try:
        for agent in await roster.needing_a_driver(db):
            runner.drivers.wake(agent)
        yield runner
    finally:
        await runner.drivers.close()
        await runner.panes.close()


def end_all_runs(places: Places) -> None:
    """Their sessions are kept, and resume at the next start."""
    if tmux := shutil.which("tmux"):
        ending = (tmux, "-S", places.tmux_socket, "kill-server")
        subprocess.run(ending, capture_output=True, check=False, timeout=10)


@asynccontextmanager
async def shell(
    settings: RunnerSettings, places: Places, group: str | None
) -> AsyncIterator[Launch]:
    """A shell that sees what an agent sees, apart from its home and its login."""
    sandbox = _sandbox(settings, places)
    with ExitStack() as opened:
        scratch = Path(opened.enter_context(tempfile.TemporaryDirectory(dir=places.runtime)))
        workdir, sockets = scratch / "work", scratch / "sockets"
        workdir.mkdir()
        sockets.mkdir()
        borrowed: tuple[Path, ...] = ()
        if group is not None:
            workspaces = Workspaces(places, sandbox, AttachedHost().remote)
            workdir = workspaces.path(group)
            if not workdir.is_dir():
                raise NotFound(f"The group `{group}` has no workspace. See `crewline status`.")
            async with Database.open(places.database) as db:
                checkout, _ = await roster.workspace_of(db, group)
            borrowed = workspaces.borrowed(checkout) if checkout else ()
        await channels.open_network(sockets, (), opened)
        confinement = Confinement(workdir, read=borrowed, sockets=sockets)
        yield sandbox.launch(["bash" if shutil.which("bash") else "sh"], confinement)


def _sandbox(settings: RunnerSettings, places: Places) -> Sandbox:
    return Sandbox(settings.sandbox != "none", (places.home, places.state, places.runtime))


def _handlers(*owners: object) -> dict[type, Callable[[Any], Awaitable[Any]]]:
    """Each public method handles the command that its `command` parameter is annotated with."""
    return {
        get_type_hints(method)["command"]: getattr(owner, name)
        for owner in owners
        for name, method in vars(type(owner)).items()
        if callable(method) and not name.startswith("_")
    }
