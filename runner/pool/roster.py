"""The tables of groups, agents and runs."""

import time
from dataclasses import replace

from pydantic import TypeAdapter

from crewline.runner.errors import NotFound
from crewline.runner.events import AgentChanged
from crewline.runner.journal import Journal
from crewline.runner.messages.deliveries import Reminder
from crewline.runner.pool.records import Member, Run, Session, Wanted, Work
from crewline.runner.storage import Reader, Row, Schema, Transaction
from crewline.runner.values import Activity, Cause, Checkout

SCHEMA = Schema(
    "pool",
    [
        """
        CREATE TABLE groups (
            id TEXT PRIMARY KEY,
            title TEXT NOT NULL,
            checkout TEXT,
            checkout_instructions TEXT NOT NULL DEFAULT ''
        );
        CREATE TABLE agents (
            id TEXT PRIMARY KEY,
            group_id TEXT NOT NULL REFERENCES groups ON DELETE CASCADE,
            position INTEGER NOT NULL,
            name TEXT NOT NULL,
            integration TEXT NOT NULL,
            wanted TEXT NOT NULL DEFAULT 'stopped',
            hold TEXT,
            activity TEXT NOT NULL DEFAULT 'stopped',
            reason TEXT,
            since REAL NOT NULL,
            generation INTEGER NOT NULL DEFAULT 0,
            retired INTEGER NOT NULL DEFAULT 0,
            session TEXT
        );
        CREATE INDEX agents_of_group ON agents (group_id, position);
        CREATE TABLE runs (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            agent TEXT NOT NULL REFERENCES agents ON DELETE CASCADE,
            state TEXT,
            ended_at REAL,
            exit_status INTEGER
        );
        CREATE INDEX runs_of_agent ON runs (agent, ended_at);
        """
    ],
)

_RUN = TypeAdapter(Run)
_SESSION = TypeAdapter(Session)
_CHECKOUT = TypeAdapter(Checkout)


async def member(db: Reader, agent: str) -> Member:
    row = await db.one("SELECT * FROM agents WHERE id = ?", (agent,))
    if row is None:
        raise NotFound(f"There is no agent `{agent}`.")
    return _member(row)


async def members(db: Reader, group: str) -> list[Member]:
    rows = await db.all("SELECT * FROM agents WHERE group_id = ? ORDER BY position", (group,))
    return list(map(_member, rows))


async def needing_a_driver(db: Reader) -> list[str]:
    rows = await db.all(
        "SELECT agent FROM runs WHERE ended_at IS NULL UNION SELECT agent FROM deliveries"
        " WHERE state IN ('queued', 'pasted', 'received')"
    )
    return [row["agent"] for row in rows]


async def next_work(db: Reader, agent: str) -> Work | None:
    row = await db.one(
        """
        SELECT d.id AS delivery, d.message, d.tag, m.sender, m.text, d.misses, d.reminders,
            d.reminder, t.id AS task, t.key, t.checkout, t.time_limit, t.workspace_note,
            t.checkout IS NULL OR t.checkout IS g.checkout AS workspace_current
        FROM deliveries d
        JOIN messages m ON m.id = d.message
        JOIN groups g ON g.id = m.group_id
        JOIN tasks t ON t.message = m.id
        WHERE d.agent = ? AND d.state IN ('queued', 'pasted', 'received')
        ORDER BY d.id LIMIT 1
        """,
        (agent,),
    )
    if row is None:
        return None
    parsed = {
        "reminder": row["reminder"] and Reminder(row["reminder"]),
        "checkout": row["checkout"] and _CHECKOUT.validate_json(row["checkout"]),
    }
    return Work(**dict(row) | parsed)


async def workspace_of(db: Reader, group: str) -> tuple[Checkout | None, str]:
    """What the group's workspace was last prepared for, and that checkout's instructions."""
    [[checkout, instructions]] = await db.all(
        "SELECT checkout, checkout_instructions FROM groups WHERE id = ?", (group,)
    )
    return checkout and _CHECKOUT.validate_json(checkout), instructions


async def workspace_prepared(tx: Transaction, task: int, instructions: str) -> None:
    await tx.run(
        "UPDATE groups SET checkout = t.checkout, checkout_instructions = ? FROM tasks t"
        " WHERE t.id = ? AND groups.id = t.group_id AND t.checkout IS NOT NULL",
        (instructions, task),
    )


async def want(tx: Transaction, agent: str, wanted: Wanted) -> None:
    await tx.run("UPDATE agents SET wanted = ?, hold = NULL WHERE id = ?", (wanted, agent))


async def retire_run(tx: Transaction, agent: str) -> None:
    """Have the present run ended, whatever is wanted of the agent afterwards."""
    await tx.run("UPDATE agents SET retired = generation WHERE id = ?", (agent,))


async def hold(tx: Transaction, agent: str, cause: Cause) -> None:
    await tx.run("UPDATE agents SET hold = ? WHERE id = ?", (cause, agent))


async def release_holds(tx: Transaction, integration: str | None = None) -> list[str]:
    rows = await tx.all(
        "UPDATE agents SET hold = NULL"
        " WHERE hold IS NOT NULL AND integration = coalesce(?, integration) RETURNING id",
        (integration,),
    )
    return [row["id"] for row in rows]


async def show_activity(
    tx: Transaction, journal: Journal, before: Member, activity: Activity, reason: str | None
) -> None:
    if (activity, reason) == (before.activity, before.reason):
        return
    [row] = await tx.all(
        "UPDATE agents SET activity = ?, reason = ?, since = ? WHERE id = ? RETURNING *",
        (activity, reason, time.time(), before.id),
    )
    await journal.append(tx, AgentChanged(before.group, _member(row).view()))


async def live_run(db: Reader, agent: str) -> Run | None:
    row = await db.one("SELECT state FROM runs WHERE agent = ? AND ended_at IS NULL", (agent,))
    return _RUN.validate_json(row["state"]) if row else None


async def begin_run(tx: Transaction, agent: str, draft: Run) -> Run:
    [[number]] = await tx.all("INSERT INTO runs (agent) VALUES (?) RETURNING id", (agent,))
    await tx.run("UPDATE agents SET generation = ? WHERE id = ?", (draft.generation, agent))
    run = replace(draft, id=number)
    await save_run(tx, run)
    return run


async def save_run(tx: Transaction, run: Run) -> None:
    await tx.run("UPDATE runs SET state = ? WHERE id = ?", (_RUN.dump_json(run), run.id))


async def end_run(tx: Transaction, run: Run, exit_status: int | None) -> None:
    await tx.run(
        "UPDATE runs SET ended_at = ?, exit_status = ? WHERE id = ?",
        (time.time(), exit_status, run.id),
    )


async def save_session(tx: Transaction, agent: str, session: Session | None) -> None:
    stored = session and _SESSION.dump_json(session)
    await tx.run("UPDATE agents SET session = ? WHERE id = ?", (stored, agent))


def _member(row: Row) -> Member:
    return Member(
        id=row["id"],
        group=row["group_id"],
        name=row["name"],
        integration=row["integration"],
        wanted=Wanted(row["wanted"]),
        hold=row["hold"] and Cause(row["hold"]),
        activity=Activity(row["activity"]),
        reason=row["reason"],
        since=row["since"],
        generation=row["generation"],
        retired=row["retired"],
        session=row["session"] and _SESSION.validate_json(row["session"]),
    )
