"""Opens a request's group, and submits its task."""

import hashlib
import secrets
from dataclasses import replace
from typing import TYPE_CHECKING

from crewline.app.runs.commands import RunRequest
from crewline.runner.commands import PERSON, OpenGroup, SubmitTask
from crewline.runner.errors import UserError
from crewline.runner.messages.envelope import one_line
from crewline.runner.ports import Runner
from crewline.runner.tasks import admission
from crewline.runner.values import Checkout, Task
from crewline.runner.workspaces.commands import OpenLocalRepository

if TYPE_CHECKING:
    from crewline.bot.service import Bot


async def run_request(command: RunRequest, runner: Runner, bot: "Bot | None") -> Task:
    key = command.key
    name = hashlib.sha256(key.encode()).hexdigest()[:12] if key else secrets.token_hex(4)
    task = SubmitTask(
        *(f"run-{name}", command.text, PERSON),
        key=key,
        timeout_minutes=command.timeout_minutes,
        documents=command.documents,
    )
    admission.check(task)  # So that a refusal leaves no group behind.
    checkout = await _checkout(command, runner, bot)
    title = one_line(command.text)
    opening = OpenGroup(task.group, title, command.role, command.target, disposable=True)
    if checkout:
        opening = replace(opening, repository=checkout.name, on_hub=checkout.is_local)
    await runner.execute(opening)
    return await runner.execute(replace(task, checkout=checkout))


async def _checkout(command: RunRequest, runner: Runner, bot: "Bot | None") -> Checkout | None:
    name = command.repository
    if command.folder is not None:
        if name is not None:
            raise UserError("Give a repository or a folder, not both.")
        return await runner.execute(OpenLocalRepository(command.folder))
    if name is None:
        return None
    if bot is None:
        raise UserError("GitHub is not set up. Run `crewline setup`, or give a folder.")
    if (found := bot.repositories.named(name)) is None:
        raise UserError(
            f"The App is not installed on `{one_line(name)}`. Name one as `owner/name`."
        )
    return Checkout(
        str(found.id), found.default_branch, name=found.full_name, public=not found.private
    )
