"""Between a browser's WebSocket and a ttyd of its own.

Only frames cross, so ttyd sees no header, cookie or query. Binary frames are ttyd's, and their
first byte is their kind. Text frames are the portal's: `control` asks for it, and JSON tells the
browser of its seat or of a refusal.
"""

import asyncio
import json
from contextlib import suppress
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError
from quart import Blueprint, websocket
from websockets.asyncio.client import ClientConnection, unix_connect
from websockets.exceptions import WebSocketException
from websockets.typing import Subprotocol

from crewline.app.portal import pages
from crewline.app.portal.live import HEARTBEAT_SECONDS
from crewline.app.portal.terminals.seats import Seat, Seats
from crewline.app.web import gate
from crewline.runner.commands import GetAgent
from crewline.runner.errors import UserError
from crewline.runner.rates import RateLimit
from crewline.runner.waking import woken_or_after

_PROTOCOL = Subprotocol("tty")
_INPUT, _RESIZE, _PAUSE, _RESUME, _OPENING = b"0", b"1", b"2", b"3", b"{"
# tmux would take these for typing, and so a mere look would hold deliveries back.
_FOCUS_REPORTS = (b"0\x1b[I", b"0\x1b[O")
_OUTPUT, _PREFERENCES = b"0", b"2"
_OWN_PREFERENCES = {"rendererType": "dom", "disableLeaveAlert": True, "disableResizeOverlay": True}

routes = Blueprint("proxy", __name__)
_seats = Seats()


class Size(BaseModel):
    """Of the viewer's own tmux client, which sizes the pane only if it has asked to."""

    columns: Annotated[int, Field(ge=1, le=1000)]
    rows: Annotated[int, Field(ge=1, le=1000)]


def for_ttyd(frame: bytes, in_control: bool) -> bytes | None:
    """What of a browser's frame may go on."""
    kind = frame[:1]
    if kind == _INPUT:
        return frame if in_control and frame not in _FOCUS_REPORTS else None
    if kind in (_PAUSE, _RESUME):
        return kind
    if kind in (_RESIZE, _OPENING):
        with suppress(ValidationError):
            size = Size.model_validate_json(frame.removeprefix(_RESIZE))
            return _RESIZE + size.model_dump_json().encode()
    return None


@routes.websocket("/terminals/<agent>/ws")
async def connect(agent: str) -> None:
    agent = (await pages.run(GetAgent(agent))).agent.id
    sizing = "sizing" in websocket.args  # As `crewline attach` asks.
    await websocket.accept(subprotocol=_PROTOCOL if websocket.requested_subprotocols else None)
    try:
        with _seats.taken(agent) as seat, suppress(WebSocketException, OSError):
            async with (
                pages.portal().service.runner.terminal(agent, sizing=sizing) as socket,
                unix_connect(
                    str(socket),
                    "ws://ttyd/ws",
                    subprotocols=[_PROTOCOL],
                    compression=None,
                    ping_interval=None,
                    close_timeout=0,
                ) as ttyd,
            ):
                await _relay(ttyd, seat)
    except UserError as error:
        await websocket.send_json({"problem": str(error)})


async def _relay(ttyd: ClientConnection, seat: Seat) -> None:
    await ttyd.send(Size(columns=160, rows=48).model_dump_json().encode())
    await websocket.send(_PREFERENCES + json.dumps(_OWN_PREFERENCES).encode())
    parts = _tell(seat), _pass_input(ttyd, seat), _pass_output(ttyd), pages.portal().stopping.wait()
    tasks = [asyncio.create_task(part) for part in parts]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        await asyncio.gather(*done)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def _pass_input(ttyd: ClientConnection, seat: Seat) -> None:
    limit = RateLimit(gate.FRAMES)
    while True:
        frame = await websocket.receive()
        if limit.take():
            raise UserError("This page sent too much at once, so its terminal was closed.")
        if frame == "control":
            seat.take_control()
        elif isinstance(frame, bytes) and (allowed := for_ttyd(frame, seat.in_control)):
            await ttyd.send(allowed)


async def _pass_output(ttyd: ClientConnection) -> None:
    async for frame in ttyd:
        # Its other frames name the command and this machine.
        if frame[:1] == _OUTPUT:
            await websocket.send(frame)


async def _tell(seat: Seat) -> None:
    """Also now and then, which is how a browser that vanished is found out."""
    while True:
        seat.changed.clear()
        await websocket.send_json({"inControl": seat.in_control, "viewers": seat.viewers})
        await woken_or_after(seat.changed, HEARTBEAT_SECONDS)
