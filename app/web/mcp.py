"""`/mcp`, for outside clients. It has guards and a token of its own, so it goes around Quart."""

from typing import Any
from urllib.parse import urlsplit

from quart import Quart

from crewline.app.mcp_token import operator_token
from crewline.app.service import Service
from crewline.runner.mcp import PATH


def install(app: Quart, service: Service) -> None:
    everything_else = app.asgi_app

    async def route(scope: Any, receive: Any, send: Any) -> None:
        if scope.get("path", "").rstrip("/") != PATH:
            await everything_else(scope, receive, send)
            return
        await service.ready.wait()
        server = service.config.server
        hosts = [name for name in (server.host, urlsplit(server.public_url or "").netloc) if name]
        endpoint = service.runner.mcp_asgi(lambda: operator_token(service.home), hosts)
        await endpoint(scope, receive, send)

    app.asgi_app = route  # type: ignore[method-assign]
