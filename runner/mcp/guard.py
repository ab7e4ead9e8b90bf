"""What a request must pass before the protocol sees it. Refusing one never loads the SDK."""

import asyncio
import json
import math
from collections.abc import Awaitable, Callable, Collection, Mapping, MutableMapping
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

from crewline.runner.commands import MAX_TEXT_BYTES
from crewline.runner.errors import TooLarge
from crewline.runner.nesting import check_json
from crewline.runner.rates import RateLimit
from crewline.runner.values import Caller

Event = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Event]]
Send = Callable[[Event], Awaitable[None]]
App = Callable[[Event, Receive, Send], Awaitable[None]]

PATH = "/mcp"
CALLER = "crewline.caller"
"""The key of the ASGI scope that holds who is asking."""

# JSON may spell one byte of text as six.
MAX_BODY_BYTES = 6 * MAX_TEXT_BYTES + 64 * 1024
BODY_SECONDS = 60
LINGER_SECONDS = 5
_INVALID_REQUEST = -32600


@dataclass(frozen=True)
class Operator:
    """Whoever holds the operator token."""


Principal = Caller | Operator


class _Refusal(Exception):
    def __init__(self, status: HTTPStatus, reason: str, *headers: tuple[str, str]) -> None:
        super().__init__(reason)
        self.status = status
        self.headers = headers


@dataclass(frozen=True)
class Guard:
    """An ASGI application that lets `app` answer only known callers, within their limits."""

    app: App
    identify: Callable[[str], Principal | None]
    hosts: Collection[str]
    limit: RateLimit

    async def __call__(self, scope: Event, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        if scope["type"] != "http":
            return
        body = _Body(receive)
        try:
            caller = self._admit(scope)
            await body.load()
        except _Refusal as refusal:
            await _refuse(refusal, body, send)
        except ConnectionError:
            pass
        else:
            await self.app({**scope, CALLER: caller}, body.replay, send)

    def _admit(self, scope: Event) -> Principal:
        headers = {name.decode(): value.decode("latin-1") for name, value in scope["headers"]}
        self._check_site(headers.get("host", "").lower(), headers.get("origin"))
        if scope["path"] != PATH:
            raise _Refusal(HTTPStatus.NOT_FOUND, f"Only {PATH} is served here.")
        if scope["query_string"]:
            raise _Refusal(
                HTTPStatus.BAD_REQUEST,
                "The URL takes no query string. A token goes in the `Authorization` header.",
            )
        caller = self._authenticate(headers)
        if early := self.limit.take(caller.agent if isinstance(caller, Caller) else caller):
            raise _Refusal(
                HTTPStatus.TOO_MANY_REQUESTS,
                "Too many requests. Wait a moment, and do not poll.",
                ("retry-after", str(math.ceil(early))),
            )
        if scope["method"] != "POST":
            raise _Refusal(HTTPStatus.METHOD_NOT_ALLOWED, "Use POST.", ("allow", "POST"))
        _check_size(int(headers.get("content-length", 0)))
        return caller

    def _check_site(self, host: str, origin: str | None) -> None:
        if not self._is_ours(host):
            raise _Refusal(
                HTTPStatus.FORBIDDEN,
                "Crewline does not answer to this host name."
                " If it is yours, set `server.public_url`.",
            )
        # A TLS proxy may have rewritten Host, but it leaves Origin alone.
        ours = (f"http://{host}", *(f"https://{name}".lower() for name in (host, *self.hosts)))
        if origin is not None and origin.lower() not in ours:
            raise _Refusal(HTTPStatus.FORBIDDEN, "This request came from another site's page.")

    def _is_ours(self, host: str) -> bool:
        """Someone else's DNS may point a name at this machine. An address is no such risk."""
        try:
            name = _name(host)
            if name != "localhost" and name not in map(_name, self.hosts):
                ip_address(name or "")
        except ValueError:
            return False
        return True

    def _authenticate(self, headers: Mapping[str, str]) -> Principal:
        scheme, _, token = headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and (caller := self.identify(token.strip())):
            return caller
        raise _Refusal(
            HTTPStatus.UNAUTHORIZED,
            "Send `Authorization: Bearer <token>`. An agent's token ends with its run, and"
            " `crewline mcp-token` prints the operator's.",
            ("www-authenticate", "Bearer"),
        )


class _Body:
    def __init__(self, receive: Receive) -> None:
        self._receive = receive
        self._chunks: list[bytes] = []
        self._more = True

    async def load(self) -> None:
        size = 0
        try:
            async with asyncio.timeout(BODY_SECONDS):
                while self._more:
                    self._chunks.append(await self._next_chunk())
                    size += len(self._chunks[-1])
                    _check_size(size)
        except TimeoutError:
            raise _Refusal(HTTPStatus.REQUEST_TIMEOUT, "The body did not arrive in time.") from None
        self._chunks = [b"".join(self._chunks)]
        try:
            check_json(self._chunks[0])
        except TooLarge as error:
            raise _Refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, str(error)) from None

    async def replay(self) -> Event:
        if not self._chunks:
            return await self._receive()
        body, self._chunks = b"".join(self._chunks), []
        return {"type": "http.request", "body": body}

    async def discard(self) -> None:
        self._chunks.clear()
        with suppress(TimeoutError, ConnectionError):
            async with asyncio.timeout(LINGER_SECONDS):
                while self._more:
                    await self._next_chunk()

    async def _next_chunk(self) -> bytes:
        event = await self._receive()
        if event["type"] == "http.disconnect":
            raise ConnectionError
        self._more = event.get("more_body", False)
        return bytes(event.get("body", b""))


def _name(host: str) -> str | None:
    return urlsplit(f"//{host}").hostname


def _check_size(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise _Refusal(
            HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
            f"The request is over {MAX_BODY_BYTES:,} bytes. A text may have {MAX_TEXT_BYTES:,}.",
        )


async def _refuse(refusal: _Refusal, request: _Body, send: Send) -> None:
    error = {"code": _INVALID_REQUEST, "message": str(refusal)}
    body = json.dumps({"jsonrpc": "2.0", "id": None, "error": error}).encode()
    about = (("content-type", "application/json"), ("content-length", str(len(body))))
    headers = [(name.encode(), value.encode()) for name, value in (*about, *refusal.headers)]
    await send({"type": "http.response.start", "status": refusal.status.value, "headers": headers})
    await send({"type": "http.response.body", "body": body, "more_body": True})
    # Ending now would close the connection, and a client that is still sending would see only that.
    await request.discard()
    await send({"type": "http.response.body", "body": b""})
