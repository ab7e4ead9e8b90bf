"""Leads a CLI's requests to its model, and puts the credential in on the way."""

import asyncio
import re
from http import HTTPStatus
from pathlib import Path
from urllib.parse import unquote, urlsplit

import h11

from crewline.runner.hosts import Address
from crewline.runner.integrations.routes import Route
from crewline.runner.sandbox import wire
from crewline.runner.sandbox.dialling import tls_context, tunnel
from crewline.runner.sandbox.wire import Refusal, Streams

# In any other header, the server might send the credential back.
_CREDENTIAL_HEADERS = (b"authorization", b"x-api-key", b"api-key", b"x-goog-api-key")
_METHODS = (b"GET", b"HEAD", b"POST")
_CLIMBS = re.compile(r"(^|[/\\])\.\.($|[/\\;])")


async def serve_route(socket: Path, route: Route) -> asyncio.Server:
    url, address = urlsplit(route.url), Address.of(route.url)
    host = url.netloc.rpartition("@")[2]
    swaps = [(given.encode(), real.encode()) for given, real in route.credentials.items()]

    def with_credential(value: bytes) -> bytes:
        for given, real in swaps:
            value = value.replace(given, real)
        return value

    def rewrite(request: h11.Request) -> h11.Request:
        target = request.target.decode("latin-1")
        path = unquote(target.partition("?")[0])
        below = f"{path}/".startswith(f"{unquote(route.prefix + url.path).rstrip('/')}/")
        if request.method not in _METHODS or not below or _CLIMBS.search(path):
            raise Refusal(HTTPStatus.FORBIDDEN, "this port only leads to the model's API.")
        headers = [
            (name, with_credential(value) if name.lower() in _CREDENTIAL_HEADERS else value)
            for name, value in request.headers.raw_items()
            if name.lower() != b"host"
        ]
        return h11.Request(
            method=request.method,
            target=f"/{target.removeprefix(route.prefix).lstrip('/')}".encode("latin-1"),
            headers=[(b"Host", host.encode("idna")), *headers],
        )

    async def handle(client: Streams) -> None:
        head = await wire.read_head(client[0])
        try:
            rewrite(wire.parse_request(head))
        except h11.ProtocolError:  # Its text would show the credential.
            reason = "the integration's credential has a character that no header can hold."
            raise Refusal(HTTPStatus.UNAUTHORIZED, reason) from None
        model = await tunnel(address, url.scheme, private=True)
        if url.scheme == "https":
            try:
                context = await asyncio.to_thread(tls_context, *route.authorities)
                await model[1].start_tls(context, server_hostname=address.host)
            except OSError as error:
                model[1].close()
                reason = f"no secure connection to {address} came about: {error}"
                raise Refusal(HTTPStatus.BAD_GATEWAY, reason) from None
        await wire.splice(client, model, wire.send_requests(head, client[0], model[1], rewrite))

    return await wire.serve(socket, handle)
