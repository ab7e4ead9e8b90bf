"""A schedule's run in a repository. It enters the inbox, and goes on as a comment would."""

import asyncio
from dataclasses import replace
from datetime import datetime
from itertools import count
from zoneinfo import ZoneInfo

from crewline.bot.commands.order import Parts
from crewline.bot.commands.retrying import pause_after
from crewline.bot.github import Json, Refused, Repository, User
from crewline.bot.intake import Kind, payloads
from crewline.bot.intake.ids import id_for
from crewline.bot.publish import writes
from crewline.bot.triggers.timetable import Run
from crewline.runner.errors import UserError


async def start_run(parts: Parts, run: Run) -> str:
    """As `timetable.InRepository`. The first operator who is listed by id is the requester."""
    try:
        repository = await _repository(parts, run.schedule.repository or "")
        user = await _read(parts, repository, f"/user/{parts.settings.operators.users[0]}")
        number = run.schedule.issue or await _open_issue(parts, repository, run)
        issue = await _read(parts, repository, f"{repository.path}/issues/{number}")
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


async def _repository(parts: Parts, name: str) -> Repository:
    if parts.repositories.named(name) is None:
        await parts.repositories.refresh()
    if (repository := parts.repositories.named(name)) is None:
        raise UserError(f"The App is not installed on {name}.")
    return repository


async def _open_issue(parts: Parts, repository: Repository, run: Run) -> int:
    zone = run.schedule.timezone
    day = datetime.fromtimestamp(run.due, ZoneInfo(zone) if zone else None)
    title = f"{run.schedule.title or run.name} ({day:%Y-%m-%d})"
    # Not the request: the repository may be public.
    body = f"The schedule `{run.name}` opened this issue. The agent answers below."
    key = f"{run.key}:{repository.id}"
    async with parts.db.write() as tx:
        await parts.publisher.outbox.issue(tx, repository.id, key, title, body)
    for looks in count():
        await asyncio.sleep(pause_after(looks))
        is_pending, number = await writes.issue_number(parts.db, key)
        if not is_pending:
            break
    if number is None:
        raise UserError(f"GitHub would not open an issue in {repository.full_name}.")
    return number


async def _read(parts: Parts, repository: Repository, path: str) -> Json:
    # No waiting here: the bot may be reopened meanwhile, and the timetable tries again.
    response = await parts.github.request("GET", path, installation=repository.installation)
    found: Json = response.json()
    return found
