"""Work that the coordinator hands out. It enters the inbox, and goes on as a comment would."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, replace

from crewline.bot.commands import built_calls
from crewline.bot.commands.order import Parts
from crewline.bot.commands.parsing import REQUEST, Call
from crewline.bot.coordinator import codebase, requests
from crewline.bot.coordinator.notices import HOUR, Notices, thread_name
from crewline.bot.coordinator.requests import Request
from crewline.bot.github import Repository, Thread
from crewline.bot.intake import Happening, IssueFacts, Kind
from crewline.bot.intake.ids import id_for
from crewline.bot.publish import writes
from crewline.runner.errors import UserError
from crewline.runner.storage import Reader, Row, Schema, Transaction

_PATIENCE_SECONDS = 20
_LONGEST_SHOWN = 12_000


@dataclass(frozen=True)
class Tracking:
    """An issue that is yet to be opened."""

    control: Repository
    title: str
    code: Repository


class Delegations:
    SCHEMA = Schema(
        "delegations",
        [
            """
            CREATE TABLE delegations (
                id INTEGER PRIMARY KEY,
                request TEXT NOT NULL,
                at REAL NOT NULL,
                repository INTEGER NOT NULL,
                number INTEGER,
                title TEXT,
                code INTEGER,
                calls TEXT NOT NULL,
                subject TEXT UNIQUE,
                state TEXT NOT NULL DEFAULT 'new'
            );
            CREATE INDEX delegations_open ON delegations (id) WHERE state IN ('new', 'handed');
            """
        ],
    )

    def __init__(self, parts: Parts, notices: Notices) -> None:
        self._parts = parts
        self._notices = notices
        self.woken = asyncio.Event()
        self._moved = asyncio.Event()

    async def add(
        self, turn: str, request: Request, to: Thread | Tracking, set_up: list[Call], text: str
    ) -> Row:
        """The same call in the same turn is the same work, so a retry starts nothing more."""
        calls = built_calls.dump([*set_up, Call(REQUEST, text)])
        place = to if isinstance(to, Thread) else (to.title, to.code.id)
        id = id_for(repr((turn, place, calls)))
        async with self._parts.db.write() as tx:
            if not await tx.one("SELECT 1 FROM delegations WHERE id = ?", (id,)):
                await self._check_caps(tx, request)
                columns = await self._announce(tx, _key(id), request, to, text)
                await tx.run(
                    "INSERT INTO delegations (id, request, at, calls, repository, number, title,"
                    " code) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                    (id, request.key, time.time(), calls, *columns),
                )
                tx.on_commit(self.woken.set)
        return await self._outcome(id)

    async def advance(self) -> bool:
        """Take each a step further. Returns whether any is still on its way."""
        rows = await self._parts.db.all(
            "SELECT * FROM delegations WHERE state IN ('new', 'handed') ORDER BY at"
        )
        for row in rows:
            await (self._hand_over(row) if row["state"] == "new" else self._confirm(row))
        self._moved.set()
        self._moved = asyncio.Event()
        return bool(rows)

    async def _check_caps(self, tx: Transaction, request: Request) -> None:
        caps = self._parts.settings.coordinator
        [[for_request, in_hour]] = await tx.all(
            "SELECT total(request = ?), total(at > ?) FROM delegations",
            (request.key, time.time() - HOUR),
        )
        if for_request >= caps.tasks_per_request:
            raise UserError(
                f"One request of an operator's covers {caps.tasks_per_request} tasks, and this one"
                " has had them. Say what is left, and ask the operator whether to go on."
            )
        if in_hour >= caps.tasks_per_hour:
            raise UserError(
                f"You may hand out {caps.tasks_per_hour} tasks in an hour, and you have."
                " Tell the operator what is left."
            )

    async def _announce(
        self, tx: Transaction, key: str, request: Request, to: Thread | Tracking, text: str
    ) -> tuple[int, int | None, str | None, int | None]:
        """People see what the worker is asked. Returns the row's place."""
        outbox, output = self._parts.publisher.outbox, self._parts.publisher.filter
        origin = thread_name(self._parts, request.subject.thread)
        lead_in = f"From the coordinator in {origin}, for `{request.operator.login}`:"
        body = f"{lead_in}\n\n{output.markdown(text[:_LONGEST_SHOWN])}"
        if isinstance(to, Thread):
            await outbox.comment(tx, to, key, body)
            return to.repository, to.number, None, None
        title = output.inline(to.title)
        await outbox.issue(
            tx, to.control.id, key, title, f"Repository: {to.code.full_name}\n\n{body}"
        )
        return to.control.id, None, title, to.code.id

    async def _outcome(self, id: int) -> Row:
        with suppress(TimeoutError):
            async with asyncio.timeout(_PATIENCE_SECONDS):
                while True:
                    moved = self._moved
                    if (await self._row(id))["state"] in ("started", "failed"):
                        break
                    await moved.wait()
        return await self._row(id)

    async def _row(self, id: int) -> Row:
        [row] = await self._parts.db.all("SELECT * FROM delegations WHERE id = ?", (id,))
        return row

    async def _hand_over(self, row: Row) -> None:
        parts, number = self._parts, row["number"]
        if number is None:
            is_pending, number = await writes.issue_number(parts.db, _key(row["id"]))
            if is_pending:
                return
            if number is None:
                await self._fail(row, "GitHub would not open a tracking issue.", row["title"])
                return
        request = await requests.find(parts.db, row["request"])
        assert request is not None
        thread, now = Thread(row["repository"], number), int(parts.github.clock.now())
        order = Happening(
            Kind.DELEGATION, thread, row["id"], "", None, request.operator, row["calls"], now, now
        )
        async with parts.db.write() as tx:
            if row["code"]:
                await codebase.settle(tx, thread, row["code"])
                order = replace(order, issue=IssueFacts(row["title"], False, (), True, None))
            await parts.inbox.add(tx, [order])
            await tx.run(
                "UPDATE delegations SET state = 'handed', number = ?, subject = ? WHERE id = ?",
                (number, order.subject, row["id"]),
            )
            tx.on_commit(self.woken.set)

    async def _confirm(self, row: Row) -> None:
        db, subject = self._parts.db, (row["subject"],)
        if await db.one("SELECT 1 FROM inbox WHERE subject = ? AND outcome IS NULL", subject):
            return
        if await db.one(
            "SELECT 1 FROM calls WHERE subject = ? AND is_task AND state = 'done'", subject
        ):
            async with db.write() as tx:
                await tx.run("UPDATE delegations SET state = 'started' WHERE subject = ?", subject)
            return
        name = thread_name(self._parts, Thread(row["repository"], row["number"]))
        await self._fail(row, f"The task in {name} did not start. The operator can see why there.")

    async def _fail(self, row: Row, headline: str, untrusted: str = "") -> None:
        async with self._parts.db.write() as tx:
            await tx.run("UPDATE delegations SET state = 'failed' WHERE id = ?", (row["id"],))
            await self._notices.add(tx, _key(row["id"]), headline, untrusted, row["request"])


async def behind(db: Reader, task_key: str | None) -> str | None:
    """The operator's request behind a worker's task, if the coordinator handed that out."""
    if not task_key or not task_key.startswith(f"{Kind.DELEGATION}:"):
        return None
    subject = task_key.rpartition(":")[0]
    row = await db.one("SELECT request FROM delegations WHERE subject = ?", (subject,))
    return row["request"] if row else None


def _key(id: int) -> str:
    return f"delegation:{id}"
