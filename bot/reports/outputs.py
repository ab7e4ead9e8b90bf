"""A row for each report and attached file."""

import time
from dataclasses import astuple, dataclass, fields

from crewline.runner.errors import UserError
from crewline.runner.storage import Reader, Schema, Transaction

SCHEMA = Schema(
    "outputs",
    [
        """
        CREATE TABLE outputs (
            group_id TEXT NOT NULL,
            task INTEGER NOT NULL,
            is_report INTEGER NOT NULL,
            name TEXT NOT NULL,
            caption TEXT NOT NULL,
            file TEXT NOT NULL,
            url TEXT,
            problem TEXT,
            at REAL NOT NULL,
            UNIQUE (task, file)
        );
        CREATE INDEX outputs_by_time ON outputs (at);
        """
    ],
)

NO_TASK = 0
PER_GROUP_HOUR = 20
PER_HOUR = 100
"""Each is one of the 500 writes that GitHub allows in an hour."""


@dataclass(frozen=True)
class Output:
    group_id: str
    task: int
    is_report: bool
    name: str
    caption: str
    """Filtered. For a report, its outcome."""
    file: str
    """Its path in the group's outputs folder."""
    url: str | None
    problem: str | None
    """Why it has no `url`."""
    at: float


_SELECT = f"SELECT {', '.join(field.name for field in fields(Output))} FROM outputs"


async def save(tx: Transaction, output: Output) -> None:
    await tx.run("REPLACE INTO outputs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", astuple(output))


async def of_task(db: Reader, group: str, task: int) -> list[Output]:
    """The newest under each name, so a second report or screenshot replaces the first."""
    rows = await db.all(f"{_SELECT} WHERE task = ? AND group_id = ? ORDER BY rowid", (task, group))
    outputs = (Output(*row) for row in rows)
    return list({(each.is_report, each.name): each for each in outputs}.values())


async def reports(db: Reader, group: str | None = None, limit: int = 20) -> list[Output]:
    """Newest first."""
    rows = await db.all(
        f"{_SELECT} WHERE is_report AND group_id = coalesce(?, group_id) ORDER BY at DESC LIMIT ?",
        (group, limit),
    )
    return [Output(*row) for row in rows]


async def require_room(db: Reader, group: str, *, is_report: bool) -> None:
    """Reports are counted apart, so that files never keep an agent from wrapping up."""
    ((everyones, own),) = await db.all(
        "SELECT count(*), total(group_id = ?) FROM outputs WHERE at > ? AND is_report = ?",
        (group, time.time() - 3600, is_report),
    )
    kind = "reports" if is_report else "files"
    if own >= PER_GROUP_HOUR:
        raise UserError(f"Your group has had its {PER_GROUP_HOUR} {kind} for this hour.")
    if everyones >= PER_HOUR:
        raise UserError(f"The agents together have had their {PER_HOUR} {kind} for this hour.")
