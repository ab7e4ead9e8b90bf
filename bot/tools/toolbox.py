"""Declares a tool of the bot's, and binds each call to the caller's own thread and repository."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from crewline.bot.commands import ledger
from crewline.bot.commands.order import Parts
from crewline.bot.github import GitHubError, Repository, Thread
from crewline.runner.commands import Command
from crewline.runner.errors import UserError
from crewline.runner.offers import Answer, Asker, OfferedTool, Reach


@dataclass(frozen=True)
class Seat:
    """Where a call comes from. No argument of a tool can change it."""

    parts: Parts
    asker: Asker
    serving: Thread | None
    """The one that the running task came from, or else the one where its group began."""

    @property
    def thread(self) -> Thread:
        if self.serving is None:
            raise UserError("Your present work did not come from a GitHub thread.")
        return self.serving

    @property
    def repository(self) -> Repository:
        if repository := self.parts.repositories.get(self.thread.repository):
            return repository
        raise UserError("The App is no longer installed on this repository.")


def everyone(_asker: Asker) -> bool:
    return True


@dataclass(frozen=True)
class BotTool:
    name: str
    request: type[Command[Answer]]
    """A dataclass: its fields are the arguments, its docstrings the help. `group` is reserved."""
    handle: Callable[[Seat, Any], Awaitable[Answer]]
    shown_to: Callable[[Asker], bool] = everyone
    read_only: bool = False
    reach: Reach = "roots"


def offered(parts: Parts, tools: Sequence[BotTool]) -> list[OfferedTool]:
    """For `Runner.offers.offering`."""
    return [
        OfferedTool(
            tool.name,
            tool.request,
            partial(_reply, parts, tool),
            tool.shown_to,
            tool.read_only,
            tool.reach,
        )
        for tool in tools
    ]


async def _reply(parts: Parts, tool: BotTool, asker: Asker, request: Any) -> Answer:
    try:
        return await tool.handle(Seat(parts, asker, await _thread_of(parts, asker)), request)
    except GitHubError as error:
        raise UserError(str(error)) from error


async def _thread_of(parts: Parts, asker: Asker) -> Thread | None:
    # What follows a slash tells the tasks of one call apart.
    task = asker.root or asker.task
    key = (task.key or "").partition("/")[0] if task else None
    record = (await ledger.find(parts.db, key)).get(key)
    asked_in = record.thread if record else None
    own = parts.threads.of_group(asker.top or asker.group)
    return own[0] if own and asked_in not in own else asked_in
