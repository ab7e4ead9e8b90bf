"""Letting a refusal reach a client that is still sending.

Hypercorn closes the connection as soon as an early response ends, and most clients then report a
broken pipe in place of the 413. So the response goes out at once, and only its end is held back.
"""

import asyncio

from hypercorn.typing import (
    ASGIFramework,
    ASGIReceiveCallable,
    ASGIReceiveEvent,
    ASGISendCallable,
    ASGISendEvent,
    Scope,
)

from crewline.runner.waking import woken_or_after

LINGER_SECONDS = 5


def lingering(app: ASGIFramework) -> ASGIFramework:
    async def wrapped(scope: Scope, receive: ASGIReceiveCallable, send: ASGISendCallable) -> None:
        received = asyncio.Event()

        async def watch() -> ASGIReceiveEvent:
            event = await receive()
            if not event.get("more_body"):
                received.set()
            return event

        async def hold(event: ASGISendEvent) -> None:
            if event["type"] == "http.response.body" and not event.get("more_body"):
                await woken_or_after(received, LINGER_SECONDS)
            await send(event)

        await app(scope, watch, hold)

    return wrapped
