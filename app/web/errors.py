"""Failures as responses: a page for a browser, `{"error": …}` for everything else."""

import logging
import secrets
from collections.abc import Iterable
from http import HTTPStatus
from pathlib import Path

from quart import Quart, Response, has_request_context, render_template, request, websocket
from quart.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from crewline.app.plugins.guard import NotRunning, PluginFailed
from crewline.runner.errors import NotFound, TooLarge, Unreachable, UserError

log = logging.getLogger(__name__)

TEMPLATES = str(Path(__file__).with_name("templates"))
_STATUSES = (
    *((NotFound, 404), (TooLarge, 413), (PluginFailed, 500)),
    *((NotRunning, 503), (Unreachable, 503)),
)


def install(app: Quart) -> None:
    @app.errorhandler(HTTPException)
    async def refused(error: HTTPException) -> ResponseReturnValue:
        headers = [header for header in error.get_headers() if header[0] != "Content-Type"]
        return await _answer(error.code or 500, error.description or error.name, headers)

    @app.errorhandler(UserError)
    async def mistaken(error: UserError) -> ResponseReturnValue:
        status = next((code for kind, code in _STATUSES if isinstance(error, kind)), 400)
        return await _answer(status, str(error))

    @app.errorhandler(Exception)
    async def broken(error: Exception) -> ResponseReturnValue:
        asked = request if has_request_context() else websocket
        log.error("%s %s failed.", asked.method, asked.path, exc_info=error)
        return await _answer(500, "Crewline met an internal error. Its log has the details.")


async def _answer(
    status: int, message: str, headers: Iterable[tuple[str, str]] = ()
) -> ResponseReturnValue:
    wants_page = has_request_context() and "text/html" in request.headers.get("Accept", "")
    if not wants_page or request.path.startswith("/api"):
        return {"error": message}, status, dict(headers)
    link = None if status in (401, 403) else (f"{request.root_path}/", "Back to the portal")
    seeks_root = status == 401 and request.method == "GET"
    page = await notice(HTTPStatus(status).phrase, message, link, seeks_root=seeks_root)
    return page, status, dict(headers)


async def notice(
    title: str, message: str, link: tuple[str, str] | None = None, *, seeks_root: bool = False
) -> Response:
    """A page that needs no other file, since those are only for who is signed in.

    With `seeks_root`, a browser that knows the portal's root asks again below that.
    """
    nonce = secrets.token_urlsafe()
    page = await render_template(
        "notice.html", title=title, text=message, link=link, nonce=nonce, seeks_root=seeks_root
    )
    policy = (
        f"default-src 'none'; style-src 'nonce-{nonce}'; script-src 'nonce-{nonce}';"
        " img-src data:; base-uri 'none'"
    )
    return Response(page, headers={"Content-Security-Policy": policy})
