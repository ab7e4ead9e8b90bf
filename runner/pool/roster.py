"""The tables of groups, agents and runs."""

import json
import time
from collections.abc import Collection, Sequence
from dataclasses import astuple, replace

from pydantic import TypeAdapter

from crewline.runner.assignments import Choice
from crewline.runner.errors import UserError
from crewline.runner.messages.deliveries import OPEN
from crewline.runner.names import unknown
from crewline.runner.pool.records import Member, Run, Session, Wanted
from crewline.runner.storage import Reader, Row, Schema, Transaction
from crewline.runner.values import Activity, Cause, Checkout, Usage

SCHEMA = Schema(
    "pool",
    [
        """
        CREATE TABLE groups (
            id TEXT PRIMARY KEY,
            title TEXT NOT NULL,
            declared INTEGER NOT NULL DEFAULT 0,
            position INTEGER NOT NULL DEFAULT 0,
            removed INTEGER NOT NULL DEFAULT 0,
            parent TEXT REFERENCES groups,
            top TEXT REFERENCES groups,  -- NULL unless it is a side group
            disposable INTEGER NOT NULL DEFAULT 0,
            slotless INTEGER NOT NULL DEFAULT 0,
            paused INTEGER NOT NULL DEFAULT 0,
            last_number INTEGER NOT NULL DEFAULT 0,
            read_number INTEGER NOT NULL DEFAULT 0,
            folder TEXT,  -- of its workspace, if that is not named after it
            checkout TEXT,
            checkout_instructions TEXT NOT NULL DEFAULT ''
        );
        CREATE INDEX side_groups ON groups (parent) WHERE parent IS NOT NULL;
        CREATE TABLE agents (
            id TEXT PRIMARY KEY,
            group_id TEXT NOT NULL REFERENCES groups,
            position INTEGER NOT NULL,
            name TEXT NOT NULL,
            integration TEXT NOT NULL,
            role TEXT,
            choice TEXT,
            made_by TEXT UNIQUE,
            removed INTEGER NOT NULL DEFAULT 0,

            wanted TEXT NOT NULL DEFAULT 'stopped',
            hold TEXT,
            generation INTEGER NOT NULL DEFAULT 0,
            retired INTEGER NOT NULL DEFAULT 0,
            running INTEGER NOT NULL DEFAULT 0,
            outdated INTEGER NOT NULL DEFAULT 0,
            crashes INTEGER NOT NULL DEFAULT 0,
            exit_status INTEGER,
            session TEXT,
            hops INTEGER NOT NULL DEFAULT 0,

            activity TEXT NOT NULL DEFAULT 'stopped',
            reason TEXT,
            since REAL NOT NULL,
            transitions INTEGER NOT NULL DEFAULT 0,
            trouble TEXT,
            progress TEXT,
            input INTEGER NOT NULL DEFAULT 0,
            output INTEGER NOT NULL DEFAULT 0,
            cache_read INTEGER NOT NULL DEFAULT 0,
            cache_write INTEGER NOT NULL DEFAULT 0,
            cost REAL
        );
        CREATE INDEX agents_of_group ON agents (group_id, position);
        CREATE TABLE transitions (
            agent TEXT NOT NULL REFERENCES agents,
            number INTEGER NOT NULL,
            at REAL NOT NULL,
            activity TEXT NOT NULL,
            reason TEXT,
            PRIMARY KEY (agent, number)
        ) WITHOUT ROWID;
        CREATE TRIGGER keep_recent_transitions AFTER UPDATE OF transitions ON agents BEGIN
            INSERT INTO transitions
                VALUES (new.id, new.transitions, new.since, new.activity, new.reason);
            DELETE FROM transitions WHERE agent = new.id AND number <= new.transitions - 20;
        END;
        CREATE TABLE runs (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            agent TEXT NOT NULL REFERENCES agents,
            state TEXT,
            ended_at REAL,
            exit_status INTEGER
        );
        CREATE UNIQUE INDEX live_runs ON runs (agent) WHERE ended_at IS NULL;
        """,
        """
        ALTER TABLE groups ADD COLUMN move TEXT;  -- that brought it here, and how far that has got
        ALTER TABLE agents ADD COLUMN past TEXT;  -- the entries of its brief from other machines
        """,
        "ALTER TABLE groups ADD COLUMN landed_at REAL NOT NULL DEFAULT 0;",
    ],
)

CHOICE = TypeAdapter(Choice)
_ADDRESSES = (
    "SELECT a.id, name, wanted, hold, hops, integration, choice, paused FROM agents a"
    " JOIN groups g ON g.id = group_id WHERE NOT a.removed"
)
_IS_OVER = (
    "EXISTS (SELECT 1 FROM endings WHERE group_id = g.id)"
    " AND NOT EXISTS (SELECT 1 FROM tasks WHERE group_id = g.id AND ended_at IS NULL)"
    " AND NOT EXISTS (SELECT 1 FROM agents WHERE group_id = g.id AND wanted != 'stopped')"
)
_RUN = TypeAdapter(Run)
SESSION = TypeAdapter(Session)
CHECKOUT = TypeAdapter(Checkout)


async def group_row(db: Reader, group: str) -> Row:
    if row := await db.one("SELECT * FROM groups WHERE id = ? AND NOT removed", (group,)):
        return row
    raise unknown("group", group, await group_ids(db))


async def group_ids(db: Reader, *, sides: bool = False, active: bool = False) -> list[str]:
    """`sides` adds side groups, and disposable ones that are over. `active` drops all that are."""
    rows = await db.all(
        "SELECT id FROM groups g WHERE NOT removed AND (:sides OR parent IS NULL)"
        f" AND NOT ((:active OR disposable AND NOT :sides) AND {_IS_OVER})"
        " ORDER BY declared DESC, position, rowid",
        {"sides": sides, "active": active},
    )
    return [row["id"] for row in rows]


async def is_over(db: Reader, group: str) -> bool:
    """Whether it has ended and is at rest."""
    return bool(await db.one(f"SELECT 1 FROM groups g WHERE id = ? AND {_IS_OVER}", (group,)))


async def exchanged_folders(db: Reader) -> dict[str, str]:
    rows = await db.all("SELECT id, folder FROM groups WHERE folder IS NOT NULL")
    return {row["id"]: row["folder"] for row in rows}


async def addresses(db: Reader, group: str) -> list[Row]:
    """Just enough of each of a group's agents to address it. The lead comes first."""
    rows = await db.all(f"{_ADDRESSES} AND group_id = ? ORDER BY a.position", (group,))
    if not rows:
        await group_row(db, group)
        raise UserError(f"The group `{group}` has no agents.")
    return rows


async def addresses_for(db: Reader, group: str, names: Collection[str]) -> list[Row]:
    """Enough of `addresses` to `pick` these names from: no others, if all are ids."""
    # The plus keeps SQLite from walking the group's index.
    rows = await db.all(
        f"{_ADDRESSES} AND +group_id = ? AND a.id IN (SELECT value FROM json_each(?))",
        (group, json.dumps(list(names))),
    )
    return rows if rows and len(rows) == len(names) else await addresses(db, group)


def pick(agents: Sequence[Row], name: str) -> Row:
    """The agent with this id, or else the only one with this name."""
    found = [row for row in agents if row["id"] == name] or [
        row for row in agents if row["name"].casefold() == name.casefold()
    ]
    if not found:
        raise unknown("agent", name, (row[key] for key in ("id", "name") for row in agents))
    if len(found) > 1:
        ids = ", ".join(row["id"] for row in found)
        raise UserError(f"Several agents are named `{name}`. Use an id: {ids}.")
    return found[0]


async def find(db: Reader, name: str, group: str | None = None) -> str:
    """The id of the agent that a person means."""
    if group is not None:
        return str(pick(await addresses(db, group), name)["id"])
    if await db.one("SELECT 1 FROM agents WHERE id = ? AND NOT removed", (name,)):
        return name
    return str(pick(await db.all("SELECT id, name FROM agents WHERE NOT removed"), name)["id"])


async def member(db: Reader, agent: str) -> Member:
    [row] = await db.all("SELECT * FROM agents WHERE id = ?", (agent,))
    return member_from(row)


async def needing_a_driver(db: Reader) -> list[str]:
    rows = await db.all(
        "SELECT agent FROM runs WHERE ended_at IS NULL"
        " UNION SELECT id FROM agents WHERE wanted = 'running'"
        f" UNION SELECT agent FROM deliveries WHERE {OPEN}"
    )
    return [row["agent"] for row in rows]


async def workspace_of(db: Reader, group: str) -> tuple[Checkout | None, str]:
    """What the group's workspace was last prepared for, and that checkout's instructions."""
    row = await group_row(db, group)
    checkout = row["checkout"] and CHECKOUT.validate_json(row["checkout"])
    return checkout, row["checkout_instructions"]


async def last_checkout(db: Reader, group: str) -> Checkout | None:
    """Also of a group that has moved to another machine, and has left its clone here."""
    row = await db.one("SELECT checkout FROM groups WHERE id = ? AND checkout NOT NULL", (group,))
    return CHECKOUT.validate_json(row["checkout"]) if row else None


async def workspace_prepared(tx: Transaction, task: int, instructions: str) -> None:
    await tx.run(
        "UPDATE groups SET checkout = t.checkout, checkout_instructions = ? FROM tasks t"
        " WHERE t.id = ? AND groups.id = t.group_id",
        (instructions, task),
    )


async def want(tx: Transaction, agent: str, wanted: Wanted) -> None:
    """A person's wish, which also gives a held or crashing agent a new chance."""
    await tx.run(
        "UPDATE agents SET wanted = iif(removed, 'stopped', ?), hold = NULL, crashes = 0"
        " WHERE id = ?",
        (wanted, agent),
    )
    if wanted is Wanted.STOPPED:
        await retire_run(tx, agent)


async def stand_down(tx: Transaction, agent: str, wanted: Wanted) -> None:
    """The driver's own retreat, which never undoes a person's stop."""
    await tx.run(
        "UPDATE agents SET wanted = ? WHERE id = ? AND wanted != 'stopped'", (wanted, agent)
    )


async def retire_run(tx: Transaction, agent: str) -> None:
    """Have the present run ended, whatever is wanted of the agent afterwards."""
    await tx.run("UPDATE agents SET retired = generation WHERE id = ?", (agent,))


async def retire_runs_before(tx: Transaction, group: str, moment: float) -> None:
    for row in await addresses(tx, group):
        for agent, run in (await live_runs(tx, row["id"])).items():
            if run.started_at < moment:
                await retire_run(tx, agent)


async def hold(tx: Transaction, agent: str, cause: Cause) -> None:
    await tx.run("UPDATE agents SET hold = ?, retired = generation WHERE id = ?", (cause, agent))


async def release_holds(tx: Transaction, integration: str | None = None) -> list[str]:
    """Those for a login. A new login of `integration` may also be free of its usage limit."""
    rows = await tx.all(
        "UPDATE agents SET hold = NULL WHERE integration = coalesce(?, integration)"
        " AND (hold = 'login' OR hold = 'usage_limit' AND ?) RETURNING id",
        (integration, integration is not None),
    )
    return [row["id"] for row in rows]


async def release_hold(tx: Transaction, agent: str, *causes: Cause) -> None:
    release = "UPDATE agents SET hold = NULL WHERE id = ? AND hold = ?"
    await tx.run_many(release, [(agent, cause) for cause in causes])


async def set_activity(tx: Transaction, agent: str, activity: Activity, reason: str | None) -> Row:
    [row] = await tx.all(
        "UPDATE agents SET activity = ?, reason = ?, since = ?, transitions = transitions + 1"
        " WHERE id = ? RETURNING *",
        (activity, reason, time.time(), agent),
    )
    return row


async def note_reading(tx: Transaction, agent: str, hops: int) -> None:
    """What the agent sends next is one hop further than what it read last."""
    await tx.run("UPDATE agents SET hops = ? WHERE id = ?", (hops, agent))


async def note_turn(tx: Transaction, agent: str, trouble: str | None) -> None:
    await tx.run("UPDATE agents SET trouble = ?, crashes = 0 WHERE id = ?", (trouble, agent))


async def add_usage(tx: Transaction, agent: str, usage: Usage) -> None:
    await tx.run(
        "UPDATE agents SET input = input + ?, output = output + ?, cache_read = cache_read + ?,"
        " cache_write = cache_write + ?, cost = coalesce(cost + ?, ?, cost) WHERE id = ?",
        (*astuple(usage), usage.cost, agent),
    )


async def live_runs(db: Reader, agent: str | None = None) -> dict[str, Run]:
    which, values = (" AND agent = ?", (agent,)) if agent else ("", ())
    rows = await db.all(f"SELECT agent, state FROM runs WHERE ended_at IS NULL{which}", values)
    return {agent: _RUN.validate_json(state) for agent, state in rows}


async def begin_run(tx: Transaction, agent: str, draft: Run) -> Run:
    [[number]] = await tx.all("INSERT INTO runs (agent) VALUES (?) RETURNING id", (agent,))
    await tx.run(
        "UPDATE agents SET generation = ?, running = 1, outdated = 0, trouble = NULL WHERE id = ?",
        (draft.generation, agent),
    )
    run = replace(draft, id=number)
    await save_run(tx, run)
    return run


async def save_run(tx: Transaction, run: Run) -> None:
    await tx.run("UPDATE runs SET state = ? WHERE id = ?", (_RUN.dump_json(run), run.id))


async def end_run(
    tx: Transaction, agent: str, run: Run, exit_status: int | None, crashes: int
) -> None:
    await tx.run(
        "UPDATE runs SET ended_at = ?, exit_status = ? WHERE id = ?",
        (time.time(), exit_status, run.id),
    )
    await tx.run(
        "UPDATE agents SET running = 0, exit_status = ?, crashes = ? WHERE id = ?",
        (exit_status, crashes, agent),
    )


async def save_session(tx: Transaction, agent: str, session: Session | None) -> None:
    stored = session and SESSION.dump_json(session)
    await tx.run("UPDATE agents SET session = ? WHERE id = ?", (stored, agent))


def member_from(row: Row) -> Member:
    return Member(
        id=row["id"],
        group=row["group_id"],
        integration=row["integration"],
        wanted=Wanted(row["wanted"]),
        hold=row["hold"] and Cause(row["hold"]),
        activity=Activity(row["activity"]),
        reason=row["reason"],
        since=row["since"],
        generation=row["generation"],
        retired=row["retired"],
        crashes=row["crashes"],
        session=row["session"] and SESSION.validate_json(row["session"]),
        choice=row["choice"] and CHOICE.validate_json(row["choice"]),
    )
