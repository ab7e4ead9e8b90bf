"""The runner as its callers see it, and what it asks of them."""

from collections.abc import AsyncIterator, Callable, Collection
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from crewline.runner.commands import Command, Result
from crewline.runner.errors import Unreachable
from crewline.runner.events import Event
from crewline.runner.offers import Offers
from crewline.runner.owners import Owners
from crewline.runner.values import Remote, Secrets

if TYPE_CHECKING:
    from crewline.runner.settings import RunnerSettings


class Host(Protocol):
    """Whoever submits tasks on a checkout answers these. They raise `UserError` if they cannot."""

    async def remote(
        self, repository: str, *, push: bool = False, fork: str | None = None
    ) -> Remote:
        """A URL and a fresh credential for `Checkout.repository`, or for pushing to its fork."""

    async def secrets(self) -> Secrets:
        """Asked whenever commits are collected or pushed."""

    def repository_names(self) -> dict[str, str]:
        """What people call each `Checkout.repository`."""

    def is_public(self, repository: str) -> bool:
        """Whether anyone may read it now."""

    async def context(self, task_key: str, after: str | None) -> str:
        """What the agent should know besides the request, asked just before it is pasted.

        `after` is the key of the last task that the agent's session received, so only what is new
        since then is wanted. A session that knows nothing yet passes None.
        """


class Runner(Protocol):
    offers: Offers
    """Where a caller adds tools of its own to those that agents have."""
    owners: Owners
    """Where a plugin says that its tasks may run, and how to prepare them."""

    @property
    def commands(self) -> Collection[type]:
        """The types that it executes."""

    async def execute(self, command: Command[Result]) -> Result: ...

    async def until_back(self, absence: Unreachable) -> None:
        """Return when a command that raised this is worth sending again."""

    def events(self, after: int) -> AsyncIterator[tuple[int, Event]]:
        """Every event numbered above `after`, in order, then new ones as they are committed."""

    async def last_event(self) -> int:
        """The number to pass to `events` for news only."""

    async def configure(self, settings: "RunnerSettings", *, rehearse: bool = False) -> None:
        """Take new settings, all or nothing. Running agents keep theirs until they restart.

        With `rehearse` nothing changes, and a change to a running agent's prompt is refused too.
        """

    async def forget(self, before: float, events_read: int) -> None:
        """Delete what ended before that time, but no event numbered above `events_read`."""

    def at_work(self) -> int:
        """How many agents and jobs are. One that waits for a person is not. It reads no table."""

    def clock_moved(self) -> None:
        """After sleep or a jump, timers no longer end at the times that they were set for."""

    def attach(self, host: Host) -> None:
        """Tasks on a checkout wait until this has been called."""

    def mcp_asgi(self, operator_token: Callable[[], str], hosts: Collection[str]) -> Any:
        """The MCP endpoint as an ASGI application, which takes the operator's token too."""

    def terminal(self, agent: str, *, sizing: bool = False) -> AbstractAsyncContextManager[Path]:
        """The socket of a ttyd that gives one client the pane of the agent with this id.

        With `sizing`, the pane takes that client's size.
        """

    async def terminal_page(self) -> str:
        """ttyd's own page, which holds its client for browsers."""

    def secrets(self) -> frozenset[str]:
        """The credentials that agents hold, for masking in whatever is published."""
