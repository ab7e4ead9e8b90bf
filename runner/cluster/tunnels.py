"""Byte streams made of calls. Each piece is answered once it is written, which is back-pressure."""

import asyncio
import secrets
import socket
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from crewline.runner.cluster import codec
from crewline.runner.commands import Command
from crewline.runner.errors import NotFound, UserError

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]
Opener = Callable[[Any], AbstractAsyncContextManager[Streams]]

PIECE_BYTES = 64 * 1024
_LINGER_SECONDS = 2.0


@dataclass(frozen=True)
class HoldTunnel(Command[None]):
    """Lasts as long as the tunnel does."""

    tunnel: str
    kind: str
    command: bytes


@dataclass(frozen=True)
class PassBytes(Command[None]):
    """The first from the serving end is empty, and says that it is open."""

    tunnel: str
    data: bytes


@dataclass
class _End:
    writer: asyncio.StreamWriter
    opened: asyncio.Future[None] = field(default_factory=asyncio.Future)
    writing: bool = False


class Tunnels:
    COMMANDS = (HoldTunnel, PassBytes)

    def __init__(self, call: Callable[[Command[None]], Coroutine[Any, Any, None]]) -> None:
        self._call = call
        self._openers: dict[str, tuple[type, Opener]] = {}
        self._ends: dict[str, _End] = {}

    def serve(self, kind: type, opener: Opener) -> None:
        self._openers[codec.name_of(kind)] = (kind, opener)

    def cut(self) -> None:
        for end in self._ends.values():
            end.writer.transport.abort()

    @asynccontextmanager
    async def open(self, command: Command[None]) -> AsyncIterator[Streams]:
        tunnel, kind = secrets.token_hex(8), type(command)
        hold = HoldTunnel(tunnel, codec.name_of(kind), codec.encode(kind, command))
        outer, inner = socket.socketpair()
        reader, writer = await asyncio.open_connection(sock=outer)
        inner_reader, inner_writer = await asyncio.open_connection(sock=inner)
        end = self._ends[tunnel] = _End(inner_writer)
        holding = asyncio.create_task(self._call(hold))
        holding.add_done_callback(lambda _: inner_writer.close())
        tasks = [holding]
        try:
            await asyncio.wait([holding, end.opened], return_when=asyncio.FIRST_COMPLETED)
            if not end.opened.done():
                await holding
            tasks.append(pump := asyncio.create_task(self._pump(tunnel, inner_reader)))
            pump.add_done_callback(lambda _: holding.cancel())
            yield reader, writer
            writer.close()
            await asyncio.wait([pump], timeout=_LINGER_SECONDS)
        finally:
            del self._ends[tunnel]
            writer.transport.abort()
            inner_writer.transport.abort()
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def execute(self, command: HoldTunnel | PassBytes) -> None:
        await (self._hold(command) if isinstance(command, HoldTunnel) else self._write(command))

    async def _hold(self, hold: HoldTunnel) -> None:
        if hold.kind not in self._openers or hold.tunnel in self._ends:
            raise UserError("No such tunnel is served on this link.")
        kind, opener = self._openers[hold.kind]
        async with opener(codec.decode(kind, hold.command)) as (reader, writer):
            self._ends[hold.tunnel] = _End(writer)
            try:
                await self._call(PassBytes(hold.tunnel, b""))
                await self._pump(hold.tunnel, reader)
            finally:
                self._ends.pop(hold.tunnel, None)
                writer.close()

    async def _write(self, piece: PassBytes) -> None:
        end = self._ends.get(piece.tunnel)
        # A peer that does not wait for the answer would fill this machine's memory.
        if not end or end.writing or end.writer.is_closing() or len(piece.data) > PIECE_BYTES:
            raise NotFound("The tunnel is closed.")
        if not end.opened.done():
            end.opened.set_result(None)
        end.writing = True
        try:
            end.writer.write(piece.data)
            await end.writer.drain()
        except OSError:
            raise NotFound("The tunnel is closed.") from None
        end.writing = False

    async def _pump(self, tunnel: str, reader: asyncio.StreamReader) -> None:
        with suppress(UserError, OSError):
            while data := await reader.read(PIECE_BYTES):
                await self._call(PassBytes(tunnel, data))
