"""Plugins' HTTP routes, below `/plugins/<name>/`."""

import asyncio
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

import quart
from pydantic_core import to_json
from quart import Blueprint, request
from werkzeug.exceptions import MethodNotAllowed, NotFound

from crewline.app.plugins.guard import Guard
from crewline.bot.plugins import Request, Response
from crewline.bot.plugins.crew import METHODS, Route
from crewline.runner.errors import UserError

if TYPE_CHECKING:
    from crewline.app.service import Service

PREFIX = "/plugins"
_SLOT = re.compile(r"\{(\w+)\}")


@dataclass(frozen=True)
class _Match:
    route: Route
    args: dict[str, str]
    guard: Guard


def blueprint(service: "Service") -> Blueprint:
    routes = Blueprint("plugins", __name__, url_prefix=PREFIX)

    @routes.route("/<plugin>/", methods=METHODS, defaults={"path": ""})
    @routes.route("/<plugin>/<path:path>", methods=METHODS)
    async def serve(plugin: str, path: str) -> quart.Response:
        # The one that was let in without a token, even if the plugin has restarted since.
        match = quart.g.get("public_route") or await _match(service, plugin, path)
        return await _answer(match, await _request(service, match))

    return routes


async def is_public(service: "Service") -> bool:
    """Whether the request in hand is for a route that needs no token."""
    if request.blueprint != "plugins" or not request.view_args:
        return False
    await service.ready.wait()
    try:
        match = await _match(service, **request.view_args)
    except (UserError, NotFound, MethodNotAllowed):
        return False
    if match.route.public:
        quart.g.public_route = match
    return match.route.public


async def _match(service: "Service", plugin: str, path: str) -> _Match:
    running, allowed = await service.plugins.running(plugin), []
    for route in running.registered.routes:
        if (args := _arguments(route.path, path.strip("/"))) is not None:
            if route.method == request.method.replace("HEAD", "GET"):
                return _Match(route, args, running.guard)
            allowed.append(route.method)
    if allowed:
        raise MethodNotAllowed(allowed)
    raise NotFound(f"The plugin `{plugin}` has no such route.")


def _arguments(pattern: str, path: str) -> dict[str, str] | None:
    wanted, given, args = pattern.split("/"), path.split("/"), {}
    if len(wanted) != len(given):
        return None
    for expected, segment in zip(wanted, given, strict=True):
        if (slot := _SLOT.fullmatch(expected)) and segment:
            args[slot[1]] = segment
        elif expected != segment:
            return None
    return args


async def _request(service: "Service", match: _Match) -> Request:
    token = service.home.token()
    headers = {
        name.lower(): value
        for name, value in request.headers.items()
        if name.lower() != "cookie" and token not in value
    }
    body = await request.get_data(cache=False, as_text=False, parse_form_data=False)
    return Request(request.method, match.args, request.args.to_dict(), headers, body)


async def _answer(match: _Match, asked: Request) -> quart.Response:
    route = match.route

    async def respond() -> quart.Response:
        made = await route.handler(asked)
        made = made if isinstance(made, Response) else Response(made)
        if isinstance(made.body, str):
            body, kind = made.body.encode(), "text/plain; charset=utf-8"
        elif isinstance(made.body, bytes):
            body, kind = made.body, "application/octet-stream"
        else:
            body, kind = to_json(made.body), "application/json"
        response = quart.Response(body, made.status, content_type=kind)
        response.headers.update(made.headers)
        return response

    part = f"route {route.method} /{route.path}"
    # A client that hangs up cancels its request, which must not leave a handler half done.
    return await asyncio.shield(match.guard.call(part, respond, route.limit, (UserError,)))
