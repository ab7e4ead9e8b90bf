"""A `Runner` that leaves to this machine's own runner whatever it does not override."""

from collections.abc import AsyncIterator, Callable, Collection
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import Any

from crewline.runner.errors import Unreachable
from crewline.runner.events import Event
from crewline.runner.ports import Host
from crewline.runner.service import LocalRunner


class Wrapper:
    def __init__(self, local: LocalRunner) -> None:
        self.local = local
        self.offers = local.offers
        self.owners = local.owners

    @property
    def commands(self) -> Collection[type]:
        return self.local.commands

    async def until_back(self, absence: Unreachable) -> None:
        await self.local.until_back(absence)

    def events(self, after: int) -> AsyncIterator[tuple[int, Event]]:
        return self.local.events(after)

    async def last_event(self) -> int:
        return await self.local.last_event()

    async def forget(self, before: float, events_read: int) -> None:
        await self.local.forget(before, events_read)

    def at_work(self) -> int:
        return self.local.at_work()

    def clock_moved(self) -> None:
        self.local.clock_moved()

    def attach(self, host: Host) -> None:
        self.local.attach(host)

    def mcp_asgi(self, operator_token: Callable[[], str], hosts: Collection[str]) -> Any:
        return self.local.mcp_asgi(operator_token, hosts)

    def terminal(self, agent: str, *, sizing: bool = False) -> AbstractAsyncContextManager[Path]:
        return self.local.terminal(agent, sizing=sizing)

    async def terminal_page(self) -> str:
        return await self.local.terminal_page()

    def secrets(self) -> frozenset[str]:
        return self.local.secrets()
