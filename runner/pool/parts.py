"""What the commands and all the drivers share."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field

from crewline.runner.history.snapshots import Snapshots
from crewline.runner.journal import Journal
from crewline.runner.memory.records import Keeper, Records
from crewline.runner.owners import Owners
from crewline.runner.pausing.switch import Switch
from crewline.runner.pool.launcher import Launcher
from crewline.runner.pool.records import Work
from crewline.runner.pool.steps import Patience
from crewline.runner.ports import Host
from crewline.runner.settings import RunnerSettings
from crewline.runner.storage import Database
from crewline.runner.tasks.ledger import Ledger
from crewline.runner.terminals.panes import Panes
from crewline.runner.values import Remote, Secrets


class AttachedHost:
    """The `Host`, whose answers wait until there is one."""

    def __init__(self) -> None:
        self._attached = asyncio.Event()

    def attach(self, host: Host) -> None:
        self._host = host
        self._attached.set()

    async def remote(self, repository: str) -> Remote:
        await self._attached.wait()
        return await self._host.remote(repository)

    async def remote_to_push(self, repository: str, fork: str | None) -> Remote:
        await self._attached.wait()
        return await self._host.remote(repository, push=True, fork=fork)

    async def secrets(self) -> Secrets:
        """A local repository needs no host, so this does not wait for one."""
        return await self._host.secrets() if self._attached.is_set() else Secrets()

    def repository_names(self) -> dict[str, str]:
        return self._host.repository_names() if self._attached.is_set() else {}

    def is_public(self, repository: str) -> bool:
        return self._attached.is_set() and self._host.is_public(repository)

    async def context(self, task_key: str, after: str | None) -> str:
        await self._attached.wait()
        return await self._host.context(task_key, after)


@dataclass
class Parts:
    settings: RunnerSettings
    """Read it anew for each use, as `Runner.configure` replaces it."""
    patience: Patience
    db: Database
    journal: Journal
    ledger: Ledger
    panes: Panes
    launcher: Launcher
    host: AttachedHost
    owners: Owners = field(default_factory=Owners, init=False)
    pause: Switch = field(default_factory=Switch, init=False)
    labels: frozenset[str] | None = field(default=None, init=False)
    """This machine's, if it is part of a cluster."""
    machine_number: int = field(default=0, init=False)
    """Above 0 if it has joined a hub."""
    snapshots: Snapshots = field(init=False)
    records: Records = field(init=False)
    keeper: Keeper | None = field(default=None, init=False)
    """Set on a machine whose memory is kept by another."""
    is_held_back: Callable[[Work], bool] | None = field(default=None, init=False)
    """In a cluster, whether some work is to wait until its group has moved."""
    wake: Callable[[str], object] = field(default=lambda agent: None, init=False)
    """Wakes an agent's driver."""
    on_commons: list[Callable[[], object]] = field(default_factory=list, init=False)
    """Each is called when spending, a pause or a rule about a host has changed."""

    def __post_init__(self) -> None:
        self.snapshots = Snapshots(self.db, self.launcher.worksites)
        self.records = Records(self.db, lambda: self.settings)
        self.pause.on_change = self.launcher.guard.grants.on_change = self.commons_changed

    def commons_changed(self) -> None:
        for callback in self.on_commons:
            callback()
