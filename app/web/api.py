"""Every operation as REST, under `/api`."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import cache
from typing import Any

from pydantic_core import to_json
from quart import Blueprint, Quart, Response, request

from crewline.app.operations import API, CLI_AGENT, OPERATIONS, PLACEHOLDER, Operation
from crewline.app.service import Service
from crewline.app.web import openapi
from crewline.app.web.endpoints import endpoint_of
from crewline.runner import audit
from crewline.runner.commands import Command, Result
from crewline.runner.messages.commands import MarkRead


def install(app: Quart, service: Service) -> None:
    app.register_blueprint(_blueprint(service), url_prefix=API)
    inner = app.asgi_app

    async def route_undecoded(scope: Any, receive: Any, send: Any) -> None:
        # Decoded first, the slash in a name such as `team%2Fmessages` would choose the route.
        if scope.get("raw_path", b"").startswith(f"{API}/".encode()):
            scope = {**scope, "path": scope["raw_path"].decode("latin-1")}
        await inner(scope, receive, send)

    app.asgi_app = route_undecoded  # type: ignore[method-assign]


def _blueprint(service: Service) -> Blueprint:
    routes = Blueprint("api", __name__)
    for operation in OPERATIONS:
        rule = PLACEHOLDER.sub(r"<\1>", operation.path)
        name, view = operation.command.__name__, _view(service, operation)
        routes.add_url_rule(rule, name, view, methods=[operation.method])

    document = cache(openapi.document)

    @routes.get("/openapi.json")
    async def described() -> Response:
        return _json(document())

    return routes


def _view(service: Service, operation: Operation) -> Callable[..., Awaitable[Response]]:
    async def view(**path: str) -> Response:
        command = await endpoint_of(operation).read(request, path)
        surface = "cli" if request.headers.get("User-Agent") == CLI_AGENT else "rest"
        return _json(await carry_out(service, operation, command, surface))

    return view


async def carry_out(
    service: Service, operation: Operation, command: Command[Result], surface: str
) -> Result:
    """For the request in hand. What changes something goes in the audit log."""

    async def audited() -> Result:
        with audit.commanded(operation.verb, command):
            return await service.execute(command)

    is_look = operation.method == "GET" or isinstance(command, MarkRead)
    with audit.through(surface, request.remote_addr):
        # A client that hangs up cancels its request, which must not leave a command half done.
        return await asyncio.shield(service.execute(command) if is_look else audited())


def _json(answer: object) -> Response:
    return Response(to_json(answer), content_type="application/json")
