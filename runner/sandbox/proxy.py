"""The sandbox's only way out: an HTTP proxy, and plain forwards, on UNIX sockets."""

import asyncio
import re
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from http import HTTPStatus
from pathlib import Path
from typing import Any, Protocol
from urllib.parse import urlsplit

import h11

from crewline.runner.hosts import Address
from crewline.runner.sandbox import wire
from crewline.runner.sandbox.dialling import Resolver, dial, resolve_name, tunnel, upstream_for
from crewline.runner.sandbox.wire import Refusal, Streams, splice

_TUNNEL = re.compile(rb"CONNECT ([!-~]+:[0-9]+) HTTP/1\.[01]\r\n")
_MCP_REQUEST = re.compile(rb"[A-Z]+ /mcp[ ?]")
_NOT_FORWARDED = re.compile(rb"host|connection|keep-alive|proxy-.*", re.IGNORECASE)


class Gate(Protocol):
    async def admit(self, address: Address) -> bool:
        """Whether it may be at a private address. Raises `Refusal` if it may not pass at all."""

    def until_revoked(self, address: Address) -> Coroutine[Any, Any, None]:
        """Ends once an address that has just been admitted would be admitted no more."""

    def note(self, refusal: Refusal) -> None:
        """Hears of each request that did not get through."""


async def serve_proxy(
    socket: Path, gate: Gate, *, mcp_port: int | None = None, resolve: Resolver = resolve_name
) -> asyncio.Server:
    """No name is looked up before `gate` admits it, as a look-up would carry data out too.

    A connection that begins by asking the proxy itself for `/mcp` is handed whole to `mcp_port` on
    loopback, which saves each sandbox a second relay.
    """

    async def handle(client: Streams) -> None:
        head = await wire.read_head(client[0])
        if mcp_port and _MCP_REQUEST.match(head):
            gateway = await asyncio.open_connection("127.0.0.1", mcp_port)
            gateway[1].write(head)
            return await splice(client, gateway)
        try:
            await (_tunnel if _TUNNEL.match(head) else _request)(client, head, gate, resolve)
        except Refusal as refusal:
            gate.note(refusal)
            raise

    return await wire.serve(socket, handle)


async def serve_forward(socket: Path, host: str, port: int) -> asyncio.Server:
    """Lead every connection to one address, such as a model server on this machine's loopback."""

    async def handle(client: Streams) -> None:
        async with asyncio.timeout(wire.CONNECT_SECONDS):
            server = await asyncio.open_connection(host, port)
        await splice(client, server)

    return await wire.serve(socket, handle)


async def _tunnel(client: Streams, head: bytes, gate: Gate, resolve: Resolver) -> None:
    address = _address(f"http://{head.split()[1].decode()}")
    async with _admitted(gate, address) as private:
        server = await tunnel(address, "https", private=private, resolve=resolve)
        client[1].write(b"HTTP/1.1 200 Connection established\r\n\r\n")
        await splice(client, server)


async def _request(client: Streams, head: bytes, gate: Gate, resolve: Resolver) -> None:
    """One for each connection, since the client's next one may be for another host."""
    target = wire.parse_request(head).target.decode("latin-1")
    address, url = _address(target), urlsplit(target)
    upstream = upstream_for(address, "http")
    host = str(address).removesuffix(":80")
    path = (url.path or "/") + (f"?{url.query}" if url.query else "")

    def rewrite(request: h11.Request) -> h11.Request:
        kept = [
            each for each in request.headers.raw_items() if not _NOT_FORWARDED.fullmatch(each[0])
        ]
        ours = [*(upstream.headers if upstream else ()), ("Connection", "close")]
        return h11.Request(
            method=request.method,
            target=f"http://{host}{path}" if upstream else path,
            headers=[(b"Host", host.encode()), *kept, *((n.encode(), v.encode()) for n, v in ours)],
        )

    async with _admitted(gate, address) as private:
        server = await dial(address, upstream, private=private, resolve=resolve)
        sending = wire.send_requests(head, client[0], server[1], rewrite, only_one=True)
        await splice(client, server, sending)


@asynccontextmanager
async def _admitted(gate: Gate, address: Address) -> AsyncIterator[bool]:
    """Whether it may be private. The connection's task is cancelled if the host is revoked."""
    private, connection = await gate.admit(address), asyncio.current_task()
    assert connection
    watch = asyncio.create_task(gate.until_revoked(address))
    watch.add_done_callback(lambda _: watch.cancelled() or connection.cancel())
    try:
        yield private
    finally:
        watch.cancel()


def _address(url: str) -> Address:
    try:
        if url.startswith("http://") and url.isascii():
            return Address.of(url)
    except ValueError:
        pass
    raise Refusal(
        HTTPStatus.BAD_REQUEST, "expected `CONNECT host:port` or a request for an http:// URL."
    )
