"""Numbers from a URL, and files for the browser to save."""

from collections.abc import AsyncIterator
from urllib.parse import quote

from quart import Response, request

from crewline.runner.errors import UserError


def number(name: str) -> int | None:
    if not (text := request.args.get(name)):
        return None
    if not (text.isascii() and text.isdigit() and len(text) < 19):
        raise UserError(f"`{name}` must be a whole number.")
    return int(text)


def attachment(content: bytes | AsyncIterator[bytes], name: str) -> Response:
    """An agent wrote it, so the browser must never show it as a page of the portal."""
    response = Response(content, content_type="application/octet-stream")
    response.headers["Content-Disposition"] = f"attachment; filename*=UTF-8''{quote(name, safe='')}"
    response.headers["Content-Security-Policy"] = "sandbox; default-src 'none'"
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.timeout = None
    return response
