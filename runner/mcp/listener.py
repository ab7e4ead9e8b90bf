"""The loopback port that agents call. It serves nothing else, so a sandbox may be led to it."""

import asyncio
import logging
import socket
from contextlib import suppress
from pathlib import Path
from typing import cast

import hypercorn.asyncio
import hypercorn.config
from hypercorn.typing import ASGIFramework

from crewline.runner.files import replace_file
from crewline.runner.mcp.guard import App

log = logging.getLogger(__name__)

GRACE_SECONDS = 1


class Listener:
    def __init__(self, app: App, port_file: Path) -> None:
        self._socket = _bind(port_file)
        self.port: int = self._socket.getsockname()[1]
        self._stop = asyncio.Event()
        self._serving = asyncio.create_task(
            hypercorn.asyncio.serve(
                cast(ASGIFramework, app),
                _Config(self._socket),
                shutdown_trigger=self._stop.wait,
                mode="asgi",
            )
        )

    async def close(self) -> None:
        self._stop.set()
        # From Python 3.12, Hypercorn would wait for a stalled client without a limit.
        with self._socket, suppress(TimeoutError):
            await asyncio.wait_for(self._serving, 2 * GRACE_SECONDS)


class _Config(hypercorn.config.Config):
    errorlog = logging.getLogger("hypercorn")
    graceful_timeout = GRACE_SECONDS
    include_server_header = False
    backlog = 512
    # Longer than clients keep a connection. A call that meets our close would fail.
    keep_alive_timeout = 300

    def __init__(self, listener: socket.socket) -> None:
        self._listener = listener

    def create_sockets(self) -> hypercorn.config.Sockets:
        return hypercorn.config.Sockets([], [self._listener], [])


def _bind(port_file: Path) -> socket.socket:
    """The last port again if possible: agents that outlived the service hold it in their URL."""
    try:
        listener = socket.create_server(("127.0.0.1", int(port_file.read_text())))
    except (OSError, ValueError, OverflowError):
        if port_file.exists():
            log.warning("The last MCP port is not free. Restart agents that run without a sandbox.")
        listener = socket.create_server(("127.0.0.1", 0))
        replace_file(port_file, f"{listener.getsockname()[1]}\n")
    # Accepted sockets inherit this. Without it a response's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
