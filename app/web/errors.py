"""Failures as responses: a page for a browser, `{"error": …}` for everything else."""

import logging
from collections.abc import Iterable
from http import HTTPStatus

from quart import Quart, render_template, request
from quart.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from crewline.app.plugins.guard import NotRunning, PluginFailed
from crewline.runner.errors import NotFound, TooLarge, UserError

log = logging.getLogger(__name__)

_STATUSES = (NotFound, 404), (TooLarge, 413), (PluginFailed, 500), (NotRunning, 503)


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
        log.error("%s %s failed.", request.method, request.path, exc_info=error)
        return await _answer(500, "Crewline met an internal error. Its log has the details.")


async def _answer(
    status: int, message: str, headers: Iterable[tuple[str, str]] = ()
) -> ResponseReturnValue:
    if request.path.startswith("/api") or "text/html" not in request.headers.get("Accept", ""):
        return {"error": message}, status, dict(headers)
    page = await render_template("notice.html", title=HTTPStatus(status).phrase, lines=[message])
    return page, status, dict(headers)
