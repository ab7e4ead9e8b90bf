"""The decisions table. Settling is one guarded update, so the first answer wins."""

import hashlib
import json
import time
from collections.abc import Collection, Sequence
from pathlib import Path

from crewline.runner.decisions.values import TERMINAL, Decision, Kind, State
from crewline.runner.events import DecisionOpened, DecisionSettled
from crewline.runner.files import replace_file
from crewline.runner.integrations.hook import REPLY
from crewline.runner.integrations.signals import Requested
from crewline.runner.journal import Journal
from crewline.runner.storage import Reader, Row, Schema, Transaction

SCHEMA = Schema(
    "decisions",
    [
        """
        CREATE TABLE decisions (
            number INTEGER PRIMARY KEY AUTOINCREMENT,
            group_id TEXT NOT NULL,
            top TEXT,
            agent TEXT NOT NULL,
            kind TEXT NOT NULL,
            tool TEXT NOT NULL,
            text TEXT NOT NULL,
            options TEXT NOT NULL,
            created_at REAL NOT NULL,
            task_key TEXT,
            ticket TEXT,              -- names the reply that a hook or plugin waits for
            rule TEXT,                -- equal for permissions that ask for exactly the same
            replied INTEGER NOT NULL DEFAULT 0,
            state TEXT NOT NULL DEFAULT 'open',
            settled_by TEXT,
            reply TEXT NOT NULL DEFAULT '',
            always INTEGER NOT NULL DEFAULT 0,
            key TEXT
        );
        CREATE INDEX open_decisions ON decisions (agent) WHERE state = 'open';
        CREATE INDEX standing_leave ON decisions (group_id, rule) WHERE always;
        CREATE INDEX unreplied ON decisions (agent) WHERE ticket IS NOT NULL AND NOT replied;
        """,
        "CREATE INDEX questions ON decisions (agent, created_at) WHERE kind = 'question';",
    ],
)

_NO_REASON = "The user did not allow this."


class Inbox:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    async def request(self, tx: Transaction, agent: str, asked: Requested) -> None:
        """For a hook or plugin that waits. What is always allowed here bothers nobody."""
        kind: Kind = "permission" if asked.tool else "question"
        row = await _insert(tx, agent, kind, asked.tool, asked.text, asked.options)
        rule = hashlib.sha256(repr((asked.tool, asked.text, asked.folder)).encode()).hexdigest()
        standing = await tx.one(
            "SELECT settled_by FROM decisions WHERE group_id = ? AND rule = ? AND always",
            (row["group_id"], rule),
        )
        outcome = ("allowed", standing["settled_by"]) if standing else ("open", None)
        await tx.run(
            "UPDATE decisions SET ticket = ?, rule = ?, state = ?, settled_by = ? WHERE number = ?",
            (asked.ticket, rule, *outcome, row["number"]),
        )
        if not standing:
            await self._journal.append(tx, DecisionOpened(row["group_id"], decision_from(row)))

    async def leave(
        self,
        tx: Transaction,
        agent: str,
        kind: Kind,
        text: str,
        options: Sequence[str] = (),
        task_key: str | None = None,
    ) -> Decision:
        """For an agent that ends its turn. It takes the place of its last one of this kind."""
        for row in await _open_of(tx, agent):
            if row["ticket"] is None and row["kind"] == kind:
                await self.settle(tx, row["number"], "withdrawn", reply=f"A newer {kind} came.")
        decision = decision_from(await _insert(tx, agent, kind, "", text, options, task_key))
        await self._journal.append(tx, DecisionOpened(decision.group, decision))
        return decision

    async def hold_hosts(
        self,
        tx: Transaction,
        group: str,
        agent: str,
        helper: str,
        hosts: Sequence[str],
        scopes: Sequence[str],
    ) -> int:
        text = "\n".join(hosts)
        if group:
            # Set-up runs before its task has started.
            task = await tx.one(
                "SELECT key FROM tasks WHERE agent = ? AND ended_at IS NULL"
                " ORDER BY state != 'running', id LIMIT 1",
                (agent,),
            )
            row = await _insert(
                tx, agent, "network", helper, text, scopes, task["key"] if task else None
            )
        else:
            [row] = await tx.all(
                "INSERT INTO decisions (group_id, agent, kind, tool, text, options, created_at)"
                " VALUES ('', ?, 'network', ?, ?, ?, ?) RETURNING *",
                (agent, helper, text, json.dumps(list(scopes)), time.time()),
            )
        decision = decision_from(row)
        await self._journal.append(tx, DecisionOpened(decision.group, decision))
        return decision.number

    async def asked_in(self, tx: Transaction, task: int) -> bool:
        """Whether the task left a question, whose answer takes the work further."""
        return bool(
            await tx.one(
                "SELECT 1 FROM tasks t JOIN decisions d USING (agent) WHERE t.id = ?"
                " AND kind = 'question' AND ticket IS NULL AND d.created_at >= t.started_at",
                (task,),
            )
        )

    async def settle(
        self,
        tx: Transaction,
        number: int,
        state: State,
        by: str | None = None,
        reply: str = "",
        *,
        always: bool = False,
        key: str | None = None,
    ) -> None:
        for row in await tx.all(
            "UPDATE decisions SET state = ?, settled_by = ?, reply = ?, always = ?, key = ?"
            " WHERE number = ? AND state = 'open' RETURNING *",
            (state, by, reply, always, key, number),
        ):
            await self._journal.append(tx, DecisionSettled(row["group_id"], decision_from(row)))

    async def close_requests(
        self, tx: Transaction, agent: str, still_open: Collection[str], *, at_terminal: bool
    ) -> None:
        """Their dialogs have gone, with no answer from us."""
        for row in await _open_of(tx, agent):
            if row["ticket"] is None or row["ticket"] in still_open:
                continue
            if at_terminal:
                await self.settle(tx, row["number"], "answered", TERMINAL)
            else:
                await self.settle(tx, row["number"], "withdrawn", reply="The turn has ended.")

    async def withdraw_all(self, tx: Transaction, agent: str) -> None:
        for row in await _open_of(tx, agent):
            await self.settle(tx, row["number"], "withdrawn", reply="The agent was stopped.")


async def end_standing_leave(tx: Transaction, group: str) -> None:
    await tx.run("UPDATE decisions SET rule = NULL WHERE group_id = ? AND always", (group,))


async def open_decisions(db: Reader, group: str | None) -> tuple[Decision, ...]:
    # The plus keeps SQLite from walking every decision in order.
    rows = await db.all(
        "SELECT d.* FROM decisions d LEFT JOIN agents a ON a.id = agent WHERE state = 'open'"
        " AND removed IS NOT 1 AND coalesce(?, d.group_id) IN (d.group_id, top) ORDER BY +number",
        (group,),
    )
    return tuple(map(decision_from, rows))


async def waiting(db: Reader, agent: str, ticket: str) -> Decision | None:
    row = await db.one(
        "SELECT * FROM decisions WHERE agent = ? AND state = 'open' AND ticket = ?", (agent, ticket)
    )
    return decision_from(row) if row else None


async def unreplied(db: Reader, agent: str) -> list[Row]:
    return await db.all(
        "SELECT * FROM decisions WHERE agent = ? AND ticket IS NOT NULL AND NOT replied"
        " AND state != 'open'",
        (agent,),
    )


def write_reply(folder: Path, row: Row) -> None:
    """`folder` is read-only to the run. Anything but a person's yes or answer is a refusal."""
    # What was chosen in a CLI's own dialog is not known.
    answered = row["state"] == "answered" and row["settled_by"] != TERMINAL
    granted = answered or row["state"] == "allowed"
    reply = {"granted": granted, "text": row["reply"] or ("" if granted else _NO_REASON)}
    replace_file(folder / f"{REPLY}{row['ticket']}", json.dumps(reply))


async def note_reply(tx: Transaction, agent: str, ticket: str) -> None:
    await tx.run(
        "UPDATE decisions SET replied = 1 WHERE agent = ? AND ticket = ? AND NOT replied"
        " AND state != 'open'",
        (agent, ticket),
    )


def decision_from(row: Row) -> Decision:
    return Decision(
        *(row["number"], row["group_id"], row["agent"], row["kind"], row["tool"], row["text"]),
        options=tuple(json.loads(row["options"])),
        created_at=row["created_at"],
        state=row["state"],
        by=row["settled_by"],
        reply=row["reply"],
        always=bool(row["always"]),
        task_key=row["task_key"],
        top=row["top"],
    )


async def _open_of(db: Reader, agent: str) -> list[Row]:
    return await db.all(
        "SELECT number, kind, ticket FROM decisions WHERE agent = ? AND state = 'open'", (agent,)
    )


async def _insert(
    tx: Transaction,
    agent: str,
    kind: Kind,
    tool: str,
    text: str,
    options: Sequence[str],
    task_key: str | None = None,
) -> Row:
    [row] = await tx.all(
        "INSERT INTO decisions (group_id, agent, kind, tool, text, options, created_at, top,"
        " task_key) SELECT group_id, id, ?, ?, ?, ?, ?,"
        " (SELECT top FROM groups WHERE id = group_id),"
        " coalesce(?, (SELECT key FROM tasks WHERE agent = agents.id"
        " AND ended_at IS NULL AND state = 'running' ORDER BY waiting, id))"
        " FROM agents WHERE id = ? RETURNING *",
        (kind, tool, text, json.dumps(list(options)), time.time(), task_key, agent),
    )
    return row
