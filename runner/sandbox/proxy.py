"""The sandbox's only way out: an HTTP proxy, and plain forwards, on UNIX sockets."""

import asyncio
import logging
import re
from asyncio import StreamReader, StreamWriter
from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from socket import SOCK_STREAM
from urllib.parse import urlsplit

from crewline.runner.sandbox.addresses import is_public

log = logging.getLogger(__name__)

MAX_HEAD_BYTES = 64 * 1024
MAX_CONNECTIONS = 256
HEAD_SECONDS = 30.0
CONNECT_SECONDS = 10.0
_CHUNK_BYTES = 256 * 1024

_REQUEST_LINE = re.compile(r"([A-Z-]+) ([!-~]+) (HTTP/1\.[01])")
_MCP_REQUEST = re.compile(r"[A-Z]+ /mcp[ ?]")
_NOT_FORWARDED = ("host:", "connection:", "keep-alive:", "proxy-")

Resolver = Callable[[str, int], Awaitable[Sequence[str]]]
_Streams = tuple[StreamReader, StreamWriter]


class _Refusal(Exception):
    def __init__(self, status: HTTPStatus, reason: str) -> None:
        super().__init__(reason)
        self.status = status

    def response(self) -> bytes:
        body = f"Crewline's sandbox proxy: {self}\n".encode()
        return (
            f"HTTP/1.1 {self.status.value} {self.status.phrase}\r\nConnection: close\r\n"
            f"Content-Type: text/plain; charset=utf-8\r\nContent-Length: {len(body)}\r\n\r\n"
        ).encode() + body


@dataclass(frozen=True)
class _Request:
    host: str
    port: int
    head: bytes | None
    """What to send on. A tunnel has none."""


async def _resolve(host: str, port: int) -> Sequence[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, port, type=SOCK_STREAM)
    return [str(address[0]) for *_, address in found]


async def serve_proxy(
    socket: Path,
    endpoints: Collection[tuple[str, int]],
    *,
    mcp_port: int | None = None,
    resolve: Resolver = _resolve,
) -> asyncio.Server:
    """Pass requests for `endpoints`, wherever those are, and for any public host.

    A connection that begins by asking the proxy itself for `/mcp` is handed whole to `mcp_port` on
    loopback, which saves each sandbox a second relay.
    """
    configured = {(host.lower(), port) for host, port in endpoints}

    async def handle(reader: StreamReader, writer: StreamWriter) -> None:
        try:
            head = await _read_head(reader)
            if mcp_port and _MCP_REQUEST.match(head):
                request = _Request("127.0.0.1", mcp_port, head.encode("latin-1"))
                upstream = await asyncio.open_connection(request.host, request.port)
            else:
                request = _parse(head)
                allowed = (request.host, request.port) in configured
                upstream = await _connect(request, allowed, resolve)
        except _Refusal as refusal:
            log.debug("The proxy answered %d: %s", refusal.status, refusal)
            await _refuse((reader, writer), refusal)
            return
        if request.head is None:
            writer.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
        else:
            upstream[1].write(request.head)
        await splice((reader, writer), upstream)

    return await _serve(socket, handle)


async def serve_forward(socket: Path, host: str, port: int) -> asyncio.Server:
    """Lead every connection to one address, such as a model server on this machine's loopback."""

    async def handle(reader: StreamReader, writer: StreamWriter) -> None:
        upstream = await asyncio.wait_for(asyncio.open_connection(host, port), CONNECT_SECONDS)
        await splice((reader, writer), upstream)

    return await _serve(socket, handle)


async def _serve(
    socket: Path, handle: Callable[[StreamReader, StreamWriter], Awaitable[None]]
) -> asyncio.Server:
    clients: set[asyncio.Task[None]] = set()

    async def attend(reader: StreamReader, writer: StreamWriter) -> None:
        with closing(writer), suppress(OSError, asyncio.IncompleteReadError):
            await handle(reader, writer)

    def accept(reader: StreamReader, writer: StreamWriter) -> None:
        # One agent must not be able to use up the service's file descriptors.
        if len(clients) >= MAX_CONNECTIONS:
            writer.close()
            return
        client = asyncio.create_task(attend(reader, writer))
        clients.add(client)
        client.add_done_callback(clients.discard)

    return await asyncio.start_unix_server(accept, socket, limit=MAX_HEAD_BYTES)


async def _read_head(reader: StreamReader) -> str:
    try:
        async with asyncio.timeout(HEAD_SECONDS):
            return (await reader.readuntil(b"\r\n\r\n")).decode("latin-1")
    except TimeoutError:
        raise _Refusal(HTTPStatus.REQUEST_TIMEOUT, "the request did not arrive in time.") from None
    except asyncio.LimitOverrunError:
        raise _Refusal(
            HTTPStatus.REQUEST_HEADER_FIELDS_TOO_LARGE,
            f"the headers are larger than {MAX_HEAD_BYTES // 1024} KiB.",
        ) from None


def _parse(head: str) -> _Request:
    malformed = _Refusal(
        HTTPStatus.BAD_REQUEST, "expected `CONNECT host:port` or a request for an http:// URL."
    )
    first, *headers = head.removesuffix("\r\n\r\n").split("\r\n")
    if not (line := _REQUEST_LINE.fullmatch(first)):
        raise malformed
    method, target, version = line.groups()
    try:
        url = urlsplit(f"//{target}" if method == "CONNECT" else target)
        host, port = url.hostname, url.port
    except ValueError:
        raise malformed from None
    if host and port and method == "CONNECT":
        return _Request(host, port, None)
    if not host or url.scheme != "http":
        raise malformed
    path = (url.path or "/") + (f"?{url.query}" if url.query else "")
    # One request for each connection, since the client's next one may be for another host.
    lines = [
        f"{method} {path} {version}",
        f"Host: {url.netloc.rpartition('@')[2]}",
        *(header for header in headers if not header.lower().startswith(_NOT_FORWARDED)),
        "Connection: close",
    ]
    return _Request(host, port or 80, "\r\n".join([*lines, "", ""]).encode("latin-1"))


async def _connect(request: _Request, configured: bool, resolve: Resolver) -> _Streams:
    host, port = request.host, request.port
    forbidden = _Refusal(
        HTTPStatus.FORBIDDEN,
        f"{host}:{port} is on this machine or a private network. Agents reach only public hosts"
        " and their model's endpoint.",
    )
    try:
        addresses = await asyncio.wait_for(resolve(host, port), CONNECT_SECONDS)
    except (OSError, UnicodeError):
        raise _Refusal(HTTPStatus.BAD_GATEWAY, f"the name {host} was not found.") from None
    if not configured and not all(map(is_public, addresses)):
        raise forbidden
    # By address: a second look-up of the name could answer with another one.
    for address in addresses:
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                reader, writer = await asyncio.open_connection(address, port)
        except OSError:
            continue
        # A server's own public address leads past its firewall.
        if not configured and writer.get_extra_info("sockname")[0] == address:
            writer.close()
            raise forbidden
        return reader, writer
    raise _Refusal(HTTPStatus.BAD_GATEWAY, f"{host}:{port} does not accept connections.")


async def _refuse(client: _Streams, refusal: _Refusal) -> None:
    reader, writer = client
    writer.write(refusal.response())
    writer.write_eof()
    # Closing with input unread resets the connection, and the client may lose the answer.
    async with asyncio.timeout(1):
        while await reader.read(_CHUNK_BYTES):
            pass


async def splice(client: _Streams, upstream: _Streams) -> None:
    with closing(upstream[1]):
        sending = asyncio.create_task(_copy(client[0], upstream[1]))
        try:
            await _copy(upstream[0], client[1])
            await asyncio.wait_for(sending, CONNECT_SECONDS)
        finally:
            sending.cancel()


async def _copy(reader: StreamReader, writer: StreamWriter) -> None:
    try:
        while chunk := await reader.read(_CHUNK_BYTES):
            writer.write(chunk)
            await writer.drain()
        writer.write_eof()
    except OSError:
        writer.close()
