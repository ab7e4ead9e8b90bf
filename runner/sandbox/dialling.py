"""Reaches a host that has been allowed: at an address that was checked, or by the user's proxy."""

import asyncio
import base64
import re
import ssl
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from http import HTTPStatus
from socket import SOCK_STREAM
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies_environment, proxy_bypass

from crewline.runner.hosts import Address
from crewline.runner.sandbox.addresses import is_public
from crewline.runner.sandbox.wire import CONNECT_SECONDS, Refusal, Streams

Resolver = Callable[[str, int], Awaitable[Sequence[str]]]

LOOPBACK = ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True)
class Upstream:
    """The proxy that the service's own environment names."""

    address: Address
    secure: bool
    headers: tuple[tuple[str, str], ...] = field(repr=False)


async def resolve_name(host: str, port: int) -> Sequence[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, port, type=SOCK_STREAM)
    return [str(address[0]) for *_, address in found]


def not_public(address: Address) -> Refusal:
    return Refusal(
        HTTPStatus.FORBIDDEN,
        f"{address} is on this machine or a private network. Only its exact name in"
        " `network.allow` in config.yaml lets it through.",
    )


def upstream_for(address: Address, scheme: str) -> Upstream | None:
    proxies = getproxies_environment()
    url = proxies.get(scheme) or proxies.get("all")
    if not url or address.host in LOOPBACK or proxy_bypass(str(address)):
        return None
    url = url if "://" in url else f"http://{url}"
    try:
        proxy, parts = Address.of(url), urlsplit(url)
    except ValueError:
        raise _failed(f"the service's {scheme.upper()}_PROXY is no http(s):// URL.") from None
    login = base64.b64encode(unquote(f"{parts.username}:{parts.password or ''}").encode()).decode()
    headers = (("Proxy-Authorization", f"Basic {login}"),) if parts.username else ()
    return Upstream(proxy, parts.scheme == "https", headers)


async def dial(
    address: Address, upstream: Upstream | None, *, private: bool, resolve: Resolver = resolve_name
) -> Streams:
    """A connection to the host, or else to `upstream`. With `private`, it may be anywhere."""
    addresses: Sequence[str] = ()
    try:
        if address.is_numeric:
            addresses = [address.host]
        elif not (upstream and private):
            addresses = await asyncio.wait_for(resolve(address.host, address.port), CONNECT_SECONDS)
    except OSError:
        if not upstream:  # Behind a proxy, often only that knows the public names.
            raise _failed(f"the name {address.host} was not found.") from None
    if not private and not all(map(is_public, addresses)):
        raise not_public(address)
    if upstream:
        return await _reach(upstream)
    # By address: a second look-up of the name could answer with another one.
    for numeric in addresses:
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                reader, writer = await asyncio.open_connection(numeric, address.port)
        except OSError:
            continue
        # A server's own public address leads past its firewall.
        if not private and writer.get_extra_info("sockname")[0] == numeric:
            writer.close()
            raise not_public(address)
        return reader, writer
    raise _failed(f"{address} does not accept connections.")


async def tunnel(
    address: Address, scheme: str, *, private: bool, resolve: Resolver = resolve_name
) -> Streams:
    """As `dial`, but the other end is the host in any case."""
    upstream = upstream_for(address, scheme)
    reader, writer = await dial(address, upstream, private=private, resolve=resolve)
    if upstream is None:
        return reader, writer
    headers = "".join(f"{name}: {value}\r\n" for name, value in upstream.headers)
    writer.write(f"CONNECT {address} HTTP/1.1\r\nHost: {address}\r\n{headers}\r\n".encode())
    try:
        answer = await asyncio.wait_for(reader.readuntil(b"\r\n\r\n"), 3 * CONNECT_SECONDS)
    except (OSError, EOFError, asyncio.LimitOverrunError):
        answer = b""
    status = found[1].decode() if (found := re.match(rb"HTTP/1\.[01] (\d{3})", answer)) else ""
    if not status.startswith("2"):
        writer.close()
        raise _failed(f"the upstream proxy answered {status or 'nothing'} for {address}.")
    return reader, writer


@cache
def tls_context(*more_authorities: str) -> ssl.SSLContext:
    """Slow the first time."""
    context = ssl.create_default_context()
    for file in more_authorities:
        with suppress(FileNotFoundError):  # The CLIs pass over it too.
            context.load_verify_locations(file)
    return context


async def _reach(upstream: Upstream) -> Streams:
    context = await asyncio.to_thread(tls_context) if upstream.secure else None
    try:
        async with asyncio.timeout(CONNECT_SECONDS):
            proxy = upstream.address
            return await asyncio.open_connection(proxy.host, proxy.port, ssl=context)
    except OSError:
        raise _failed("the upstream proxy does not accept connections.") from None


def _failed(reason: str) -> Refusal:
    return Refusal(HTTPStatus.BAD_GATEWAY, reason)
