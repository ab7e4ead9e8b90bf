"""A run's ways out of its sandbox: the bell that its hooks ring, and the network."""

import asyncio
import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from crewline.runner.errors import UserError
from crewline.runner.integrations.routes import Route, model_address
from crewline.runner.sandbox import PROXY_SOCKET, serve_forward, serve_proxy
from crewline.runner.sandbox.dialling import LOOPBACK
from crewline.runner.sandbox.keyholder import serve_route
from crewline.runner.sandbox.proxy import Gate

BELL = "bell"


def relayed_ports(endpoints: Sequence[str], routes: Sequence[Route]) -> dict[int, str]:
    """Loopback bypasses the proxy, so a model there needs a relay on its own port."""
    ports = [*_on_loopback(endpoints), *(route.port for route in routes)]
    if taken := [port for port in ports if ports.count(port) > 1]:
        raise UserError(f"Port {taken[0]} is the sandbox's own. Serve the model on another.")
    return {port: _socket(port) for port in ports}


async def open_proxy(
    folder: Path, gate: Gate, opened: ExitStack, mcp_port: int | None = None
) -> None:
    opened.callback((await serve_proxy(folder / PROXY_SOCKET, gate, mcp_port=mcp_port)).close)


async def open_models(
    folder: Path, endpoints: Sequence[str], routes: Sequence[Route], opened: ExitStack
) -> None:
    for port, host in _on_loopback(endpoints).items():
        opened.callback((await serve_forward(folder / _socket(port), host, port)).close)
    for route in routes:
        opened.callback((await serve_route(folder / _socket(route.port), route)).close)


def open_bell(folder: Path, on_ring: Callable[[], None], opened: ExitStack) -> None:
    """A named pipe, which any language can write and which outlives the service."""
    with suppress(FileExistsError):
        os.mkfifo(folder / BELL, 0o600)
    # Open for writing too, or each hook that leaves would look like the end of the file.
    bell = os.open(folder / BELL, os.O_RDWR | os.O_NONBLOCK | os.O_NOFOLLOW)
    opened.callback(os.close, bell)

    def answer() -> None:
        with suppress(BlockingIOError):
            os.read(bell, 65536)
        on_ring()

    loop = asyncio.get_running_loop()
    loop.add_reader(bell, answer)
    opened.callback(loop.remove_reader, bell)


def _on_loopback(endpoints: Sequence[str]) -> dict[int, str]:
    return {each.port: each.host for each in map(model_address, endpoints) if each.host in LOOPBACK}


def _socket(port: int) -> str:
    return f"port-{port}"
