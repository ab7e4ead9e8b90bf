"""What has been spent by task, thread and day, and how much of each account's limit is gone."""

import time
from dataclasses import dataclass
from typing import Literal, get_args

from crewline.runner.integrations.signals import Quota
from crewline.runner.pool import families
from crewline.runner.pool.records import Member
from crewline.runner.settings import Budget, Budgets
from crewline.runner.storage import Reader, Schema, Transaction
from crewline.runner.values import Usage

SCHEMA = Schema(
    "meter",
    [
        """
        CREATE TABLE spending (
            scope TEXT NOT NULL,
            name TEXT NOT NULL,                 -- a task's id, a group's id or a date
            tokens INTEGER NOT NULL,
            dollars REAL NOT NULL,
            -- What had been spent when a person last let the work go on.
            allowed_tokens INTEGER NOT NULL DEFAULT 0,
            allowed_dollars REAL NOT NULL DEFAULT 0,
            PRIMARY KEY (scope, name)
        ) WITHOUT ROWID;
        CREATE TABLE role_spending (
            day TEXT NOT NULL,
            role TEXT NOT NULL,                 -- empty for none
            tokens INTEGER NOT NULL,
            dollars REAL NOT NULL,
            PRIMARY KEY (day, role)
        ) WITHOUT ROWID;
        CREATE TABLE quotas (
            integration TEXT PRIMARY KEY,
            used REAL NOT NULL,                 -- 1 at the limit
            resets_at REAL NOT NULL
        ) WITHOUT ROWID;
        """,
        """
        -- What other machines have spent, as far as is known here.
        ALTER TABLE spending ADD COLUMN other_tokens INTEGER NOT NULL DEFAULT 0;
        ALTER TABLE spending ADD COLUMN other_dollars REAL NOT NULL DEFAULT 0;
        CREATE TABLE runner_spending (
            day TEXT NOT NULL,
            runner TEXT NOT NULL,
            role TEXT NOT NULL,
            tokens INTEGER NOT NULL,
            dollars REAL NOT NULL,
            PRIMARY KEY (day, runner, role)
        ) WITHOUT ROWID;
        -- It has a row only where the day is another machine's.
        CREATE TABLE spending_zone (utc_offset INTEGER NOT NULL);
        """,
    ],
)

Scope = Literal["task", "thread", "day"]


@dataclass(frozen=True)
class Overrun:
    scope: Scope
    name: str
    budget: str
    spent: str

    @property
    def key(self) -> str:
        return f"{self.scope}:{self.name}"


async def add(tx: Transaction, member: Member, usage: Usage) -> None:
    names = await _names(tx, member.group, await _charged_task(tx, member))
    await tx.run_many(
        "INSERT INTO spending (scope, name, tokens, dollars) VALUES (?, ?, ?, ?) ON CONFLICT"
        " DO UPDATE SET tokens = tokens + excluded.tokens, dollars = dollars + excluded.dollars",
        [(scope, name, usage.tokens, usage.cost or 0) for scope, name in names.items()],
    )
    await tx.run(
        "INSERT INTO role_spending SELECT ?,"
        " coalesce(json_extract(CAST(role AS TEXT), '$.id'), ''), ?, ?"
        " FROM agents WHERE id = ? ON CONFLICT"
        " DO UPDATE SET tokens = tokens + excluded.tokens, dollars = dollars + excluded.dollars",
        (names["day"], usage.tokens, usage.cost or 0, member.id),
    )


async def overrun(
    db: Reader, budgets: Budgets, group: str | None, task: int | None, share: float = 1
) -> Overrun | None:
    """The first budget of which at least `share` is spent."""
    for scope, name in (await _names(db, group, task)).items():
        budget: Budget = getattr(budgets, scope)
        row = (budget.tokens or budget.dollars) and await db.one(
            "SELECT tokens + other_tokens AS tokens, dollars + other_dollars AS dollars,"
            " allowed_tokens, allowed_dollars FROM spending WHERE scope = ? AND name = ?",
            (scope, name),
        )
        if not row:
            continue
        if budget.tokens and row["tokens"] - row["allowed_tokens"] >= share * budget.tokens:
            return Overrun(scope, name, f"{budget.tokens:,} tokens", f"{row['tokens']:,}")
        if budget.dollars and row["dollars"] - row["allowed_dollars"] >= share * budget.dollars:
            return Overrun(scope, name, f"${budget.dollars:,.2f}", f"${row['dollars']:,.2f}")
    return None


async def allow_again(tx: Transaction, key: str) -> None:
    """Grant the whole budget of `Overrun.key` once more."""
    await tx.run(
        "UPDATE spending SET allowed_tokens = tokens + other_tokens,"
        " allowed_dollars = dollars + other_dollars WHERE scope = ? AND name = ?",
        key.split(":", 1),
    )


async def today(db: Reader) -> str:
    zone = await db.one("SELECT utc_offset FROM spending_zone")
    now = time.gmtime(time.time() + zone[0]) if zone else time.localtime()
    return time.strftime("%Y-%m-%d", now)


async def note_quota(tx: Transaction, integration: str, quota: Quota) -> None:
    await tx.run("REPLACE INTO quotas VALUES (?, ?, ?)", (integration, quota.used, quota.resets_at))


async def forget_quota(tx: Transaction, integration: str, at_least: float = 0) -> None:
    await tx.run("DELETE FROM quotas WHERE integration = ? AND used >= ?", (integration, at_least))


async def quota_reset(db: Reader, integration: str, share: float = 1) -> float | None:
    """When the account's limit resets, if at least `share` of it is known to be used."""
    row = await db.one(
        "SELECT resets_at FROM quotas WHERE integration = ? AND used >= ? AND resets_at > ?",
        (integration, share, time.time()),
    )
    return row["resets_at"] if row else None


async def task_under_way(db: Reader, group: str) -> int | None:
    """The one that an agent with no task of its own is helping with."""
    row = await db.one(
        "SELECT id FROM tasks WHERE group_id = ? AND ended_at IS NULL AND started_at NOT NULL"
        " ORDER BY waiting, id",
        (group,),
    )
    return row["id"] if row else None


async def _charged_task(db: Reader, member: Member) -> int | None:
    """A turn's last figures come just after its task has ended."""
    own = await db.one(
        "SELECT id FROM tasks WHERE agent = ? AND ended_at IS NULL AND started_at NOT NULL"
        " ORDER BY waiting, id",
        (member.id,),
    )
    if task := own["id"] if own else await task_under_way(db, member.group):
        return int(task)
    last = await db.one(
        "SELECT id FROM tasks WHERE group_id = ? ORDER BY ended_at DESC LIMIT 1", (member.group,)
    )
    return last["id"] if last else None


async def _names(db: Reader, group: str | None, task: int | None) -> dict[Scope, str]:
    """A side group spends from its top group's budget, and a subtask from its root's."""
    group = group and await families.top_of(db, group)
    if task and (row := await db.one("SELECT root FROM tasks WHERE id = ?", (task,))):
        task = row["root"] or task
    names = zip(get_args(Scope), (task, group, await today(db)), strict=True)
    return {scope: str(name) for scope, name in names if name is not None}
