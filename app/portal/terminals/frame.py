"""The page inside a terminal's frame.

ttyd's own page has its script and style inline. They are served as files, so that a browser keeps
them and the policy need allow no inline script.
"""

import asyncio
import hashlib
import re
from dataclasses import dataclass

from quart import Blueprint, Response, request
from werkzeug.exceptions import BadRequest

from crewline.app.portal import pages
from crewline.runner.commands import GetAgent
from crewline.runner.errors import NotFound, UserError

# xterm.js writes its colours and sizes into style elements.
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; connect-src 'self';"
    " form-action 'none'; base-uri 'none'; frame-ancestors 'self'"
)
_TYPES = {"script": "text/javascript", "style": "text/css"}

routes = Blueprint("frame", __name__)


@dataclass(frozen=True)
class Client:
    version: str
    parts: dict[str, str]

    @classmethod
    def of(cls, page: str) -> "Client":
        parts = dict(re.findall(r"<(script|style)\b[^>]*>(.*?)</\1>", page, re.DOTALL))
        if parts.keys() != _TYPES.keys():
            raise UserError("This ttyd's page is not as Crewline knows it. ttyd 1.7.7 works.")
        return cls(hashlib.sha256(page.encode()).hexdigest()[:10], parts)


class _Kept:
    """ttyd is asked for its page once."""

    def __init__(self) -> None:
        self._client: Client | None = None
        self._asking = asyncio.Lock()

    async def client(self) -> Client:
        async with self._asking:
            if self._client is None:
                self._client = Client.of(await pages.portal().service.runner.terminal_page())
            return self._client


_kept = _Kept()


@routes.get("/terminals/<agent>/")
async def page(agent: str) -> Response:
    if request.query_string:
        raise BadRequest("A terminal takes no options.")  # ttyd's client would obey them.
    html = pages.fragment("terminals/frame.html", version=(await _kept.client()).version)
    return Response(
        html, headers={"Content-Security-Policy": POLICY, "X-Frame-Options": "SAMEORIGIN"}
    )


@routes.get("/terminals/<agent>/token")
async def token(agent: str) -> dict[str, str]:
    """ttyd's client asks for one. Ours is empty, and is given only if a terminal can open."""
    await _kept.client()
    if not (await pages.run(GetAgent(agent))).agent.running:
        raise NotFound(f"`{agent}` is not running, so it has no terminal.")
    return {"token": ""}


@routes.get("/ttyd/<version>/<any(script, style):part>")
async def asset(version: str, part: str) -> Response:
    client = await _kept.client()
    keeping = "private, max-age=31536000, immutable" if version == client.version else "no-store"
    return Response(client.parts[part], mimetype=_TYPES[part], headers={"Cache-Control": keeping})
