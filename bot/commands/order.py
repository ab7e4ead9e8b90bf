"""What a verb's handler is given."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from pydantic import TypeAdapter

from crewline.bot.commands import ledger
from crewline.bot.commands.operators import Operators
from crewline.bot.commands.threads import Binding, Threads
from crewline.bot.github import GitHub, Repositories, Repository, User
from crewline.bot.github.pull_reader import PullReader
from crewline.bot.github.pull_watch import PullWatch
from crewline.bot.groups import find_group
from crewline.bot.intake import Entry, Inbox
from crewline.bot.publish import Publisher, Subject
from crewline.bot.settings import GitHubSettings
from crewline.runner.ports import Runner
from crewline.runner.storage import Database, Transaction
from crewline.runner.values import Group

Decision = TypeVar("Decision")

_LONGEST_DETAIL = 20_000


@dataclass(frozen=True)
class Parts:
    settings: GitHubSettings
    db: Database
    runner: Runner
    github: GitHub
    repositories: Repositories
    inbox: Inbox
    publisher: Publisher
    operators: Operators
    threads: Threads
    pulls: PullReader
    pull_watch: PullWatch
    enders: list[Callable[["Order", bool], Awaitable[str | None]]] = field(default_factory=list)
    """For `cancel` and `stop`: each ends plugin work in the thread that is no task of its group,
    and says what it ended. The flag tells whether the order has such tasks to end as well."""
    tidiers: list[Callable[[str, ledger.Record], Awaitable[None]]] = field(default_factory=list)
    """Given a group and a call that was withdrawn, each ends what that call's handler had begun."""


@dataclass(frozen=True)
class Order:
    """One call by an operator. After a crash, its handler runs again with the same order."""

    parts: Parts
    repository: Repository
    binding: Binding
    entry: Entry
    operator: User
    record: ledger.Record
    text: str
    summary: str = ""
    """What to call its task, if not by its text."""

    @property
    def args(self) -> Mapping[str, str]:
        """By the names of the form's slots. One that was left out is missing."""
        return self.record.call.args

    async def group(self) -> Group | None:
        return await find_group(self.parts.runner, self.binding.group)

    async def expect(self, tx: Transaction, task_key: str) -> None:
        """Have this task's outcome posted as an answer to the order."""
        text = self.entry.happening
        subject = Subject.of(text)
        await self.parts.publisher.expect(tx, task_key, self.binding.group, subject, self.operator)

    async def confide(self, headline: str, untrusted: str) -> str:
        """The text as a code block, or in a public thread a line on where it went instead."""
        publisher, record = self.parts.publisher, self.record
        detail = publisher.filter.code(untrusted, _LONGEST_DETAIL)
        return await publisher.confide(record.thread, record.key, headline, detail)

    def name_task(self, summary: str) -> str:
        """For a reply. What was asked in private is not repeated in a public pull request."""
        publisher = self.parts.publisher
        is_exposed = publisher.is_exposed(self.record.thread, self.binding.group)
        return "a task" if is_exposed else publisher.filter.inline(summary)

    def pinned(self, shape: TypeAdapter[Decision]) -> Decision | None:
        """What an attempt that was cut short had decided."""
        return None if self.record.pinned is None else shape.validate_json(self.record.pinned)

    async def pin(self, shape: TypeAdapter[Decision], decision: Decision) -> Decision:
        """Store a decision before acting on it."""
        async with self.parts.db.write() as tx:
            await ledger.pin(tx, self.record.key, shape.dump_json(decision).decode())
        return decision
