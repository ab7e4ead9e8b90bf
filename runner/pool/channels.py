"""A run's ways out of its sandbox: the bell that its hooks ring, and the network."""

import asyncio
import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.parse import urlsplit

from crewline.runner.errors import UserError
from crewline.runner.sandbox import PROXY_SOCKET, serve_forward, serve_proxy

BELL = "bell"
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def relayed_ports(endpoints: Sequence[str]) -> dict[int, str]:
    """Loopback bypasses the proxy, so a model there needs a relay on its own port."""
    return {port: f"port-{port}" for host, port in map(_address, endpoints) if host in _LOOPBACK}


async def open_network(
    folder: Path, endpoints: Sequence[str], opened: ExitStack, mcp_port: int | None = None
) -> None:
    addresses = {_address(url) for url in endpoints}
    opened.callback((await serve_proxy(folder / PROXY_SOCKET, addresses, mcp_port=mcp_port)).close)
    hosts = {port: host for host, port in addresses if host in _LOOPBACK}
    for port, name in relayed_ports(endpoints).items():
        opened.callback((await serve_forward(folder / name, hosts[port], port)).close)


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


def _address(url: str) -> tuple[str, int]:
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.hostname and parts.scheme in ("http", "https"):
            return parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)
    raise UserError("The integration's model endpoint is not an http:// or https:// URL.")
