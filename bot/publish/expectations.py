"""Which groups are threads, and who waits for each task's outcome."""

from dataclasses import dataclass

from crewline.bot.publish.subjects import Subject
from crewline.runner.storage import Reader, Schema, Transaction

SCHEMA = Schema(
    "publisher",
    [
        """
        CREATE TABLE expectations (
            id INTEGER PRIMARY KEY,
            task_key TEXT NOT NULL UNIQUE,
            group_id TEXT NOT NULL,
            subject TEXT NOT NULL,
            login TEXT NOT NULL
        );
        CREATE INDEX expectations_by_group ON expectations (group_id);
        CREATE TABLE published_events (cursor INTEGER NOT NULL);
        INSERT INTO published_events VALUES (0);
        """
    ],
)


@dataclass(frozen=True)
class Expectation:
    task_key: str
    subject: Subject
    login: str


async def add(tx: Transaction, group: str, expected: Expectation) -> None:
    await tx.run(
        "INSERT INTO expectations (task_key, group_id, subject, login) VALUES (?, ?, ?, ?)"
        " ON CONFLICT (task_key) DO UPDATE SET group_id = excluded.group_id",
        (expected.task_key, group, expected.subject.dump(), expected.login),
    )


async def groups(db: Reader) -> set[str]:
    return {row["group_id"] for row in await db.all("SELECT DISTINCT group_id FROM expectations")}


async def closest(db: Reader, group: str, task_key: str | None) -> Expectation:
    """That of the task, or else the latest in its group, which must be one of `groups`."""
    (row,) = await db.all(
        "SELECT task_key, subject, login FROM expectations WHERE group_id = ?"
        " ORDER BY task_key IS ? DESC, id DESC LIMIT 1",
        (group, task_key),
    )
    return Expectation(row["task_key"], Subject.load(row["subject"]), row["login"])


async def cursor(db: Reader) -> int:
    """The number of the last event that has been turned into writes."""
    (row,) = await db.all("SELECT cursor FROM published_events")
    return int(row["cursor"])


async def advance(tx: Transaction, number: int) -> None:
    await tx.run("UPDATE published_events SET cursor = ?", (number,))
