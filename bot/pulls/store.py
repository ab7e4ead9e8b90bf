"""The tables of proposals and shipments."""

from dataclasses import replace
from typing import Any

from pydantic import TypeAdapter

from crewline.bot.pulls.values import Proposal, Shipment
from crewline.runner.storage import Reader, Schema, Transaction

SCHEMA = Schema(
    "pulls",
    [
        """
        CREATE TABLE proposals (group_id TEXT PRIMARY KEY, proposal TEXT NOT NULL);
        CREATE TABLE shipments (
            id INTEGER PRIMARY KEY,
            key TEXT NOT NULL UNIQUE,
            group_id TEXT NOT NULL,
            task TEXT NOT NULL,
            stage TEXT NOT NULL,
            shipment TEXT NOT NULL
        );
        CREATE INDEX shipments_of_group ON shipments (group_id);
        CREATE INDEX shipments_by_task ON shipments (task);
        CREATE INDEX shipments_due ON shipments (id) WHERE stage NOT IN ('working', 'ended');
        CREATE TABLE claimed_tasks (task INTEGER PRIMARY KEY, is_claimed INTEGER NOT NULL);
        CREATE TABLE owed_replies (
            group_id TEXT NOT NULL,
            shipment TEXT NOT NULL,
            position INTEGER NOT NULL,
            repository INTEGER NOT NULL,
            number INTEGER NOT NULL,
            comment INTEGER NOT NULL,
            reply TEXT,
            PRIMARY KEY (group_id, shipment, position)
        );
        """
    ],
)

_PROPOSAL = TypeAdapter(Proposal)
_SHIPMENT = TypeAdapter(Shipment)
_DUE = "stage NOT IN ('working', 'ended')"


async def proposal(db: Reader, group: str) -> Proposal | None:
    row = await db.one("SELECT proposal FROM proposals WHERE group_id = ?", (group,))
    return _PROPOSAL.validate_json(row["proposal"]) if row else None


async def proposal_of(db: Reader, shipment: Shipment) -> Proposal:
    found = await proposal(db, shipment.group)
    assert found is not None
    return found


async def newest_proposals(db: Reader, limit: int) -> list[Proposal]:
    rows = await db.all("SELECT proposal FROM proposals ORDER BY rowid DESC LIMIT ?", (limit,))
    return [_PROPOSAL.validate_json(row["proposal"]) for row in reversed(rows)]


async def propose(tx: Transaction, new: Proposal) -> None:
    """A group that has a proposal keeps it, with the new one's checkout. Distrust stays."""
    values = (new.group, _PROPOSAL.dump_json(new).decode())
    await tx.run("INSERT OR IGNORE INTO proposals VALUES (?, ?)", values)
    kept = await proposal(tx, new.group)
    assert kept is not None
    trusted = new.checkout.trusted and kept.checkout.trusted
    await amend(tx, new.group, checkout=replace(new.checkout, trusted=trusted))


async def amend(tx: Transaction, group: str, **changes: Any) -> None:
    found = await proposal(tx, group)
    assert found is not None
    text = _PROPOSAL.dump_json(replace(found, **changes)).decode()
    await tx.run("UPDATE proposals SET proposal = ? WHERE group_id = ?", (text, group))


async def add(tx: Transaction, new: Shipment) -> None:
    """Adding a key again does nothing."""
    await tx.run(
        "INSERT OR IGNORE INTO shipments VALUES (NULL, ?, ?, ?, ?, ?)",
        (new.key, new.group, new.task, new.stage, _SHIPMENT.dump_json(new).decode()),
    )


async def move(tx: Transaction, old: Shipment, new: Shipment) -> None:
    """Unless it has moved on: a quick task can end before its submission is noted."""
    await tx.run(
        "UPDATE shipments SET task = ?, stage = ?, shipment = ? WHERE key = ? AND stage = ?",
        (new.task, new.stage, _SHIPMENT.dump_json(new).decode(), old.key, old.stage),
    )


async def awaiting(db: Reader, task_key: str) -> Shipment | None:
    return await _one(db, "task = ? AND stage IN ('working', 'returning')", task_key)


async def next_due(db: Reader, group: str) -> Shipment | None:
    """One that has begun goes first: it knows the branch as it was, which another would move."""
    return await _one(db, f"group_id = ? AND {_DUE} ORDER BY stage = 'collecting', id", group)


async def latest(db: Reader, group: str) -> Shipment | None:
    """The oldest that is on its way, or else the last that did more than answer."""
    return await _one(db, "group_id = ? AND stage != 'ended' ORDER BY id", group) or await _one(
        db, "group_id = ? AND json_extract(shipment, '$.ending') != 'answered' ORDER BY -id", group
    )


async def groups_due(db: Reader) -> set[str]:
    return {row["group_id"] for row in await db.all(f"SELECT group_id FROM shipments WHERE {_DUE}")}


async def _one(db: Reader, condition: str, value: str) -> Shipment | None:
    row = await db.one(f"SELECT shipment FROM shipments WHERE {condition} LIMIT 1", (value,))
    return _SHIPMENT.validate_json(row["shipment"]) if row else None
