"""What the network guard adds to a request.

A client in the service's process asks a server on loopback for two bytes, in turn straight and
through the guard. The figure is the difference in each pair, and the floor is the straight request.
A new connection goes through the proxy as a tunnel to an allowed host. A model's request goes over
a connection that is kept open, and has its credential put in. The sandbox's `socat` is not counted.
"""

import asyncio
import statistics
import time
from contextlib import closing, suppress

from crewline.runner.integrations.routes import Route
from crewline.runner.sandbox import serve_proxy
from crewline.runner.sandbox.keyholder import serve_route
from tests.support.gates import gate_for

from .figures import duration, timing_row

SAMPLES = 300
_REQUEST = b"GET /127.0.0.1/v1 HTTP/1.1\r\nHost: model\r\nX-Api-Key: stand-in\r\n\r\n"


async def measure(folder):
    async with await asyncio.start_server(_answer, "127.0.0.1", 0) as server:
        port = server.sockets[0].getsockname()[1]
        route = Route(f"http://127.0.0.1:{port}", 0, {"stand-in": "key"})

        async def straight():
            await _ask_once(await asyncio.open_connection("127.0.0.1", port))

        async def tunnelled():
            reader, writer = await asyncio.open_unix_connection(folder / "proxy")
            writer.write(b"CONNECT 127.0.0.1:%d HTTP/1.1\r\n\r\n" % port)
            assert b" 200 " in await reader.readuntil(b"\r\n\r\n")
            await _ask_once((reader, writer))

        with closing(await serve_proxy(folder / "proxy", gate_for(f"127.0.0.1:{port}"))):
            yield await _row("What the guard adds to a new connection", straight, tunnelled)
        with closing(await serve_route(folder / "model", route)):
            near = await asyncio.open_connection("127.0.0.1", port)
            far = await asyncio.open_unix_connection(folder / "model")
            with closing(near[1]), closing(far[1]):
                what = "What the guard adds to a model's request"
                yield await _row(what, lambda: _ask(near), lambda: _ask(far))


async def _row(what, straight, guarded):
    pairs = [(await _timed(straight), await _timed(guarded)) for _ in range(SAMPLES)]
    floor = f"straight {duration(statistics.median(first for first, _ in pairs))}"
    return timing_row(what, [second - first for first, second in pairs], p50=0.001, floor=floor)


async def _timed(action):
    began = time.perf_counter()
    await action()
    return time.perf_counter() - began


async def _ask(streams):
    streams[1].write(_REQUEST)
    await streams[0].readuntil(b"\r\n\r\nok")


async def _ask_once(streams):
    with closing(streams[1]):
        await _ask(streams)


async def _answer(reader, writer):
    with closing(writer), suppress(EOFError, asyncio.CancelledError):
        while await reader.readuntil(b"\r\n\r\n"):
            writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok")
