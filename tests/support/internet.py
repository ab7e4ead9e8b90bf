"""Hosts for a test that is marked `offline`, all on its own loopback."""

import asyncio
import socket
from contextlib import asynccontextmanager
from types import SimpleNamespace

from crewline.runner.sandbox import dialling

PUBLIC, PRIVATE = "127.0.0.2", "127.0.0.3"


@asynccontextmanager
async def internet(monkeypatch):
    """Any name is public, except `unknown…`, `private…` and `self…`. `port` answers `Hello`."""
    looked_up, look_up = [], socket.getaddrinfo

    def resolve(host, *arguments, **options):
        if host.endswith((".test", ".example")):
            looked_up.append(host)
            if host.startswith("unknown"):
                raise socket.gaierror
            host = {"private": PRIVATE, "self": "127.0.0.1"}.get(host.split(".")[0], PUBLIC)
        return look_up(host, *arguments, **options)

    async def greet(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(b"HTTP/1.0 200 OK\r\n\r\nHello")
        writer.close()

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    monkeypatch.setattr(dialling, "is_public", lambda address: address != PRIVATE)
    async with await asyncio.start_server(greet, "0.0.0.0", 0) as server:
        yield SimpleNamespace(port=server.sockets[0].getsockname()[1], looked_up=looked_up)
