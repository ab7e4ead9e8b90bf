"""The table of races."""

from dataclasses import replace
from typing import Any

from pydantic import TypeAdapter

from crewline.bot.pulls.race.values import Race
from crewline.runner.storage import Reader, Schema, Transaction

SCHEMA = Schema(
    "races",
    [
        """
        CREATE TABLE races (
            id INTEGER PRIMARY KEY,
            key TEXT NOT NULL UNIQUE,
            group_id TEXT NOT NULL,
            stage TEXT NOT NULL,
            race TEXT NOT NULL
        );
        CREATE INDEX races_of_group ON races (group_id);
        CREATE INDEX races_due ON races (id) WHERE stage IN ('running', 'clearing');
        """
    ],
)

_RACE = TypeAdapter(Race)


async def get(db: Reader, key: str) -> Race:
    [row] = await db.all("SELECT race FROM races WHERE key = ?", (key,))
    return _RACE.validate_json(row["race"])


async def latest(db: Reader, group: str) -> Race | None:
    """Only that one can be open."""
    row = await db.one("SELECT race FROM races WHERE group_id = ? ORDER BY id DESC", (group,))
    return _RACE.validate_json(row["race"]) if row else None


async def keys_due(db: Reader) -> set[str]:
    rows = await db.all("SELECT key FROM races WHERE stage IN ('running', 'clearing')")
    return {row["key"] for row in rows}


async def add(tx: Transaction, race: Race) -> None:
    values = (race.key, race.group, race.stage, _RACE.dump_json(race).decode())
    await tx.run("INSERT INTO races VALUES (NULL, ?, ?, ?, ?)", values)


async def amend(tx: Transaction, key: str, **changes: Any) -> Race:
    race = replace(await get(tx, key), **changes)
    values = (race.stage, _RACE.dump_json(race).decode(), key)
    await tx.run("UPDATE races SET stage = ?, race = ? WHERE key = ?", values)
    return race


async def amend_entrant(tx: Transaction, key: str, number: int, **changes: Any) -> None:
    entrants = (await get(tx, key)).entrants
    changed = (replace(each, **changes) if each.number == number else each for each in entrants)
    await amend(tx, key, entrants=tuple(changed))
