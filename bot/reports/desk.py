"""Takes in agents' files and reports: on disk first, then on GitHub, then under the answer."""

import asyncio
import hashlib
import re
import time
import unicodedata
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from crewline.bot.commands.order import Parts
from crewline.bot.github import Thread
from crewline.bot.reports import outputs, wording
from crewline.bot.reports.assets import Assets
from crewline.bot.reports.outputs import NO_TASK, Output
from crewline.bot.reports.report import WrapUp, check
from crewline.bot.tools.toolbox import BotTool, Seat
from crewline.runner.commands import Command, GetGroup
from crewline.runner.errors import UserError
from crewline.runner.offers import Answer, Asker
from crewline.runner.outputs.commands import KeepOutput, ReadWorkspaceFile
from crewline.runner.values import Task

MAX_FILE_BYTES = 10 * 1024 * 1024
_LONGEST_NAME = 80
_REPORT = "report.md"


@dataclass(frozen=True)
class AttachFile(Command[Answer]):
    """Show a file to people: a screenshot, a log, a table. It is linked under your answer."""

    path: str
    """A file of up to 10 MiB in your workspace: an absolute path, or one from its top."""
    caption: str = ""
    """One line on what it shows."""


class Desk:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._assets = Assets(parts)
        self._filter = parts.publisher.filter
        self._admitting = asyncio.Lock()
        self.tools = [
            BotTool("attach_file", AttachFile, self._attach),
            BotTool("wrap_up", WrapUp, self._wrap_up),
        ]

    async def links(self, task: Task, thread: Thread) -> str:
        """What goes under a task's outcome."""
        repository = self._parts.repositories.get(thread.repository)
        made = await outputs.of_task(self._parts.db, task.group, task.id)
        return wording.links(made, private=repository is not None and repository.private)

    async def _attach(self, seat: Seat, request: AttachFile) -> Answer:
        reading = ReadWorkspaceFile(seat.asker.agent, request.path, MAX_FILE_BYTES)
        if not (content := await self._parts.runner.execute(reading)):
            raise UserError("The file is empty.")
        name = PurePosixPath(request.path).name
        for part in (name.encode(errors="replace"), content):
            if await asyncio.to_thread(self._filter.holds_secret, part):
                raise UserError("The file holds a credential. Attach a copy without it.")
        caption = self._filter.inline(request.caption)
        return await self._keep(seat.asker, plain_name(name), content, caption, is_report=False)

    async def _wrap_up(self, seat: Seat, report: WrapUp) -> Answer:
        asker = seat.asker
        made = await outputs.of_task(self._parts.db, asker.group, _task_id(asker))
        files = [each for each in made if asker.task and not each.is_report]
        check(report, has_files=bool(files))
        title = (await self._parts.runner.execute(GetGroup(asker.group))).title
        page = await asyncio.to_thread(
            wording.page, report, title, asker.agent, files, self._filter
        )
        # The report of an agent that only helps with a task does not replace its owner's.
        is_own = asker.task is None or asker.task.agent == asker.agent
        name = _REPORT if is_own else plain_name(f"{asker.agent}-{_REPORT}")
        caption = report.outcome if is_own else f"{report.outcome}, by `{asker.agent}`"
        return await self._keep(asker, name, page.encode(), caption, is_report=True)

    async def _keep(
        self, asker: Asker, name: str, content: bytes, caption: str, *, is_report: bool
    ) -> Answer:
        group, task = asker.group, _task_id(asker)
        stored_as = f"{hashlib.sha256(content).hexdigest()[:16]}-{name}"
        async with self._admitting:
            for earlier in await outputs.of_task(self._parts.db, group, task):
                if earlier.url and earlier.file.endswith(f"/{stored_as}"):
                    await self._save(replace(earlier, caption=caption))
                    return {"url": earlier.url}
            await outputs.require_room(self._parts.db, group, is_report=is_report)
            file = await self._parts.runner.execute(KeepOutput(group, stored_as, content))
            # If the service dies now, the answer still says where the file is.
            cut_short = (None, "the upload was interrupted.", time.time())
            output = Output(group, task, is_report, name, caption, str(file), *cut_short)
            await self._save(output)
        try:
            url = await self._assets.put(f"{group}/{stored_as}", content)
        except UserError as error:
            await self._save(replace(output, problem=self._filter.inline(str(error), 400)))
            return {"kept": True, "not_uploaded_because": str(error)}
        await self._save(replace(output, url=url, problem=None))
        return {"url": url}

    async def _save(self, output: Output) -> None:
        async with self._parts.db.write() as tx:
            await outputs.save(tx, output)


def _task_id(asker: Asker) -> int:
    return asker.task.id if asker.task else NO_TASK


def plain_name(name: str) -> str:
    """One that needs no quoting in a URL or in Markdown, with its extension kept."""
    letters = "".join(
        c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c)
    )
    plain = re.sub(r"[^A-Za-z0-9._]+", "-", letters)[-_LONGEST_NAME:].strip("-").rstrip(".")
    return f"file{plain}" if plain[:1] in ("", ".") else plain
