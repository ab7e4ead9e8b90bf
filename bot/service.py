"""Puts the bot together: intake, commands and publishing, around one runner."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

from crewline.bot import schemas
from crewline.bot.commands import overtaking, replies
from crewline.bot.commands.dispatch import Dispatcher
from crewline.bot.commands.host import ThreadHost
from crewline.bot.commands.operators import Operators
from crewline.bot.commands.order import Parts
from crewline.bot.commands.threads import Threads
from crewline.bot.coordinator.service import Coordinator
from crewline.bot.decisions.posting import Posting
from crewline.bot.decisions.watcher import Watcher
from crewline.bot.github import GitHub, Repositories, Repository
from crewline.bot.github.pull_reader import PullReader
from crewline.bot.github.pull_watch import PullWatch
from crewline.bot.intake import Intake
from crewline.bot.memory import overhearing
from crewline.bot.overview import reruns
from crewline.bot.overview.boards import Boards
from crewline.bot.publish import Publisher
from crewline.bot.reports.desk import Desk
from crewline.bot.settings import GitHubSettings
from crewline.bot.tools import thread_tools
from crewline.bot.tools.gh_token import token_tool
from crewline.bot.tools.toolbox import BotTool, offered
from crewline.bot.triggers import scheduled
from crewline.bot.triggers.labels import LabelTriggers
from crewline.bot.triggers.timetable import Run
from crewline.runner import audit
from crewline.runner.ports import Runner
from crewline.runner.schemas import schema_at
from crewline.runner.storage import Database


class Bot:
    def __init__(self, parts: Parts, intake: Intake) -> None:
        self.github = parts.github
        self.repositories = parts.repositories
        self.parts = parts
        self._intake = intake
        self.decisions = Watcher(parts)
        self.config_problem: Callable[[], str | None] = lambda: None
        self.boards = Boards(parts, lambda: self.config_problem())
        self.boards.overview.asks.on_open = self.decisions.wake
        parts.publisher.followers.append(Posting(parts, self.decisions.wake).follow)
        parts.publisher.followers.append(partial(overtaking.cancel_if_withdrawn, parts))

    async def webhook(self, headers: Mapping[str, str], body: bytes) -> None:
        """Returns once the delivery is stored. Raises `BadSignature` or `BadPayload`."""
        await self._intake.webhook(headers, body)
        named = {name.lower(): value for name, value in headers.items()}
        event = named.get("x-github-event", "")
        for listener in (self.decisions, self.boards.watcher, self.parts.pull_watch):
            listener.overhear(event, body)
        if event in reruns.EVENTS:
            await reruns.overhear(self.parts, event, named.get("content-type", ""), body)

    def secrets(self) -> frozenset[str]:
        return self.github.secrets() | self._intake.secrets()

    async def start_run(self, run: Run) -> str:
        """For a schedule that names a repository."""
        return await scheduled.start_run(self.parts, run)

    async def ring(self, repository: Repository) -> None:
        """Open a test issue that mentions the operators who are listed by id."""
        body = replies.test_issue(await self.parts.operators.logins(repository))
        async with self.parts.db.write() as tx:
            await self.parts.publisher.outbox.issue(
                tx, repository.id, f"ring:{secrets.token_hex(8)}", replies.TEST_TITLE, body
            )


@asynccontextmanager
async def open_bot(
    settings: GitHubSettings,
    db: Database,
    runner: Runner,
    keys: Path,
    local_paths: Sequence[Path],
    home: Path | None = None,
    plugins_settled: Callable[[], Awaitable[None]] | None = None,
) -> AsyncIterator[Bot]:
    """Run the bot for as long as the block lasts. It starts even while GitHub is unreachable.

    `home` holds the user's own skills. Comments wait for `plugins_settled`.
    """
    await db.migrate(*map(schema_at, schemas.FEATURES.values()))
    async with GitHub.open(settings, keys) as github:
        repositories = Repositories(db, github)
        await repositories.load()
        intake = Intake(settings, keys, db, github, repositories)
        await intake.start()
        threads = Threads(settings, db, github, runner)
        await threads.load()
        publisher = Publisher(
            *(settings, db, github, repositories, runner, local_paths),
            more_secrets=intake.secrets,
            serves=threads.is_served_by,
            threads_of=threads.of_group,
        )
        if plugins_settled:
            publisher.plugins_settled = plugins_settled
        operators = Operators(settings.operators, github)
        pulls = PullReader(github, repositories)
        pull_watch = PullWatch(pulls, github, repositories, settings.polling.reserve)
        parts = Parts(
            *(settings, db, runner, github, repositories, intake.inbox, publisher, operators),
            *(threads, pulls, pull_watch),
        )
        labels = LabelTriggers(parts)
        await labels.load()
        runner.attach(ThreadHost(parts, home))
        bot = Bot(parts, intake)
        tools: list[BotTool] = []
        desk = Desk(parts)
        publisher.enclosures = desk.links
        tools += [*thread_tools.thread_tools(home), *desk.tools, token_tool(settings)]
        coordinator, dispatcher = Coordinator(parts, home), Dispatcher(parts)
        dispatcher.listeners.append(coordinator.overhear)
        memory = overhearing.Overhearing(parts)
        dispatcher.on_settled = memory.woken.set
        tools += coordinator.tools
        # If one of them crashes, the block ends too: half a bot would lose comments in silence.
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(part.run()) for part in (intake, publisher, dispatcher)]
            tasks.append(group.create_task(labels.run()))
            tasks.append(group.create_task(memory.run()))
            tasks.append(group.create_task(pull_watch.run()))
            tasks.append(group.create_task(coordinator.run()))
            with audit.through("github"):
                tasks.append(group.create_task(bot.decisions.run()))
            tasks.append(group.create_task(bot.boards.run()))
            with runner.offers.offering(offered(parts, tools)):
                yield bot
            for task in tasks:
                task.cancel()
