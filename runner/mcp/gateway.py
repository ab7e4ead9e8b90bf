"""Joins tokens, the guard, the port and the protocol, and loads the last only when it is needed."""

import asyncio
import hmac
import importlib
from collections.abc import Awaitable, Callable, Collection
from typing import TYPE_CHECKING, Any

from crewline.runner.commands import Command
from crewline.runner.mcp import limits
from crewline.runner.mcp.capabilities import Capabilities
from crewline.runner.mcp.guard import PATH, App, Event, Guard, Operator, Principal, Receive, Send
from crewline.runner.mcp.toolbox import OfferedHere, Toolbox
from crewline.runner.offers import Offers
from crewline.runner.places import Places
from crewline.runner.rates import RateLimit
from crewline.runner.values import Caller

if TYPE_CHECKING:
    from crewline.runner.mcp.listener import Listener
    from crewline.runner.mcp.protocol import Protocol

Execute = Callable[[Command[Any]], Awaitable[Any]]


def mcp_url(port: int, *, sandboxed: bool) -> str:
    """Where an agent calls. In a sandbox that is its relay, whose proxy leads on to `port`."""
    from crewline.runner.sandbox import PROXY_PORT

    return f"http://127.0.0.1:{PROXY_PORT if sandboxed else port}{PATH}"


class Gateway:
    def __init__(
        self,
        places: Places,
        execute: Execute,
        is_live: Callable[[Caller], bool],
        on_tools_listed: Callable[[Caller], None],
        catch_up: Callable[[Caller], Awaitable[None]],
    ) -> None:
        self._places = places
        self.execute = execute
        self.execute_for_operator = execute
        """On a hub, it reaches the groups of every runner."""
        self.offers = Offers(execute)
        self.catch_up = catch_up
        """Returns once all that the caller's hooks have said is on record."""
        self.toolbox: Toolbox = OfferedHere(self.offers)
        """On a runner that has joined a hub, it has the hub's offers."""
        self._is_live = is_live
        self._on_tools_listed = on_tools_listed
        self._capabilities = Capabilities(places.state / "keys" / "mcp-signing-key")
        self._limit = RateLimit(limits.RATE)
        self._listener: Listener | None = None
        self._loading: asyncio.Task[Protocol] | None = None

    def capability(self, caller: Caller) -> str:
        """The run's bearer token. It is good for as long as `is_live` says so."""
        return self._capabilities.issue(caller)

    async def listen(self) -> int:
        """Serve agents on a loopback port, unless that is done already, and answer with it."""
        if self._listener is None:
            from crewline.runner.mcp.listener import Listener

            guard = Guard(self._answer, self._agent, (), self._limit)
            self._listener = Listener(guard, self._places.state / "mcp.port")
        return self._listener.port

    def asgi(self, operator_token: Callable[[], str], hosts: Collection[str]) -> App:
        """The endpoint for another server to mount. It takes the operator's token too.

        `hosts` are the names that it answers to besides `localhost`, each with its port if the
        public URL has one.
        """

        def identify(token: str) -> Principal | None:
            if token and hmac.compare_digest(token.encode(), operator_token().encode()):
                return Operator()
            return self._agent(token)

        return Guard(self._answer, identify, hosts, self._limit)

    def warm(self) -> None:
        """Begin to load the SDK, so that a first call does not wait for it."""
        self._protocol()

    async def close(self) -> None:
        listener, self._listener = self._listener, None
        if listener:
            await listener.close()
        loading, self._loading = self._loading, None
        if loading:
            await (await loading).close()

    def _agent(self, token: str) -> Caller | None:
        caller = self._capabilities.read(token)
        return caller if caller and self._is_live(caller) else None

    async def _answer(self, scope: Event, receive: Receive, send: Send) -> None:
        protocol = await asyncio.shield(self._protocol())
        await protocol.answer(scope, receive, send)

    def _protocol(self) -> "asyncio.Task[Protocol]":
        self._loading = self._loading or asyncio.create_task(self._load())
        return self._loading

    async def _load(self) -> "Protocol":
        await asyncio.to_thread(importlib.import_module, "crewline.runner.mcp.protocol")
        from crewline.runner.mcp.protocol import Protocol

        protocol = Protocol(self, self._on_tools_listed)
        await protocol.open()
        return protocol
