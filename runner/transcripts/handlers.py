"""The commands on transcripts."""

import asyncio
import errno
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from crewline.runner.errors import NotFound, TooLarge, UserError
from crewline.runner.integrations import KINDS
from crewline.runner.masking import mask_secrets
from crewline.runner.pool import roster
from crewline.runner.pool.parts import Parts
from crewline.runner.sandbox import PYTHON, Confinement, Sandbox
from crewline.runner.storage import Row, is_row_id
from crewline.runner.transcripts import catalogue, showing
from crewline.runner.transcripts.commands import (
    ExportTranscript,
    ListTranscripts,
    LocateTask,
    ReadTranscript,
    SearchTranscript,
)
from crewline.runner.transcripts.paging import END, Conversation
from crewline.runner.transcripts.readers import opencode
from crewline.runner.transcripts.sources import Lines, Rows, Source
from crewline.runner.transcripts.values import (
    ExportPart,
    Place,
    TaskPlaces,
    Transcript,
    TranscriptPage,
    TranscriptSearch,
)

Answer = TypeVar("Answer")

MAX_PAGE = 200
_LONGEST_QUERY = 200
_EXPORTED_AT_ONCE = 1000
_QUERY_SECONDS = 15
_QUERY = Path(__file__).with_name("opencode_query.py")


class TranscriptCommands:
    def __init__(self, parts: Parts, sandbox: Sandbox, held: Callable[[], frozenset[str]]) -> None:
        self._parts, self._sandbox, self._held = parts, sandbox, held
        # The threads are shared with launches and deliveries, which must not wait for a search.
        self._reading = asyncio.Semaphore(2)

    async def list_transcripts(self, command: ListTranscripts) -> tuple[Transcript, ...]:
        db, group = self._parts.db, command.group
        if group is not None and not await db.one("SELECT 1 FROM groups WHERE id = ?", (group,)):
            await roster.group_row(db, group)
        agent = None if command.agent is None else await self._agent(command.agent)
        return tuple(map(catalogue.transcript_from, await catalogue.sessions(db, agent, group)))

    async def read_transcript(self, command: ReadTranscript) -> TranscriptPage:
        after, before, limit = command.after, command.before, command.limit
        _check(limit, after, before)
        if after is not None and before is not None:
            raise UserError("Give `before` or `after`, not both.")
        row = await self._session(command.agent, command.session)
        version = await self._read(row, lambda conversation: conversation.source.version())
        unchanged = TranscriptPage(
            catalogue.transcript_from(row), (), None, None, after or 0, version
        )
        if after is not None and command.seen == version:
            return unchanged
        mask = await self._mask(row)

        def read(conversation: Conversation) -> TranscriptPage:
            if after is None:
                found = conversation.before(END if before is None else before, limit)
            else:
                found = conversation.after(after, limit)
            return replace(
                unchanged,
                entries=tuple(showing.shown(e, mask, whole=command.whole) for e in found.entries),
                earlier=(found.start if after is None else after) or None,
                later=found.end if found.has_later else None,
                resume=found.resume,
            )

        return await self._read(row, read)

    async def search_transcript(self, command: SearchTranscript) -> TranscriptSearch:
        _check(command.limit, command.before)
        if not command.query.strip():
            raise UserError("Give some text to find.")
        if len(command.query) > _LONGEST_QUERY:
            raise TooLarge(f"A search takes up to {_LONGEST_QUERY} characters.")
        row = await self._session(command.agent, command.session)
        mask, before = await self._mask(row), END if command.before is None else command.before
        hits, earlier = await self._read(
            row, lambda each: showing.search(each, command.query, before, command.limit, mask)
        )
        return TranscriptSearch(catalogue.transcript_from(row), tuple(hits), earlier or None)

    async def export_transcript(self, command: ExportTranscript) -> ExportPart:
        _check(1, command.after)
        row = await self._session(command.agent, command.session)
        mask, transcript = await self._mask(row), catalogue.transcript_from(row)

        def read(conversation: Conversation) -> ExportPart:
            found = conversation.after(command.after, _EXPORTED_AT_ONCE)
            text = "" if command.after else showing.heading(transcript)
            text += "".join(
                showing.markdown(showing.shown(e, mask, whole=True)) for e in found.entries
            )
            return ExportPart(transcript, text, found.end if found.has_later else None)

        return await self._read(row, read)

    async def locate_task(self, command: LocateTask) -> TaskPlaces:
        db = self._parts.db
        task = is_row_id(command.task) and await db.one(
            "SELECT * FROM tasks WHERE id = ?", (command.task,)
        )
        if not task:
            raise NotFound(f"There is no task {command.task}.")
        made = task["created_at"]
        own = [r for r in await catalogue.receipts(db, task["id"]) if r["agent"] == task["agent"]]
        above = await catalogue.receipts(db, task["parent"] or 0)
        # A quick agent can make a subtask before its receipt has been stored.
        above = [each for each in above if each["at"] <= made] or above[:1]
        return TaskPlaces(
            await self._place(own[0]) if own else None,
            await self._place(above[-1], made) if above else None,
        )

    async def _place(self, receipt: Row, moment: float | None = None) -> Place | None:
        def find(conversation: Conversation) -> int:
            start = conversation.message(receipt["tag"], receipt["not_before"])
            return start if moment is None else conversation.last_call(start, moment)

        with suppress(UserError):
            row = await self._session(receipt["agent"], receipt["session"])
            return Place(row["agent"], row["session"], await self._read(row, find))
        return None

    async def _agent(self, name: str) -> str:
        is_id = await self._parts.db.one("SELECT 1 FROM agents WHERE id = ?", (name,))
        return name if is_id else await roster.find(self._parts.db, name)

    async def _session(self, name: str, session: str | None) -> Row:
        agent = await self._agent(name)
        if rows := await catalogue.sessions(self._parts.db, agent, session=session):
            return rows[0]
        if session is not None:
            raise NotFound(f"{agent} has had no session `{session[:128]}`.")
        raise NotFound(f"{agent} has no transcript yet. One begins with its first message.")

    async def _mask(self, row: Row) -> showing.Mask:
        """The agent's last run may have had a login that is no longer in use."""
        file = self._parts.launcher.folders(row["agent"]).secrets
        known = {*self._held(), *(await self._parts.host.secrets()).values}
        with suppress(FileNotFoundError):
            known.update(json.loads(file.read_text()))
        return partial(mask_secrets, known=known)

    async def _read(self, row: Row, read: Callable[[Conversation], Answer]) -> Answer:
        agent, kind = row["agent"], row["kind"]
        home = self._parts.launcher.folders(agent).home
        source: Source
        if kind == "opencode":
            query = partial(self._query, asyncio.get_running_loop(), home)
            source = Rows(home, opencode.DATABASE, row["session"], query)
        elif kind in KINDS and row["file"]:
            source = Lines(home, row["file"])
        else:
            raise NotFound(f"The CLI of {agent} has kept no transcript.")
        try:
            async with self._reading:
                return await asyncio.to_thread(read, Conversation(source, KINDS[kind].entries_in))
        except FileNotFoundError:
            raise NotFound(f"The transcript of {agent} is gone, or not written yet.") from None
        except OSError as error:
            why = "it lies behind a link" if error.errno == errno.ELOOP else error.strerror
            raise UserError(f"The transcript of {agent} cannot be read: {why}.") from None

    def _query(self, loop: asyncio.AbstractEventLoop, home: Path, arguments: list[str]) -> bytes:
        argv = (str(PYTHON), "-IS", "-c", _QUERY.read_text(encoding="utf-8"), *arguments)
        running = self._sandbox.run(
            argv, Confinement(home, workdir_writable=False), timeout=_QUERY_SECONDS
        )
        try:
            ran = asyncio.run_coroutine_threadsafe(running, loop).result(2 * _QUERY_SECONDS)
        except TimeoutError:
            raise OSError(errno.EIO, "its database does not answer") from None
        if ran.returncode:
            raise OSError(errno.EIO, ran.stderr.decode(errors="replace").strip()[-200:])
        return ran.stdout


def _check(limit: int, *positions: int | None) -> None:
    if not 1 <= limit <= MAX_PAGE:
        raise UserError(f"A page holds from 1 to {MAX_PAGE} entries.")
    if any(each is not None and not 0 <= each < END for each in positions):
        raise UserError("That is no position. They start at 0, and come with each page.")
