"""A runner's ttyd, as a socket on the hub."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass
from pathlib import Path

from crewline.runner.cluster.link import Link
from crewline.runner.cluster.tunnels import Streams
from crewline.runner.commands import Command
from crewline.runner.ports import Runner
from crewline.runner.sandbox import wire


@dataclass(frozen=True)
class OpenTerminal(Command[None]):
    agent: str
    sizing: bool


def serve_terminals(link: Link, runner: Runner) -> None:
    @asynccontextmanager
    async def open_terminal(command: OpenTerminal) -> AsyncIterator[Streams]:
        async with runner.terminal(command.agent, sizing=command.sizing) as socket:
            reader, writer = await asyncio.open_unix_connection(socket)
            with closing(writer):
                yield reader, writer

    link.serve_tunnels(OpenTerminal, open_terminal)


@asynccontextmanager
async def remote_terminal(link: Link, command: OpenTerminal, folder: Path) -> AsyncIterator[Path]:
    """A socket in `folder` for one client, as `Runner.terminal` gives it."""
    path = folder / f"ttyd-{secrets.token_hex(6)}.sock"
    async with link.tunnel(command) as ttyd:

        async def join(client: Streams) -> None:
            server.close()
            await wire.splice(client, ttyd)

        server = await wire.serve(path, join)
        try:
            yield path
        finally:
            server.close()
            path.unlink(missing_ok=True)
