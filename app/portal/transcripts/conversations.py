"""An agent's transcript: its pages, its search and its export."""

import asyncio
import re
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from markupsafe import Markup
from quart import Blueprint, Response, redirect, request, url_for
from quart.typing import ResponseReturnValue

from crewline.app.portal import pages
from crewline.app.portal.transcripts.answers import attachment, number
from crewline.runner.commands import GetAgent
from crewline.runner.errors import NotFound, UserError
from crewline.runner.transcripts.commands import (
    ExportTranscript,
    ListTranscripts,
    ReadTranscript,
    SearchTranscript,
)
from crewline.runner.transcripts.values import Entry, TranscriptPage

routes = Blueprint("talk", __name__)

_SUBTASK = re.compile(r'"subtask\\?": ?(\d{1,15})')
_DIFF_HEADS = ("@@", "--- ", "+++ ", "*** ", "diff ", "index ", "Index: ", "====")


@routes.get("/groups/<group>/transcripts")
async def of_group(group: str) -> ResponseReturnValue:
    if agent := request.args.get("agent"):
        return redirect(url_for(".show", agent=agent))
    sessions = await pages.run(ListTranscripts(group=group))
    return await pages.group_page("transcripts/sessions.html", group, sessions=sessions)


@routes.get("/transcripts/<agent>")
async def show(agent: str) -> str:
    about, query = await _about(agent), request.args.get("q", "").strip()
    shown: dict[str, Any] = {"query": query, "found": None, "entries": None, "problem": None}
    session, at, whole = about["session"], number("at"), "whole" in request.args
    try:
        if session and query:
            shown["found"] = await pages.run(
                SearchTranscript(agent, query, session, number("before"))
            )
        elif session:
            reading = ReadTranscript(agent, session, number("before"), at, whole=whole)
            page = await pages.run(replace(reading, limit=1) if whole else reading)
            shown["entries"] = await _rendered(page, marked=at)
    except UserError as error:
        shown["problem"] = str(error)
    return await pages.page("transcripts/transcript.html", **about, **shown)


@routes.get("/transcripts/<agent>/heading")
async def heading(agent: str) -> str:
    return pages.fragment("transcripts/heading.html", **await _about(agent))


@routes.get("/transcripts/<agent>/entries")
async def entries(agent: str) -> ResponseReturnValue:
    session, seen = request.args.get("session"), request.args.get("seen")
    page = await pages.run(
        ReadTranscript(agent, session, number("before"), number("after"), seen=seen)
    )
    return ("", 204) if page.version == seen else await _rendered(page)


@routes.get("/transcripts/<agent>/export")
async def export(agent: str) -> Response:
    service = pages.portal().service
    first = await service.execute(ExportTranscript(agent, request.args.get("session")))
    agent, session = first.transcript.agent, first.transcript.session

    async def parts() -> AsyncIterator[bytes]:
        part = first
        yield part.markdown.encode()
        while part.later is not None:
            part = await service.execute(ExportTranscript(agent, session, part.later))
            yield part.markdown.encode()

    return attachment(parts(), f"{agent}-{session}.md")


async def _about(name: str) -> dict[str, Any]:
    sessions, agent = await pages.run(ListTranscripts(name)), None
    with suppress(NotFound):  # It has been removed.
        agent = (await pages.run(GetAgent(name))).agent
    session = request.args.get("session") or (sessions[0].session if sessions else None)
    home = agent.group if agent else sessions[0].group if sessions else None
    oldest_first = sorted(sessions, key=lambda each: each.started_at)
    return {
        "name": name,
        "agent": agent,
        "home": home,
        "session": session,
        "sessions": oldest_first,
    }


async def _rendered(page: TranscriptPage, marked: int | None = None) -> Markup:
    """In a thread, as a page can hold much Markdown."""
    shared = Counter[int]()
    items = []
    for entry in page.entries:
        shared[entry.position] += 1
        items.append((f"e{entry.position}-{shared[entry.position]}", entry, _subtask_made(entry)))
    values = {"page": page, "items": items, "marked": marked, "diff_lines": _diff_lines}
    return Markup(await asyncio.to_thread(pages.fragment, "transcripts/entries.html", **values))


def _subtask_made(entry: Entry) -> int | None:
    found = entry.title.endswith("create_subtask") and _SUBTASK.search(entry.output or "")
    return int(found[1]) if found else None


def _diff_lines(diff: str) -> Iterator[tuple[str, str]]:
    for line in diff.splitlines():
        change = {"+": "put", "-": "cut"}.get(line[:1], "kept")
        yield "muted" if line.startswith(_DIFF_HEADS) else change, line
