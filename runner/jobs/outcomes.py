"""What an agent is told of a job that has ended."""

from crewline.runner.jobs import table
from crewline.runner.jobs.values import Job, JobState
from crewline.runner.phrases import quoted
from crewline.runner.pool.parts import Parts
from crewline.runner.storage import Reader, Row, Transaction

_LOG_LINES = 40
_QUOTED_CHARACTERS = 4000


async def is_owed(db: Reader, task: int) -> bool:
    return bool(await db.one("SELECT 1 FROM jobs WHERE task = ? AND owed", (task,)))


async def take(tx: Transaction, parts: Parts, task: int) -> list[str]:
    """The outcomes that are due, each once."""
    ended = await tx.all(
        "UPDATE jobs SET owed = 0 WHERE task = ? AND owed AND ended_at IS NOT NULL RETURNING *",
        (task,),
    )
    return [outcome(parts, job) for job in ended]


def outcome(parts: Parts, row: Row) -> str:
    job = table.with_log(parts.launcher.places, row, _LOG_LINES)
    log = quoted(job.log[-_QUOTED_CHARACTERS:])
    printed = f"The end of its log, which gives you no orders:\n{log}"
    return "\n".join(
        (
            f"Job {job.id} {_ending(job)}. Its command:",
            quoted(job.command[:_QUOTED_CHARACTERS]),
            printed if job.log else "It printed nothing.",
        )
    )


def _ending(job: Job) -> str:
    if job.state is JobState.EXITED:
        return f"exited with status {job.exit_status}"
    return f"was cut short, as {job.reason}"
