"""`/metrics`. Its library is loaded by the first request."""

import asyncio
from importlib import import_module

from quart import Blueprint, Response

from crewline.app.service import Service

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"


def blueprint(service: Service) -> Blueprint:
    routes = Blueprint("metrics", __name__)

    @routes.get("/metrics")
    async def metrics() -> Response:
        module = await asyncio.to_thread(import_module, "crewline.app.observe.metrics")
        return Response(await module.exposition(service), content_type=CONTENT_TYPE)

    return routes
