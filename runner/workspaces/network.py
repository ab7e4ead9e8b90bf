"""A guarded way out for a command that is no agent."""

import asyncio
import tempfile
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, closing, suppress
from pathlib import Path

from crewline.runner.sandbox import PROXY_PORT, PROXY_SOCKET, Sandbox, serve_proxy
from crewline.runner.sandbox.environment import proxy_environment
from crewline.runner.sandbox.proxy import Gate
from crewline.runner.sandbox.wire import splice


@asynccontextmanager
async def way_out(runtime: Path, gate: Gate) -> AsyncIterator[Path]:
    """A folder for `Confinement.sockets`."""
    runtime.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory(dir=runtime) as name,
        closing(await serve_proxy(Path(name, PROXY_SOCKET), gate)),
    ):
        yield Path(name)


@asynccontextmanager
async def only_through(sockets: Path, sandbox: Sandbox) -> AsyncIterator[dict[str, str]]:
    """Variables that send all of git's requests to the proxy, also where there is no sandbox."""

    async def relay(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError):
            upstream = await asyncio.open_unix_connection(sockets / PROXY_SOCKET)
            await splice((reader, writer), upstream)

    with ExitStack() as opened:
        port = PROXY_PORT
        if not sandbox.enabled:
            server = await asyncio.start_server(relay, "127.0.0.1", 0)
            opened.callback(server.close)
            port = server.sockets[0].getsockname()[1]
        yield proxy_environment(port) | {"no_proxy": "", "NO_PROXY": ""}
