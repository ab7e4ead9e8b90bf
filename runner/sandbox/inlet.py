"""Lets this machine's loopback reach one port in a sandbox."""

import asyncio
import os
import stat
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path

from crewline.runner.errors import UserError
from crewline.runner.sandbox.confinement import PROXY_PORT, Confinement
from crewline.runner.sandbox.wire import Streams, accepting, splice

_SOCKET = "port"
_RELAY = (
    f'(cd "$1" && exec socat -t 3600 UNIX-LISTEN:{_SOCKET},fork,unlink-early,backlog=128'
    ' "TCP4:127.0.0.1:$2,nodelay") >/dev/null 2>&1 & shift 2; exec "$@"'
)


def with_inlet(
    argv: Sequence[str], confinement: Confinement, port: int, folder: Path
) -> tuple[tuple[str, ...], Confinement]:
    """The same launch, with a socket in `folder` that leads to `port` inside."""
    if port == PROXY_PORT:
        raise UserError(f"Port {PROXY_PORT} is the sandbox's own. Choose another.")
    folder.mkdir(mode=0o700, exist_ok=True)
    relayed = ("/bin/sh", "-c", _RELAY, "sh", str(folder), str(port), *argv)
    return relayed, replace(confinement, write=(*confinement.write, folder))


async def serve_inlet(port: int, folder: Path) -> asyncio.Server:
    async def attend(client: Streams) -> None:
        with closing(client[1]), suppress(OSError):
            await splice(client, await _connect(folder / _SOCKET))

    try:
        return await asyncio.start_server(accepting(attend), "127.0.0.1", port)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else str(error)
        raise UserError(f"Port {port} cannot be opened on this machine: {cause}.") from None


async def _connect(socket: Path) -> Streams:
    """The sandbox can write the folder, so a link there could lead to any socket of the user's."""
    with ExitStack() as opened:
        handle = os.open(socket, os.O_PATH | os.O_NOFOLLOW)
        opened.callback(os.close, handle)
        if not stat.S_ISSOCK(os.fstat(handle).st_mode):
            raise ConnectionRefusedError
        return await asyncio.open_unix_connection(f"/proc/self/fd/{handle}")
