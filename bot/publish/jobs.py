"""Running jobs, as a dashboard shows them."""

from collections.abc import Sequence

from crewline.bot.publish import wording
from crewline.bot.publish.filter import OutputFilter
from crewline.runner.jobs.values import Job

WAITING = "⏳ **Waiting for a job**"
_SHOWN = 3
_COMMAND = 80
_LOG = 1000


def sections(jobs: Sequence[Job], output: OutputFilter, now: float, *, private: bool) -> list[str]:
    """A public thread learns only that a job runs."""
    shown = []
    for job in jobs[:_SHOWN]:
        heading = f"**Job {job.id}** · {wording.elapsed(now - job.started_at)}"
        shown.append(f"{heading} · {output.inline(job.command, _COMMAND)}" if private else heading)
        if private and job.log:
            shown.append(output.code(job.log, _LOG))
    if len(jobs) > _SHOWN:
        shown.append(f"More jobs: {len(jobs) - _SHOWN}")
    return shown
