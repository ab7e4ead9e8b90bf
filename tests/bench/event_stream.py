"""A reader of `/api/events`, as a script or the portal would be."""

import asyncio
import json
import time
from contextlib import asynccontextmanager


@asynccontextmanager
async def event_stream(service):
    """Gives a function that waits for the next event, which has its arrival under `seen`."""
    reader, writer = await asyncio.open_connection("127.0.0.1", service.port, limit=2**22)
    headers = f"Host: 127.0.0.1:{service.port}\r\nAuthorization: Bearer {service.home.token()}"
    writer.write(f"GET /api/events HTTP/1.1\r\n{headers}\r\n\r\n".encode())
    await reader.readuntil(b": alive")

    async def next_event(kind=None):
        while True:
            await reader.readuntil(b"\ndata: ")
            event = json.loads(await reader.readline()) | {"seen": time.time()}
            if kind in (None, event["kind"]):
                return event

    try:
        yield next_event
    finally:
        writer.close()
