"""The threads that have had a command, and the group that each one is."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Awaitable, Callable, Container
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, count

from crewline.bot.briefing.cleaner import clean_line
from crewline.bot.commands import ledger
from crewline.bot.commands.parsing import Call
from crewline.bot.commands.retrying import patiently
from crewline.bot.coordinator.names import coordinator_group, is_coordinator
from crewline.bot.github import GitHub, Repository, Thread
from crewline.bot.intake import Happening, IssueFacts, Kind, payloads
from crewline.bot.overview.place import overview_thread
from crewline.bot.settings import GitHubSettings
from crewline.runner.commands import GetGroup, OpenGroup
from crewline.runner.errors import NotFound
from crewline.runner.history.commands import EndGroup, ReopenGroup
from crewline.runner.ports import Runner
from crewline.runner.storage import Database, Reader, Schema

LISTENING_LABEL = "crew"

ReviewReader = Callable[[Repository, Happening, str], Awaitable[tuple[Call, ...] | None]]
"""Given a review or review comment with no command, and its plain words, the calls that it stands
for. None leaves it to whether the thread listens. Whether an operator wrote it is checked later."""

_LONGEST_NAME = 44


@dataclass(frozen=True)
class Binding:
    own_group: str
    title: str
    is_pull: bool
    is_open: bool = True
    standing: str | None = None
    """The standing group that takes the place of its own."""
    listening: bool | None = None
    """What an operator has chosen, if anything."""
    joined: bool = False
    """It is a pull request that its group opened, so the group began in another thread."""

    @property
    def group(self) -> str:
        return self.standing or self.own_group


class Threads:
    SCHEMA = Schema(
        "threads",
        [
            """
            CREATE TABLE threads (
                repository INTEGER NOT NULL,
                number INTEGER NOT NULL,
                group_id TEXT NOT NULL,
                title TEXT NOT NULL,
                is_pull INTEGER NOT NULL,
                is_open INTEGER NOT NULL,
                standing TEXT,
                listening INTEGER,
                joined INTEGER NOT NULL DEFAULT 0,
                PRIMARY KEY (repository, number)
            );
            CREATE UNIQUE INDEX threads_of_groups ON threads (group_id) WHERE NOT joined;
            """
        ],
    )

    def __init__(
        self, settings: GitHubSettings, db: Database, github: GitHub, runner: Runner
    ) -> None:
        self._control = (settings.control_repository or "").lower()
        self._db = db
        self._github = github
        self._runner = runner
        self._bindings: dict[Thread, Binding] = {}
        self._homes: dict[str, Thread] = {}
        self._pulls: dict[str, list[Thread]] = {}
        self._opened: set[str] = set()
        self._changing = defaultdict[str, asyncio.Lock](asyncio.Lock)
        """For each group, as one on a runner that has just been cut off is slow to answer."""
        self.review_readers: list[ReviewReader] = []

    async def load(self) -> None:
        for row in await self._db.all("SELECT * FROM threads ORDER BY rowid"):
            binding = Binding(
                *(row["group_id"], row["title"], bool(row["is_pull"]), bool(row["is_open"])),
                *(row["standing"], None if row["listening"] is None else bool(row["listening"])),
                joined=bool(row["joined"]),
            )
            self._remember(Thread(row["repository"], row["number"]), binding)

    def find(self, thread: Thread) -> Binding | None:
        return self._bindings.get(thread)

    def all(self) -> list[tuple[Thread, Binding]]:
        return list(self._bindings.items())

    def of_group(self, group: str) -> list[Thread]:
        """The thread where the group began, then the pull requests that it has opened."""
        return [self._homes[group], *self._pulls.get(group, ())] if group in self._homes else []

    def open_pull(self, group: str) -> Thread | None:
        """The newest of those pull requests that is open. The group's work goes there."""
        pulls = reversed(self._pulls.get(group, ()))
        return next((pull for pull in pulls if self._bindings[pull].is_open), None)

    def open_pulls(self) -> list[Thread]:
        """Of all groups."""
        return [*filter(None, map(self.open_pull, self._pulls))]

    async def join(self, pull: Thread, group: str, title: str) -> None:
        """Make a pull request that the group has just opened one of its threads."""
        async with self._changing[group]:
            known = self.find(pull)
            if known and known.joined:
                return
            with suppress(NotFound):
                if known:  # A command reached it first.
                    await self._runner.execute(EndGroup(known.own_group))
            await self._runner.execute(ReopenGroup(group))
            async with self._db.write() as tx:
                await tx.run(
                    "REPLACE INTO threads VALUES (?, ?, ?, ?, 1, 1, NULL, NULL, 1)",
                    (pull.repository, pull.number, group, title),
                )
                binding = Binding(group, title, is_pull=True, joined=True)
                tx.on_commit(lambda: self._remember(pull, binding))

    def is_served_by(self, thread: Thread, group: str) -> bool:
        return thread not in self._bindings or self._bindings[thread].group == group

    async def set_listening(self, thread: Thread, *, listening: bool) -> None:
        await self._save(thread, replace(self._bindings[thread], listening=listening))

    async def set_standing(self, thread: Thread, group: str | None) -> None:
        await self._save(thread, replace(self._bindings[thread], standing=group))

    async def follow(self, news: Happening) -> None:
        if news.deleted is Kind.ISSUE:
            await self.set_open(news.thread, is_open=False)
        elif news.kind is Kind.STATE and news.issue:
            await self.set_open(news.thread, is_open=news.issue.open)

    async def set_open(self, thread: Thread, *, is_open: bool) -> None:
        """A group ends when all its threads are closed or deleted, and resumes when one reopens."""
        if not (binding := self.find(thread)) or binding.is_open == is_open:
            return
        async with self._changing[binding.own_group]:
            if not self.any_open(binding.own_group, but=thread):
                self._opened.discard(binding.own_group)  # An ended group is pruned in time.
                with suppress(NotFound):
                    command = ReopenGroup if is_open else EndGroup
                    await self._runner.execute(command(binding.own_group))
            await self._save(thread, replace(self._bindings[thread], is_open=is_open))

    def any_open(self, group: str, but: Thread | None = None) -> bool:
        return any(self._bindings[each].is_open for each in self.of_group(group) if each != but)

    def _remember(self, thread: Thread, binding: Binding) -> None:
        if former := self._bindings.get(thread):
            del self._homes[former.own_group]
        self._bindings[thread] = binding
        if binding.joined:
            self._pulls.setdefault(binding.own_group, []).append(thread)
        else:
            self._homes[binding.own_group] = thread

    async def _save(self, thread: Thread, binding: Binding) -> None:
        choices = (binding.is_open, binding.standing, binding.listening)
        async with self._db.write() as tx:
            await tx.run(
                "UPDATE threads SET is_open = ?, standing = ?, listening = ?"
                " WHERE repository = ? AND number = ?",
                (*choices, thread.repository, thread.number),
            )
        self._bindings[thread] = binding

    async def listens(self, repository: Repository, text: Happening) -> bool:
        if (binding := self.find(text.thread)) and binding.listening is not None:
            return binding.listening
        return (
            repository.full_name.lower() == self._control
            or (repository.private and await self._has_had_command(text.thread))
            or LISTENING_LABEL in map(str.lower, (await self._facts(repository, text)).labels)
        )

    async def _has_had_command(self, thread: Thread) -> bool:
        """A review that began by itself binds a thread too."""
        if (binding := self.find(thread)) is None:
            return False
        return binding.joined or not binding.is_pull or await ledger.has_command(self._db, thread)

    async def bind(self, repository: Repository, text: Happening) -> Binding:
        """The thread's group is named once, so it outlasts a renamed repository."""
        thread = text.thread
        if thread not in self._bindings:
            facts = await self._facts(repository, text)
            title = f"{repository.full_name}#{thread.number} {clean_line(facts.title)}"
            taken = await self._namesakes(repository, thread)
            async with self._db.write() as tx:
                if thread in self._bindings:  # It has joined a group meanwhile.
                    return self._bindings[thread]
                group = await self._name(tx, repository, thread, taken)
                await tx.run(
                    "INSERT INTO threads VALUES (?, ?, ?, ?, ?, ?, NULL, NULL, 0)",
                    (thread.repository, thread.number, group, title, facts.is_pull, facts.open),
                )
                binding = Binding(group, title, facts.is_pull, facts.open)
                tx.on_commit(lambda: self._remember(thread, binding))
        return self._bindings[thread]

    async def _namesakes(self, repository: Repository, thread: Thread) -> set[str]:
        """The runner's groups that have a name which this thread would get."""
        taken: set[str] = set()
        with suppress(NotFound):
            while True:
                name = await self._name(self._db, repository, thread, taken)
                await self._runner.execute(GetGroup(name))
                taken.add(name)
        return taken

    async def _name(
        self, db: Reader, repository: Repository, thread: Thread, taken: set[str]
    ) -> str:
        is_overview, taken = thread == await overview_thread(db), taken | self._homes.keys()
        if is_overview:
            return coordinator_group(taken)
        return group_name(repository.full_name, thread.number, taken)

    async def open_group(
        self, binding: Binding, repository: str, role: str | None = None, target: str | None = None
    ) -> None:
        """`role` and `target` are of an agent that the caller is about to bring in."""
        if not binding.standing and binding.group not in self._opened:
            watches = is_coordinator(binding.group)
            opening = OpenGroup(
                binding.group,
                binding.title,
                repository=repository,
                for_role=role,
                for_target=target,
            )
            await self._runner.execute(replace(opening, slotless=watches, on_hub=watches))
            if binding.is_open or self.any_open(binding.group):
                self._opened.add(binding.group)
            else:
                await self._runner.execute(EndGroup(binding.group))

    async def _facts(self, repository: Repository, text: Happening) -> IssueFacts:
        if text.issue:
            return text.issue
        path = f"{repository.path}/issues/{text.thread.number}"
        response = await patiently(
            lambda: self._github.request("GET", path, installation=repository.installation)
        )
        return payloads.facts(response.json())


def group_name(full_name: str, number: int, taken: Container[str]) -> str:
    """`widgets-12`, or else `acme-widgets-12`, `acme-widgets-12_2` and so on."""
    short, long = (
        f"{re.sub('[^a-z0-9]+', '-', name.lower()).strip('-')[:_LONGEST_NAME] or 'repo'}-{number}"
        for name in (full_name.partition("/")[2], full_name)
    )
    names = chain([short, long], (f"{long}_{n}" for n in count(2)))
    return next(name for name in names if name not in taken)
