"""The repositories that the App is installed on, remembered so that a start needs no network."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict

from pydantic import TypeAdapter

from crewline.bot.github.client import GitHub, PageCache
from crewline.bot.github.errors import GitHubError
from crewline.bot.github.values import Json, Repository, timestamp
from crewline.runner.storage import Database, Schema, Transaction

log = logging.getLogger(__name__)

_REPOSITORY = TypeAdapter(Repository)
# How far back a new repository's access is dated when GitHub does not say.
_LONGEST_UNNOTICED = 60
_SAVE_LISTING_EVERY = 300


class Repositories:
    SCHEMA = Schema(
        "repositories",
        [
            """
            CREATE TABLE repositories (id INTEGER PRIMARY KEY, data TEXT NOT NULL);
            CREATE TABLE repository_listing (id INTEGER PRIMARY KEY CHECK (id = 1), at REAL);
            """
        ],
    )

    def __init__(self, db: Database, github: GitHub) -> None:
        self._db = db
        self._github = github
        self._known: dict[int, Repository] = {}
        self._pages = defaultdict[int | None, PageCache](dict)
        self._refreshing = asyncio.Lock()
        self._listed_at = self._saved_at = 0.0
        self._listeners: list[Callable[[], object]] = []

    async def load(self) -> None:
        rows = await self._db.all("SELECT id, data FROM repositories")
        self._known = {row["id"]: _REPOSITORY.validate_json(row["data"]) for row in rows}
        if listing := await self._db.one("SELECT at FROM repository_listing"):
            self._listed_at = self._saved_at = listing["at"]

    def get(self, id: int) -> Repository | None:
        return self._known.get(id)

    def named(self, full_name: str) -> Repository | None:
        wanted = full_name.lower()
        return next((r for r in self._known.values() if r.full_name.lower() == wanted), None)

    def private_named(self, full_name: str | None) -> Repository | None:
        """For the control repository, which is of no use once it is public."""
        found = self.named(full_name) if full_name else None
        return found if found and found.private else None

    def all(self) -> list[Repository]:
        return list(self._known.values())

    def on_change(self, listener: Callable[[], object]) -> None:
        self._listeners.append(listener)

    async def refresh(self) -> None:
        """An installation that fails keeps what it had, and its error is raised last."""
        async with self._refreshing:
            before = dict(self._known)
            listing = self._github.pages(
                "/app/installations", installation=None, cache=self._pages[None]
            )
            installations = [each async for each in listing if not each.get("suspended_at")]
            listed_at = self._github.clock.now()
            found: dict[int, Repository] = {}
            failure: GitHubError | None = None
            for installation in installations:
                try:
                    found |= await self._list(installation)
                except GitHubError as error:
                    failure = error
                    found |= {
                        id: old
                        for id, old in before.items()
                        if old.installation == installation["id"]
                    }
            if failure is None:
                self._listed_at = listed_at
            if found != before or self._listed_at - self._saved_at > _SAVE_LISTING_EVERY:
                await self._save(before, found)
            if failure:
                raise failure

    def parse(self, repository: Json, installation: Json) -> Repository:
        """A repository as REST or a webhook describes it."""
        known = self._known.get(repository["id"])
        parsed = Repository(
            id=repository["id"],
            full_name=repository["full_name"],
            private=repository["private"],
            default_branch=repository["default_branch"],
            clone_url=repository["clone_url"],
            installation=installation["id"],
            archived=repository.get("archived", False),
            added_at=known.added_at if known else self._added_at(installation),
        )
        return _REPOSITORY.validate_python(asdict(parsed))

    async def put(self, tx: Transaction, repository: Repository) -> None:
        data = _REPOSITORY.dump_json(repository).decode()
        await tx.run("REPLACE INTO repositories VALUES (?, ?)", (repository.id, data))
        tx.on_commit(lambda: self._apply(repository.id, repository))

    async def remove(self, tx: Transaction, id: int) -> None:
        await tx.run("DELETE FROM repositories WHERE id = ?", (id,))
        tx.on_commit(lambda: self._apply(id, None))

    async def _list(self, installation: Json) -> dict[int, Repository]:
        listing = self._github.pages(
            "/installation/repositories",
            installation=installation["id"],
            key="repositories",
            cache=self._pages[installation["id"]],
        )
        return {each["id"]: self.parse(each, installation) async for each in listing}

    async def _save(self, before: dict[int, Repository], found: dict[int, Repository]) -> None:
        # Only the difference, so that what a webhook told meanwhile stands.
        async with self._db.write() as tx:
            for id in before.keys() - found.keys():
                await self.remove(tx, id)
            for repository in found.values():
                if repository != before.get(repository.id):
                    await self.put(tx, repository)
            await tx.run("REPLACE INTO repository_listing VALUES (1, ?)", (self._listed_at,))
        self._saved_at = self._listed_at

    def _added_at(self, installation: Json) -> float:
        """GitHub does not record this. It was after the last listing, which lacked it."""
        if not self._listed_at:
            return 0
        changed = installation.get("updated_at")
        if isinstance(changed, str) and timestamp(changed) >= int(self._listed_at):
            return timestamp(changed)
        return int(max(self._listed_at, self._github.clock.now() - _LONGEST_UNNOTICED))

    def _apply(self, id: int, repository: Repository | None) -> None:
        if repository is not None:
            if id not in self._known:
                log.info("Watching %s", repository.full_name)
            self._known[id] = repository
        elif gone := self._known.pop(id, None):
            log.info("The App no longer has access to %s", gone.full_name)
        for listener in self._listeners:
            listener()
