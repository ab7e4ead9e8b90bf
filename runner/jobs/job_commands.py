"""The commands on jobs."""

import asyncio
import time
from dataclasses import dataclass, replace

from crewline.runner.errors import TooLarge, UserError
from crewline.runner.events import JobChanged
from crewline.runner.jobs import table
from crewline.runner.jobs.commands import GetJob, ListJobs, StartJob, StopJob
from crewline.runner.jobs.supervised import Supervised
from crewline.runner.jobs.values import Job
from crewline.runner.jobs.watchers import Watchers
from crewline.runner.logins import Account
from crewline.runner.messages.envelope import check_text
from crewline.runner.pool import backlog, roster
from crewline.runner.pool.drivers import SETTLE_SECONDS, Drivers
from crewline.runner.pool.launcher import job_confinement
from crewline.runner.pool.parts import Parts
from crewline.runner.pool.records import Member, Run, Wanted
from crewline.runner.sandbox import Confinement
from crewline.runner.storage import Reader

MAX_COMMAND_CHARACTERS = 10_000
MOST_RUNNING = 8
"""For each agent."""
_LISTED = 50
# Python holds back what it prints to a pipe, which would leave the log empty for hours.
JOB_ENVIRONMENT = {"PYTHONUNBUFFERED": "1", "TERM": "dumb"}


@dataclass(frozen=True)
class JobCommands:
    parts: Parts
    drivers: Drivers
    watchers: Watchers

    async def start_job(self, command: StartJob) -> Job:
        parts, agent, line = self.parts, command.agent, command.command
        seconds = self._checked_seconds(command)
        await self.drivers.catch_up(agent)
        confinement = await self._confinement(*await _at_work(parts.db, agent))
        worksites = parts.launcher.worksites
        async with parts.db.write() as tx:
            member, run = await _at_work(tx, agent)
            work = run.paste and await backlog.next_work(tx, agent, only=run.paste.delivery)
            if run.paste and not work:
                raise UserError("What you were working on has been cancelled.")
            task = work.task if work else None
            running = await tx.all(
                "SELECT * FROM jobs WHERE agent = ? AND ended_at IS NULL AND NOT stopping", (agent,)
            )
            for row in running:
                # An agent calls again if the service died before it could answer.
                if (row["command"], row["task"]) == (line, task):
                    return table.job_from(row)
            if len(running) >= MOST_RUNNING:
                raise UserError(f"You have {MOST_RUNNING} jobs running, which is the limit.")
            [row] = await tx.all(
                "INSERT INTO jobs (group_id, agent, task, command, started_at)"
                " VALUES (?, ?, ?, ?, ?) RETURNING *",
                (member.group, agent, task, line, time.time()),
            )
            job = table.job_from(row)
            process = Supervised(parts, table.KIND, str(job.id))
            process.make_folders()
            confinement = replace(confinement, sockets=process.sockets, name=process.pane)
            launch = worksites.sandbox.launch(shell_line(line), confinement)
            process.prepare(launch, worksites.frozen.get(agent, ()), seconds)
            await parts.journal.append(tx, JobChanged(job.group, job))
            tx.on_commit(lambda: self.watchers.wake(str(job.id)))
        return job

    async def get_job(self, command: GetJob) -> Job:
        row = await table.row_of(self.parts.db, command.job, command.agent)
        job = table.with_log(self.parts.launcher.places, row, command.lines)
        if command.agent and row["ended_at"] and row["owed"]:
            async with self.parts.db.write() as tx:
                await tx.run("UPDATE jobs SET owed = 0 WHERE id = ?", (job.id,))
        return job

    async def stop_job(self, command: StopJob) -> Job:
        async with self.parts.db.write() as tx:
            await table.row_of(tx, command.job, command.agent)
            who = "its agent" if command.agent else "the operator"
            await tx.run(
                "UPDATE jobs SET stopping = 1, owed = ?, reason = ?"
                " WHERE id = ? AND ended_at IS NULL AND NOT stopping",
                (not command.agent, f"{who} stopped it", command.job),
            )
        await asyncio.wait([self.watchers.wake(str(command.job))], timeout=SETTLE_SECONDS)
        return await self.get_job(GetJob(command.job, table.GLANCE_LINES, command.agent))

    async def list_jobs(self, command: ListJobs) -> tuple[Job, ...]:
        if command.group is not None:
            await roster.group_row(self.parts.db, command.group)
        whose, jobs = "1" if command.group is None else "group_id = :group", list[Job]()
        for which in ("ended_at IS NULL", "ended_at IS NOT NULL"):
            rows = await self.parts.db.all(
                f"SELECT * FROM jobs WHERE {whose} AND {which} ORDER BY id DESC LIMIT :most",
                {"group": command.group, "most": _LISTED - len(jobs)},
            )
            jobs += map(table.job_from, rows)
        return tuple(jobs)

    def _checked_seconds(self, command: StartJob) -> float:
        check_text(command.command)
        if "\0" in command.command:
            raise UserError("A command cannot hold a NUL character.")
        if len(command.command) > MAX_COMMAND_CHARACTERS:
            raise TooLarge(
                f"A command takes up to {MAX_COMMAND_CHARACTERS:,} characters. Put it in a script."
            )
        most = self.parts.settings.limits.job_minutes
        minutes = most if command.minutes is None else command.minutes
        if not 0 < minutes <= most:
            raise UserError(
                f"`minutes` must be over 0 and at most {most:g} (`limits.job_minutes`)."
            )
        return minutes * 60

    async def _confinement(self, member: Member, run: Run) -> Confinement:
        """The agent's own, without its home and environment, which hold its login and token."""
        parts, launcher = self.parts, self.parts.launcher
        account = Account.of(parts.settings, launcher.places, member.integration, member.id)
        workspace = await roster.workspace_of(parts.db, member.group)
        blueprint = await launcher.blueprint(
            parts.settings, member, account, run.session, workspace, run.planning
        )
        spec = blueprint.spec
        if blueprint.prompt_digest != run.prompt_digest:
            raise UserError("Your settings have changed. You can start jobs after a restart.")
        if spec.prompts != "none" or (spec.read_only and not spec.sandboxed):
            raise UserError(
                "A job would bypass the approval that your commands need, so you cannot start one."
                " Run the command with your own tools."
            )
        folders = launcher.folders(member.id)
        folders.job_home.mkdir(mode=0o700, exist_ok=True)
        return job_confinement(blueprint, folders, JOB_ENVIRONMENT)


def shell_line(line: str) -> tuple[str, ...]:
    """In bash where there is one, as that is what people and models write."""
    return ("/bin/sh", "-c", 'exec "$SHELL" -c -- "$0"', line)


async def _at_work(db: Reader, agent: str) -> tuple[Member, Run]:
    run = (await roster.live_runs(db, agent)).get(agent)
    if run is None or (member := await roster.member(db, agent)).wanted is Wanted.STOPPED:
        raise UserError(f"`{agent}` is not running, so it cannot start a job.")
    return member, run
