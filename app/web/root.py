"""The secret path below which a browser has the whole service.

Browsers send a cookie to every port of its host, and so to any other server there, but only for
the cookie's path. That keeps the session from whoever does not know the path.
"""

import hmac
import re
from typing import Any

from quart import Quart

_ROOT = re.compile(r"/~\w+(?=/)", re.ASCII)


def root_of(token: str) -> str:
    """The same at each sign-in, so that bookmarks last."""
    return "/~" + hmac.new(token.encode(), b"root", "sha256").hexdigest()[:16]


def install(app: Quart) -> None:
    """Call it last. A wrong root is served like the right one, so no answer confirms a guess."""
    routes = app.asgi_app

    async def route(scope: Any, receive: Any, send: Any) -> None:
        if found := _ROOT.match(scope.get("path", "")):
            scope = scope | {"root_path": found[0]}
        await routes(scope, receive, send)

    app.asgi_app = route  # type: ignore[method-assign]
