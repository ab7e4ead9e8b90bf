"""`/api/events`: the runner's events as server-sent events."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass
from functools import cache

from pydantic_core import to_json
from quart import Blueprint, Response, request

from crewline.app.parameters import parameters_of
from crewline.app.service import Service
from crewline.app.web.forms import Form
from crewline.runner.commands import GetGroup
from crewline.runner.errors import UserError
from crewline.runner.events import Event

HEARTBEAT_SECONDS = 15.0
RESUME_HEADER = "Last-Event-ID"
_STORED_AT_ONCE = 200


@dataclass(frozen=True)
class Subscription:
    """Follow the events, as server-sent events. The data of each is an `Event`."""

    after: int | None = None
    """Begin after the event with this id. By default, with the next one to happen."""
    group: str | None = None
    """Only this group's events."""
    follow: bool = True
    """With `false`, end after the events that have already happened."""


@cache
def form() -> Form:
    return Form("Subscription", "query", parameters_of(Subscription))


def blueprint(service: Service, stopping: asyncio.Event) -> Blueprint:
    routes = Blueprint("events", __name__)

    @routes.get("/events")
    async def events() -> Response:
        wanted = Subscription(**form().read_query(request))
        after, last = wanted.after, await service.runner.last_event()
        # A browser that reconnects repeats the first URL, so the header is the newer of the two.
        if resumed := request.headers.get(RESUME_HEADER):
            after = form().read_text({"after": resumed})["after"]
        if after is None:
            after = last
        elif after > last:
            raise UserError(f"There is no event {after} to go on from. The last one is {last}.")
        elif after and after < (pruned := await _last_pruned(service)):
            raise UserError(f"The events up to {pruned} have been pruned. Go on from there, or 0.")
        # A reader that resumes may yet have to learn that its group was removed.
        if wanted.group is not None and not resumed:
            await service.execute(GetGroup(wanted.group))
        until = None if wanted.follow else last
        frames = stream(service.runner.events(after), after, until, wanted.group, stopping, last)
        response = Response(frames, content_type="text/event-stream")
        response.headers["X-Accel-Buffering"] = "no"
        response.timeout = None
        return response

    return routes


async def _last_pruned(service: Service) -> int:
    [[number]] = await service.db.all("SELECT coalesce(min(number), 1) - 1 FROM events")
    return int(number)


async def stream(
    events: AsyncIterator[tuple[int, Event]],
    position: int,
    until: int | None,
    group: str | None,
    stopping: asyncio.Event,
    last_stored: int = 0,
) -> AsyncIterator[bytes]:
    clock = asyncio.get_running_loop().time
    stopped = asyncio.ensure_future(stopping.wait())
    coming = asyncio.ensure_future(_take(events, last_stored))
    due = clock()
    try:
        while not stopped.done():
            if clock() >= due:
                # With an id, so that a reader that has had no event yet can resume too.
                yield b": alive\nid: %d\n\n" % position
                due = clock() + HEARTBEAT_SECONDS
            if until is not None and position >= until:
                return
            await asyncio.wait(
                [coming, stopped], timeout=due - clock(), return_when=asyncio.FIRST_COMPLETED
            )
            if coming.done():
                taken = coming.result()
                position = taken[-1][0]
                coming = asyncio.ensure_future(_take(events, last_stored))
                if frames := [_frame(n, each) for n, each in taken if group in (None, each.group)]:
                    yield b"".join(frames)
    finally:
        stopped.cancel()
        coming.cancel()


async def _take(
    events: AsyncIterator[tuple[int, Event]], last_stored: int
) -> list[tuple[int, Event]]:
    """Many that have already happened, as each write has its cost, or else the next alone."""
    taken = [await anext(events)]
    while taken[-1][0] < last_stored and len(taken) < _STORED_AT_ONCE:
        taken.append(await anext(events))
    return taken


def _frame(number: int, event: Event) -> bytes:
    data = to_json({"id": number, "kind": type(event).__name__, **vars(event)})
    return b"id: %d\ndata: %s\n\n" % (number, data)
