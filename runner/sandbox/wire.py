"""Connections from a sandbox: taking them, refusing them, and copying their bytes."""

import asyncio
import logging
from asyncio import StreamReader, StreamWriter
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import closing, suppress
from http import HTTPStatus
from pathlib import Path
from typing import Any

import h11

log = logging.getLogger(__name__)

MAX_HEAD_BYTES = 64 * 1024
MAX_CONNECTIONS = 256
HEAD_SECONDS = 30.0
CONNECT_SECONDS = 10.0
_CHUNK_BYTES = 256 * 1024

Streams = tuple[StreamReader, StreamWriter]


class Refusal(Exception):
    def __init__(self, status: HTTPStatus, reason: str) -> None:
        super().__init__(reason)
        self.status = status

    def response(self) -> bytes:
        body = f"Crewline's network guard: {self}\n".encode()
        # Of a refused tunnel, most clients show the status line and nothing else.
        phrase = " ".join(body.decode("ascii", errors="ignore").split())[:300]
        retry = "Retry-After: 30\r\n" if self.status is HTTPStatus.SERVICE_UNAVAILABLE else ""
        return (
            f"HTTP/1.1 {self.status.value} {phrase}\r\nConnection: close\r\n{retry}"
            f"Content-Type: text/plain; charset=utf-8\r\nContent-Length: {len(body)}\r\n\r\n"
        ).encode() + body


async def serve(socket: Path, handle: Callable[[Streams], Awaitable[None]]) -> asyncio.Server:
    """`handle` may raise a `Refusal`, which is the client's answer."""

    async def attend(client: Streams) -> None:
        with closing(client[1]), suppress(OSError, asyncio.IncompleteReadError):
            try:
                await handle(client)
            except Refusal as refusal:
                log.debug("The proxy answered %d: %s", refusal.status, refusal)
                await _refuse(client, refusal)

    return await asyncio.start_unix_server(accepting(attend), socket, limit=MAX_HEAD_BYTES)


def accepting(
    attend: Callable[[Streams], Coroutine[Any, Any, None]],
) -> Callable[[StreamReader, StreamWriter], None]:
    """A server's callback, which attends to at most `MAX_CONNECTIONS` at once."""
    clients: set[asyncio.Task[None]] = set()

    def accept(reader: StreamReader, writer: StreamWriter) -> None:
        # One agent must not be able to use up the service's file descriptors.
        if len(clients) >= MAX_CONNECTIONS:
            writer.close()
            return
        client = asyncio.create_task(attend((reader, writer)))
        clients.add(client)
        client.add_done_callback(clients.discard)

    return accept


async def read_head(reader: StreamReader) -> bytes:
    try:
        async with asyncio.timeout(HEAD_SECONDS):
            return await reader.readuntil(b"\r\n\r\n")
    except TimeoutError:
        raise Refusal(HTTPStatus.REQUEST_TIMEOUT, "the request did not arrive in time.") from None
    except asyncio.LimitOverrunError:
        raise Refusal(
            HTTPStatus.REQUEST_HEADER_FIELDS_TOO_LARGE,
            f"the headers are larger than {MAX_HEAD_BYTES // 1024} KiB.",
        ) from None


async def splice(
    client: Streams, upstream: Streams, send: Coroutine[Any, Any, None] | None = None
) -> None:
    """Copies both ways, unless `send` takes care of the way out."""
    with closing(upstream[1]):
        sending = asyncio.create_task(send or _copy(client[0], upstream[1]))
        try:
            await _copy(upstream[0], client[1])
            await asyncio.wait_for(sending, CONNECT_SECONDS)
        finally:
            sending.cancel()


async def send_requests(
    start: bytes,
    reader: StreamReader,
    writer: StreamWriter,
    rewrite: Callable[[h11.Request], h11.Request],
    *,
    only_one: bool = False,
) -> None:
    """Sends on what the client writes after `start`, a request at a time and in our own framing."""
    try:
        while True:
            start = await _send_request(start, reader, writer, rewrite)
            if only_one:
                return
    except (OSError, h11.ProtocolError, Refusal):
        writer.close()


async def _send_request(
    start: bytes,
    reader: StreamReader,
    writer: StreamWriter,
    rewrite: Callable[[h11.Request], h11.Request],
) -> bytes:
    """Returns what came after it."""
    incoming, outgoing = h11.Connection(h11.SERVER, MAX_HEAD_BYTES), h11.Connection(h11.CLIENT)
    if start:
        incoming.receive_data(start)
    while True:
        match event := incoming.next_event():
            case h11.Request():
                writer.write(outgoing.send(rewrite(event)))
            case h11.Data():
                writer.write(outgoing.send(event))
            case h11.EndOfMessage():
                writer.write(outgoing.send(h11.EndOfMessage()))
                await writer.drain()
                return incoming.trailing_data[0]
            case h11.NEED_DATA:
                await writer.drain()
                incoming.receive_data(await reader.read(_CHUNK_BYTES))
            case _:
                raise ConnectionResetError


def parse_request(head: bytes) -> h11.Request:
    parser = h11.Connection(h11.SERVER, MAX_HEAD_BYTES)
    parser.receive_data(head)
    with suppress(h11.ProtocolError):
        if isinstance(request := parser.next_event(), h11.Request):
            return request
    raise Refusal(HTTPStatus.BAD_REQUEST, "expected a well-formed HTTP request.")


async def _refuse(client: Streams, refusal: Refusal) -> None:
    reader, writer = client
    writer.write(refusal.response())
    writer.write_eof()
    # Closing with input unread resets the connection, and the client may lose the answer.
    async with asyncio.timeout(1):
        while await reader.read(_CHUNK_BYTES):
            pass


async def _copy(reader: StreamReader, writer: StreamWriter) -> None:
    try:
        while chunk := await reader.read(_CHUNK_BYTES):
            writer.write(chunk)
            await writer.drain()
        if writer.can_write_eof():
            writer.write_eof()
            return
    except OSError:
        pass
    writer.close()
