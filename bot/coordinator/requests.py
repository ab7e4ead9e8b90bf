"""What operators have asked of the coordinator. All that it starts is charged to one of these."""

from dataclasses import dataclass

from crewline.bot.commands.order import Order
from crewline.bot.github import User
from crewline.bot.publish import Subject
from crewline.runner.storage import Database, Reader, Row, Schema

SCHEMA = Schema(
    "coordinator_requests",
    [
        """
        CREATE TABLE coordinator_requests (
            id INTEGER PRIMARY KEY,
            key TEXT NOT NULL UNIQUE,
            group_id TEXT NOT NULL,
            subject TEXT NOT NULL,
            operator INTEGER NOT NULL,
            login TEXT NOT NULL,
            barred INTEGER NOT NULL DEFAULT 0
        )
        """
    ],
)


@dataclass(frozen=True)
class Request:
    key: str
    group: str
    subject: Subject
    operator: User
    barred: bool = False
    """The coordinator has since read what an outsider may have swayed."""


async def note(order: Order) -> None:
    text, operator = order.entry.happening, order.operator
    subject = Subject.of(text)
    async with order.parts.db.write() as tx:
        await tx.run(
            "INSERT OR IGNORE INTO coordinator_requests VALUES (NULL, ?, ?, ?, ?, ?, 0)",
            (order.record.key, order.binding.group, subject.dump(), operator.id, operator.login),
        )


async def bar_all(db: Database) -> None:
    async with db.write() as tx:
        await tx.run("UPDATE coordinator_requests SET barred = 1 WHERE NOT barred")


async def find(db: Reader, key: str) -> Request | None:
    return _request(await db.one("SELECT * FROM coordinator_requests WHERE key = ?", (key,)))


async def latest(db: Reader) -> Request | None:
    return _request(await db.one("SELECT * FROM coordinator_requests ORDER BY id DESC LIMIT 1"))


def _request(row: Row | None) -> Request | None:
    if row is None:
        return None
    operator = User(row["operator"], row["login"])
    return Request(
        row["key"], row["group_id"], Subject.load(row["subject"]), operator, bool(row["barred"])
    )
