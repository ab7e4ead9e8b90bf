"""Asks a service whether it is well."""

import asyncio
import re
from contextlib import closing
from urllib.parse import quote

ANSWER_SECONDS = 5
_STATUS = re.compile(rb"HTTP/\S+ (\d{3})")


async def complaint(port: int, path: str) -> str | None:
    """None for any answer but a server error: a login page shows that it is up, too."""
    asked = f"`GET {path}` on port {port}"
    target = quote(path, safe="/?&=%")
    try:
        async with asyncio.timeout(ANSWER_SECONDS):
            reader, writer = await asyncio.open_connection("127.0.0.1", port)
            with closing(writer):
                writer.write(f"GET {target} HTTP/1.0\r\nHost: localhost:{port}\r\n\r\n".encode())
                status = _STATUS.match(await reader.readline())
                # Hanging up early would fill the service's log with broken pipes.
                while status and await reader.read(65536):
                    pass
    except (OSError, ValueError):
        status = None
    if status is None:
        return f"{asked} got no answer"
    return f"{asked} was answered with {int(status[1])}" if int(status[1]) >= 500 else None
