"""The hub's record of its runners, and of which group is on which.

It is held in memory too, since every command and every event looks something up here.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import astuple, dataclass, field, replace

from pydantic import TypeAdapter

from crewline.runner.cluster.reports import Profile
from crewline.runner.errors import UserError
from crewline.runner.machines import RunnerState
from crewline.runner.storage import Database, Schema, Transaction
from crewline.runner.values import Checkout

ID_RANGE = 10_000_000
"""Runner number k numbers its tasks, decisions and jobs from k times this. The hub is 0."""

SCHEMA = Schema(
    "cluster",
    [
        """
        CREATE TABLE runners (
            number INTEGER PRIMARY KEY,
            name TEXT NOT NULL UNIQUE,
            state TEXT NOT NULL DEFAULT 'ready',
            profile TEXT NOT NULL DEFAULT '{}',
            cursor INTEGER NOT NULL DEFAULT 0,   -- How far the hub has its journal.
            last_id INTEGER NOT NULL DEFAULT 0,  -- The highest that it has given anything.
            -- Its events up to here are no news. NULL after a restore, until it has been met.
            told_through INTEGER DEFAULT 0,
            service_decisions TEXT NOT NULL DEFAULT '[]'
        );
        CREATE TABLE placements (
            group_id TEXT PRIMARY KEY,
            runner TEXT NOT NULL,
            repository TEXT,
            parent TEXT,
            standing INTEGER NOT NULL,
            view TEXT
        );
        CREATE TABLE placed_repositories (
            group_id TEXT NOT NULL REFERENCES placements ON DELETE CASCADE,
            key TEXT NOT NULL,
            name TEXT NOT NULL,
            privileged INTEGER NOT NULL,
            untrusted INTEGER NOT NULL,
            PRIMARY KEY (group_id, key)
        ) WITHOUT ROWID;
        CREATE TABLE remote_tasks (
            id INTEGER PRIMARY KEY,
            group_id TEXT NOT NULL,
            parent INTEGER,
            owner TEXT,
            created_at REAL NOT NULL,
            ended_at REAL,
            task TEXT NOT NULL
        );
        CREATE INDEX remote_tasks_of_group ON remote_tasks (group_id, ended_at);
        CREATE INDEX remote_tasks_by_age ON remote_tasks (created_at);
        CREATE TABLE remote_keys (
            key TEXT PRIMARY KEY,
            group_id TEXT NOT NULL,
            task INTEGER  -- NULL until the runner has been heard to take it
        ) WITHOUT ROWID;
        CREATE INDEX keys_of_remote_task ON remote_keys (task);
        """,
        """
        CREATE TABLE entrusted (
            digest BLOB NOT NULL,  -- of a task's owner and data
            group_id TEXT NOT NULL REFERENCES placements ON DELETE CASCADE,
            PRIMARY KEY (digest, group_id)
        ) WITHOUT ROWID;
        CREATE INDEX entrusted_to_group ON entrusted (group_id);
        """,
    ],
)

PROFILE = TypeAdapter(Profile)
_RUNNERS_AGENT = re.compile(r"[^.]+\..+-([1-9][0-9]{0,8})")


class Misplaced(UserError):
    """A runner spoke of something that is not its own."""


@dataclass
class Member:
    """A machine that has been invited."""

    name: str
    number: int
    state: RunnerState = "ready"
    profile: Profile = field(default_factory=Profile)
    cursor: int = 0
    last_id: int = 0

    def has_id(self, id: int) -> bool:
        return id // ID_RANGE == self.number


@dataclass(frozen=True)
class Placement:
    runner: str
    repository: str | None = None
    """The name of the one that it was opened for."""
    parent: str | None = None
    standing: bool = False


@dataclass(frozen=True)
class Grant:
    """How the hub has had one group check a repository out, over all its tasks."""

    name: str
    privileged: bool = False
    """In a way that gets the `copy` files."""
    untrusted: bool = False
    """With an outsider's code."""


class Directory:
    """The hub's own groups are not in it."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self.members: dict[str, Member] = {}
        self._by_number: dict[int, Member] = {}
        self._placements: dict[str, Placement] = {}
        self._groups = defaultdict[str, dict[str, None]](dict)
        self._children = defaultdict[str, dict[str, None]](dict)
        self._checkouts = defaultdict[str, dict[str, Grant]](dict)
        self._repositories: dict[str, dict[str, str]] = {}
        self._folders: frozenset[str] | None = None

    async def load(self) -> None:
        await self._db.migrate(SCHEMA)
        for row in await self._db.all("SELECT * FROM runners"):
            profile = PROFILE.validate_json(row["profile"])
            self._enter(
                Member(
                    row["name"], row["number"], row["state"], profile, row["cursor"], row["last_id"]
                )
            )
        for group, runner, repository, parent, standing in await self._db.all(
            "SELECT group_id, runner, repository, parent, standing FROM placements ORDER BY rowid"
        ):
            self._note(group, Placement(runner, repository, parent, bool(standing)))
        for group, key, name, *trust in await self._db.all("SELECT * FROM placed_repositories"):
            self._checkouts[group][key] = Grant(name, *map(bool, trust))

    def runner_of(self, group: str) -> str | None:
        """None for a group on the hub, and for one that does not exist."""
        placement = self._placements.get(group)
        return placement.runner if placement else None

    def runner_of_id(self, id: int) -> str | None:
        """The machine that numbered this task, decision or job. None for the hub."""
        member = self._by_number.get(id // ID_RANGE)
        return member.name if member else None

    def runner_of_agent(self, agent: str) -> str | None:
        """The runner that made up this id. None for any other id, and for a name."""
        found = _RUNNERS_AGENT.fullmatch(agent)
        member = self._by_number.get(int(found[1])) if found else None
        return member.name if member else None

    def folders(self) -> frozenset[str]:
        """Of all runners."""
        if self._folders is None:
            profiles = (each.profile for each in self.members.values())
            self._folders = frozenset(path for each in profiles for path in each.folders)
        return self._folders

    def placement(self, group: str) -> Placement | None:
        return self._placements.get(group)

    def groups_of(self, runner: str) -> list[str]:
        return list(self._groups[runner])

    def top_of(self, group: str) -> str:
        while (placement := self._placements.get(group)) and placement.parent:
            group = placement.parent
        return group

    def below(self, group: str) -> Iterator[str]:
        """Its side groups, at all depths."""
        for child in self._children.get(group, ()):
            yield child
            yield from self.below(child)

    def repositories_of(self, runner: str) -> Mapping[str, str]:
        """By key, the name of each repository that the hub has had its groups check out."""
        if runner not in self._repositories:
            granted = (self._checkouts.get(group, {}) for group in self._groups[runner])
            self._repositories[runner] = {k: g.name for each in granted for k, g in each.items()}
        return self._repositories[runner]

    def grants_of(self, group: str) -> dict[str, Grant]:
        """By repository. A subtask's group has none of its own, and works on its parent's."""
        placement = self._placements.get(group)
        above = self.grants_of(placement.parent) if placement and placement.parent else {}
        return above | self._checkouts.get(group, {})

    def may_copy(self, runner: str, repository: str) -> bool:
        grants = (self._checkouts.get(group, {}).get(repository) for group in self._groups[runner])
        return any(grant and grant.privileged for grant in grants)

    async def require(self, runner: str, group: str) -> None:
        if self.runner_of(group) != runner:
            raise Misplaced(f"The group `{group[:80]}` is not on the runner `{runner}`.")

    async def enrol(self, name: str, number: int) -> Member:
        """A name that is invited again keeps its first number, as it keeps its groups."""
        if name not in self.members:
            async with self._db.write() as tx:
                await tx.run("INSERT INTO runners (number, name) VALUES (?, ?)", (number, name))
            self._enter(Member(name, number))
        return self.members[name]

    async def set_state(self, tx: Transaction, runner: str, state: RunnerState) -> None:
        if member := self.members.get(runner):
            await tx.run("UPDATE runners SET state = ? WHERE name = ?", (state, runner))
            tx.on_commit(lambda: setattr(member, "state", state))

    async def describe(self, tx: Transaction, runner: str, profile: Profile) -> None:
        stored = PROFILE.dump_json(profile)
        await tx.run("UPDATE runners SET profile = ? WHERE name = ?", (stored, runner))
        tx.on_commit(lambda: self._describe(runner, profile))

    async def place(self, tx: Transaction, group: str, placement: Placement) -> None:
        """A group that has a place already is moved, and keeps its repositories."""
        await tx.run(
            "INSERT INTO placements (group_id, runner, repository, parent, standing)"
            " VALUES (:group, :runner, :repository, :parent, :standing)"
            " ON CONFLICT DO UPDATE SET runner = :runner",
            vars(placement) | {"group": group},
        )
        tx.on_commit(lambda: self._note(group, placement))

    async def release(self, tx: Transaction, group: str) -> None:
        await tx.run("DELETE FROM placements WHERE group_id = ?", (group,))
        tx.on_commit(lambda: self._drop(group))

    async def grant(self, group: str, checkout: Checkout) -> bool:
        """Let the group's machine have that repository. True if it did not have it so."""
        key, name = checkout.repository, checkout.name
        old = self._checkouts[group].get(key)
        privileged = bool(old and old.privileged) or (checkout.trusted and not checkout.export)
        grant = Grant(name, privileged, bool(old and old.untrusted) or not checkout.trusted)
        if grant == old:
            return False
        runner = self._placements[group].runner
        is_new = self.repositories_of(runner).get(key) != name
        await self._db.write_together(
            lambda tx: tx.run(
                "REPLACE INTO placed_repositories VALUES (?, ?, ?, ?, ?)",
                (group, key, *astuple(grant)),
            )
        )
        self._checkouts[group][key] = grant
        if runner in self._repositories:
            self._repositories[runner][key] = name
        return is_new

    def _enter(self, member: Member) -> None:
        self.members[member.name] = self._by_number[member.number] = member
        self._folders = None

    def _describe(self, runner: str, profile: Profile) -> None:
        self.members[runner].profile, self._folders = profile, None

    def _note(self, group: str, placement: Placement) -> None:
        if old := self._placements.get(group):
            del self._groups[old.runner][group]
            self._repositories.clear()
            placement = replace(old, runner=placement.runner)
        self._placements[group] = placement
        self._groups[placement.runner][group] = None
        if placement.parent:
            self._children[placement.parent][group] = None

    def _drop(self, group: str) -> None:
        if old := self._placements.pop(group, None):
            del self._groups[old.runner][group]
            self._checkouts.pop(group, None)
            self._repositories.pop(old.runner, None)
            if old.parent:
                del self._children[old.parent][group]
