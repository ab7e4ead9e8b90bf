"""Telling open pages what happened.

The events are those of `/api/events`. They come over a WebSocket because a browser holds only six
HTTP connections to a host, and six tabs with a stream each would leave none for a click.
"""

import asyncio

from quart import Blueprint, g, request, websocket

from crewline.app.portal import pages

HEARTBEAT_SECONDS = 25

routes = Blueprint("live", __name__)


@routes.before_app_request
async def note_position() -> None:
    """Before a view reads anything, so that no event falls between a page and its socket."""
    if request.method == "GET" and request.accept_mimetypes.best == "text/html":
        g.last_event = await pages.portal().service.runner.last_event()


@routes.get("/rail")
async def rail() -> str:
    shown = await pages.rail(request.args.get("group"), request.args.get("section"))
    return pages.fragment("rail.html", rail=shown)


@routes.websocket("/live")
async def follow() -> None:
    portal = pages.portal()
    last = await portal.service.runner.last_event()
    await websocket.send_json({"id": last, "kind": "Hello"})

    async def forward() -> None:
        async for number, event in portal.service.runner.events(last):
            kind = type(event).__name__
            await websocket.send_json({"id": number, "kind": kind, "group": event.group})

    forwarding = asyncio.create_task(forward())
    stopped = asyncio.create_task(portal.stopping.wait())
    try:
        either = [forwarding, stopped]
        while not (
            await asyncio.wait(either, timeout=HEARTBEAT_SECONDS, return_when="FIRST_COMPLETED")
        )[0]:
            await websocket.send_json({"kind": "Alive"})
    finally:
        forwarding.cancel()
        stopped.cancel()
