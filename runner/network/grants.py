"""What people have decided about hosts. It is all in memory too, so a request reads no table."""

import asyncio
import time
from collections.abc import Callable, Iterable
from dataclasses import astuple

from crewline.runner.network.commands import HostRule
from crewline.runner.storage import Reader, Schema, Transaction

SCHEMA = Schema(
    "network",
    [
        """
        CREATE TABLE host_rules (
            key TEXT NOT NULL,  -- of the repository, group or service; empty for everywhere
            host TEXT NOT NULL,
            allowed INTEGER NOT NULL,
            scope TEXT NOT NULL,
            label TEXT NOT NULL,
            settled_by TEXT,
            until REAL,
            why TEXT NOT NULL,
            PRIMARY KEY (host, key)
        ) WITHOUT ROWID;
        CREATE TABLE host_requests (
            decision INTEGER PRIMARY KEY REFERENCES decisions ON DELETE CASCADE,
            thread TEXT NOT NULL,
            place TEXT NOT NULL,
            label TEXT NOT NULL,
            listens INTEGER NOT NULL
        );
        CREATE INDEX host_requests_of_thread ON host_requests (thread);
        """
    ],
)

EVERYWHERE = ""


class Grants:
    def __init__(self) -> None:
        self.changed = asyncio.Event()
        """Is replaced each time that it is set."""
        self.on_change: Callable[[], object] = lambda: None
        self._rules: dict[tuple[str, str], HostRule] = {}

    async def load(self, db: Reader) -> None:
        self._rules = await _read(db)

    def find(self, host: str, *keys: str) -> HostRule | None:
        """The first of `keys` that has a rule in force for it."""
        rules = (self._rules.get((host, key)) for key in keys)
        return next((rule for rule in rules if rule and _in_force(rule)), None)

    def all(self) -> list[HostRule]:
        return list(filter(_in_force, self._rules.values()))

    def by_key(self) -> list[tuple[str, HostRule]]:
        return [(key, rule) for (_, key), rule in self._rules.items() if _in_force(rule)]

    async def replace_all(self, tx: Transaction, rules: Iterable[tuple[str, HostRule]]) -> None:
        await tx.run("DELETE FROM host_rules")
        await self._put(tx, rules)

    async def add(self, tx: Transaction, key: str, rules: Iterable[HostRule]) -> None:
        await tx.run("DELETE FROM host_rules WHERE until < ?", (time.time(),))
        await self._put(tx, [(key, rule) for rule in rules])

    async def remove(self, tx: Transaction, host: str, where: str | None) -> None:
        await tx.run(
            "DELETE FROM host_rules WHERE host = ? AND label = coalesce(?, label)", (host, where)
        )
        await self._follow(tx)

    def announce(self) -> None:
        self.changed.set()
        self.changed = asyncio.Event()

    async def _put(self, tx: Transaction, rules: Iterable[tuple[str, HostRule]]) -> None:
        await tx.run_many(
            "REPLACE INTO host_rules VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            [(key, *astuple(rule)) for key, rule in rules],
        )
        await self._follow(tx)

    async def _follow(self, tx: Transaction) -> None:
        rules = await _read(tx)
        tx.on_commit(lambda: setattr(self, "_rules", rules))
        tx.on_commit(self.announce)
        tx.on_commit(self.on_change)


async def _read(db: Reader) -> dict[tuple[str, str], HostRule]:
    return {
        (host, key): HostRule(host, bool(allowed), *rest)
        for key, host, allowed, *rest in await db.all("SELECT * FROM host_rules")
    }


def _in_force(rule: HostRule) -> bool:
    return rule.until is None or rule.until > time.time()
