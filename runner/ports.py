"""The runner as its callers see it, and what it asks of them."""

from collections.abc import AsyncIterator
from typing import Protocol

from crewline.runner.commands import Command, Result
from crewline.runner.events import Event
from crewline.runner.values import Remote


class Runner(Protocol):
    async def execute(self, command: Command[Result]) -> Result: ...

    def events(self, after: int) -> AsyncIterator[tuple[int, Event]]:
        """Every event numbered above `after`, in order, then new ones as they are committed."""


class Host(Protocol):
    """Whoever opened a group answers these. Both raise `UserError` when they cannot."""

    async def remote(self, repository: str) -> Remote:
        """A URL and a fresh credential for `Checkout.repository`."""

    async def background(self, task_key: str) -> str:
        """All that an agent must know before this task if its session starts from nothing.

        Asked while the CLI starts, and only for a session that has had no prompt yet.
        """
