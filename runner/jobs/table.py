"""The jobs table."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from crewline.runner.errors import NotFound
from crewline.runner.jobs import logs
from crewline.runner.jobs.values import Job, JobState
from crewline.runner.places import Places
from crewline.runner.storage import Reader, Row, Schema, is_row_id
from crewline.runner.values import Group

SCHEMA = Schema(
    "jobs",
    [
        """
        CREATE TABLE jobs (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            group_id TEXT NOT NULL REFERENCES groups,
            agent TEXT NOT NULL REFERENCES agents,
            task INTEGER REFERENCES tasks,
            command TEXT NOT NULL,
            state TEXT NOT NULL DEFAULT 'running',
            started_at REAL NOT NULL,
            ended_at REAL,
            exit_status INTEGER,
            reason TEXT,
            stopping INTEGER NOT NULL DEFAULT 0,
            owed INTEGER NOT NULL DEFAULT 1  -- Its agent has yet to be given the outcome.
        );
        CREATE INDEX jobs_of_agent ON jobs (agent);
        CREATE INDEX jobs_of_task ON jobs (task);
        CREATE INDEX running_jobs ON jobs (id) WHERE ended_at IS NULL;
        CREATE TRIGGER stop_jobs_with_task AFTER UPDATE OF state ON tasks
        WHEN new.state = 'cancelled' BEGIN
            UPDATE jobs SET stopping = 1, owed = 0, reason = 'its task was cancelled'
            WHERE task = new.id AND ended_at IS NULL AND owed;
        END;
        CREATE TRIGGER stop_jobs_with_agent AFTER UPDATE OF wanted ON agents
        WHEN new.wanted = 'stopped' BEGIN
            UPDATE jobs SET stopping = 1, owed = 0, reason = 'its agent was stopped'
            WHERE agent = new.id AND ended_at IS NULL AND owed;
        END;
        """,
        "CREATE INDEX jobs_of_group ON jobs (group_id);",
    ],
)

KIND = "jobs"
GLANCE_LINES = 5


def folder_of(places: Places, job: int) -> Path:
    return places.state / KIND / str(job)


async def row_of(db: Reader, job: int, agent: str | None = None) -> Row:
    """With `agent`, only one of its own."""
    row = is_row_id(job) and await db.one(
        "SELECT * FROM jobs WHERE id = ? AND agent = coalesce(?, agent)", (job, agent)
    )
    if not row:
        raise NotFound(f"{'You have' if agent else 'There is'} no job {job}.")
    return row


async def with_jobs(db: Reader, places: Places, groups: Sequence[Group]) -> tuple[Group, ...]:
    rows = await db.all("SELECT * FROM jobs WHERE ended_at IS NULL ORDER BY id")

    def jobs(group: Group) -> tuple[Job, ...]:
        own = (row for row in rows if row["group_id"] == group.id)
        return tuple(with_log(places, row, GLANCE_LINES) for row in own)

    return tuple(replace(group, jobs=jobs(group)) if rows else group for group in groups)


def with_log(places: Places, row: Row, lines: int) -> Job:
    return replace(job_from(row), log=logs.tail(folder_of(places, row["id"]), lines))


def job_from(row: Row) -> Job:
    return Job(
        id=row["id"],
        group=row["group_id"],
        agent=row["agent"],
        task=row["task"],
        command=row["command"],
        state=JobState(row["state"]),
        started_at=row["started_at"],
        ended_at=row["ended_at"],
        exit_status=row["exit_status"],
        reason=row["reason"],
    )
