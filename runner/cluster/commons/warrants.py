"""What the hub has itself handed to the groups elsewhere. It bounds what a runner may claim."""

import time
from collections import defaultdict
from dataclasses import replace
from itertools import product

from pydantic import TypeAdapter

from crewline.runner.cluster.directory import ID_RANGE, Directory
from crewline.runner.commands import SubmitTask
from crewline.runner.memory import audiences, records, store
from crewline.runner.memory.values import Audiences, Circumstances
from crewline.runner.pruning import prune
from crewline.runner.settings import RunnerSettings
from crewline.runner.storage import Database, Reader, Schema, Transaction
from crewline.runner.values import Checkout, MemoryAccess

SCHEMA = Schema(
    "cluster-warrants",
    [
        """
        CREATE TABLE warrants (
            top TEXT NOT NULL,
            kind TEXT NOT NULL,  -- a checkout, an access to memory, or a digest of a person's words
            value TEXT NOT NULL,
            group_id TEXT NOT NULL,
            at REAL NOT NULL,
            UNIQUE (top, kind, value, group_id)
        );
        """
    ],
)

_CHECKOUT: TypeAdapter[Checkout | None] = TypeAdapter(Checkout | None)


async def note_task(tx: Transaction, directory: Directory, task: SubmitTask) -> None:
    group, top, access = task.group, directory.top_of(task.group), task.memory or MemoryAccess()
    if task.checkout or not await tx.one(
        "SELECT 1 FROM warrants WHERE (top, kind, group_id) = (?, 'checkout', ?)", (top, group)
    ):
        await _note(tx, top, "checkout", _essence(task.checkout), group)
    stored = audiences.ACCESS.dump_json(MemoryAccess(access.read, access.write)).decode()
    await _note(tx, top, "access", stored, group)
    if records.is_persons(task.requester, task.key, task.owner, briefed=task.briefed):
        await _note(tx, top, "words", store.digest(task.text), group)


async def note_checkout(
    db: Database,
    directory: Directory,
    group: str,
    checkout: Checkout,
    claimed: Checkout | None = None,
) -> None:
    """For one that comes with no task. An echo of the runner's `claimed` vouches for nothing."""
    if (essence := _essence(checkout)) != _essence(claimed):
        top = directory.top_of(group)
        await db.write_together(lambda tx: _note(tx, top, "checkout", essence, group))


async def last_checkout(db: Reader, group: str, top: str) -> Checkout | None:
    """The group's own, or else its top group's."""
    row = await db.one(
        "SELECT value FROM warrants WHERE (top, kind) = (?1, 'checkout') AND group_id IN (?1, ?2)"
        " AND value != 'null' ORDER BY group_id = ?2 DESC, rowid DESC",
        (top, group),
    )
    return _CHECKOUT.validate_json(row[0]) if row else None


async def are_persons_words(db: Reader, top: str, text: str) -> bool:
    query = "SELECT 1 FROM warrants WHERE (top, kind, value) = (?, 'words', ?)"
    return bool(await db.one(query, (top, store.digest(text))))


async def handed(db: Reader, directory: Directory, top: str) -> list[Circumstances]:
    """All that a task of this group or its side groups can rightly be in, the latest last."""
    checkouts = defaultdict[str, list[Checkout | None]](list)
    accesses = defaultdict[str, list[MemoryAccess]](list)
    for kind, value, group in await db.all(
        "SELECT kind, value, group_id FROM warrants"
        " WHERE top = ? AND kind IN ('access', 'checkout') ORDER BY rowid",
        (top,),
    ):
        if kind == "access":
            accesses[group].append(audiences.ACCESS.validate_json(value))
        else:
            checkouts[group].append(_CHECKOUT.validate_json(value))
    if not accesses and (placement := directory.placement(top)) and not placement.repository:
        return [Circumstances(0, top, top)]  # It has had only messages.
    return [
        Circumstances(0, group, top, checkout=checkout, asked=asked)
        for group, asks in accesses.items()
        for checkout, asked in product(checkouts[group], asks)
    ]


def within(
    settings: RunnerSettings, rightful: list[Circumstances], claimed: Audiences
) -> Audiences:
    bounds = [audiences.of(settings, each) for each in rightful]
    readable = {audience for each in bounds for audience in each.read}
    may_write = any(each.write == claimed.write for each in bounds)
    read = tuple(each for each in claimed.read if each in readable)
    return Audiences(read, claimed.write if may_write else None)


async def forget(db: Database, before: float) -> None:
    """After the tasks of other machines have been forgotten."""
    old = "SELECT rowid FROM warrants WHERE kind = 'words' AND at < ?"
    await prune(db, old, (before,), ["DELETE FROM warrants WHERE rowid IN {keys}"])
    orphans = (
        "SELECT rowid FROM memory_injections WHERE task >= ? AND json_extract(record, '$.at') < ?"
        " AND task NOT IN (SELECT id FROM remote_tasks)"
    )
    gone = "DELETE FROM memory_injections WHERE rowid IN {keys}"
    await prune(db, orphans, (ID_RANGE, before), [gone])


def _essence(checkout: Checkout | None) -> str:
    """Only what memory goes by, so that each commit is not one more row."""
    bare = checkout and replace(checkout, base="", ref=None, commit=None, author=None, export=False)
    return _CHECKOUT.dump_json(bare).decode()


async def _note(tx: Transaction, top: str, kind: str, value: str, group: str) -> None:
    await tx.run(
        "REPLACE INTO warrants VALUES (?, ?, ?, ?, ?)", (top, kind, value, group, time.time())
    )
