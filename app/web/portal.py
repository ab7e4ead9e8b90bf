"""Handing the portal every path that the service has no other use for.

It is loaded when it is first asked for, so that it adds nothing to the start.
"""

import asyncio
from functools import cache
from importlib import import_module
from typing import Any

from quart import Quart

from crewline.app.service import Service
from crewline.app.web.access import Access


def install(app: Quart, service: Service, access: Access, stopping: asyncio.Event) -> None:
    """Call it once the other routes are there."""
    everything_else = app.asgi_app
    taken = {_first_segment(rule.rule) for rule in app.url_map.iter_rules()}

    def load() -> Any:
        return import_module("crewline.app.portal.site").build(service, access, stopping)

    @cache
    def loading() -> asyncio.Task[Any]:
        return asyncio.create_task(asyncio.to_thread(load))

    async def route(scope: Any, receive: Any, send: Any) -> None:
        path = scope.get("path", "").removeprefix(scope.get("root_path", ""))
        is_ours = path and _first_segment(path) not in taken
        chosen = await asyncio.shield(loading()) if is_ours else everything_else
        await chosen(scope, receive, send)

    app.asgi_app = route  # type: ignore[method-assign]


def _first_segment(path: str) -> str:
    return path.removeprefix("/").partition("/")[0]
