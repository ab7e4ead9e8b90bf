"""A schedule's run in a repository. It enters the inbox, and goes on as a comment would."""

from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

from crewline.bot.commands import issues
from crewline.bot.commands.order import Parts
from crewline.bot.github import Refused, Repository, User
from crewline.bot.intake import Kind, payloads
from crewline.bot.intake.ids import id_for
from crewline.bot.triggers.timetable import Run
from crewline.runner.errors import UserError


async def start_run(parts: Parts, run: Run) -> str:
    """As `timetable.InRepository`. The first operator who is listed by id is the requester."""
    try:
        repository = await issues.installed(parts, run.schedule.repository or "")
        user = await issues.read(parts, repository, f"/user/{parts.settings.operators.users[0]}")
        number = run.schedule.issue or await _open_issue(parts, repository, run)
        issue = await issues.read(parts, repository, f"{repository.path}/issues/{number}")
    except Refused as error:
        if error.status not in (404, 410):
            raise
        raise UserError(f"{error}. Check its `repository` and `issue`.") from error
    if issue["state"] != "open":
        raise UserError(f"{repository.full_name}#{number} is closed.")
    now = int(parts.github.clock.now())
    request = replace(
        payloads.issue_body(repository.id, issue),
        kind=Kind.SCHEDULE,
        object_id=id_for(run.key),
        node_id="",
        author=None,
        actor=User.parse(user),
        body=run.schedule.request,
        created_at=now,
        at=now,
    )
    async with parts.db.write() as tx:
        await parts.inbox.add(tx, [request])
    return f"{request.subject}:"


async def _open_issue(parts: Parts, repository: Repository, run: Run) -> int:
    zone = run.schedule.timezone
    day = datetime.fromtimestamp(run.due, ZoneInfo(zone) if zone else None)
    title = f"{run.schedule.title or run.name} ({day:%Y-%m-%d})"
    # Not the request: the repository may be public.
    body = f"The schedule `{run.name}` opened this issue. The agent answers below."
    key = f"{run.key}:{repository.id}"
    return await issues.open_issue(parts, repository, key, title, body)
