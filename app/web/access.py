"""Who may ask. Every route needs the token or a session unless it opts out, even on loopback."""

import hmac
import secrets

from quart import Blueprint, Quart, Response, redirect, request, websocket
from quart.typing import ResponseReturnValue
from quart.wrappers import BaseRequestWebsocket as Asked
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Forbidden, Unauthorized

from crewline.app import sign_in
from crewline.app.plugins.routes import is_public
from crewline.app.service import Service
from crewline.app.web import addresses, errors, gate, pages
from crewline.app.web.root import root_of
from crewline.app.web.sessions import LIFETIME_SECONDS, Sessions
from crewline.runner import audit
from crewline.runner.commands import PERSON
from crewline.runner.rates import RateLimit

OPEN_PATHS = ("/webhook", "/health")
SIGN_OUT = "/sign-out"
_COOKIE = "crewline"
_READING = ("GET", "HEAD", "OPTIONS")
HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class Access:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._sessions = Sessions(service.home, service.token)
        self._open, self._signed_in, self._strangers = map(
            RateLimit, (gate.OPEN, gate.SIGNED_IN, gate.STRANGERS)
        )

    def guard(self, app: Quart, *, for_programs: bool) -> None:
        """Check each request and WebSocket. Only what is `for_programs` is served to a tunnel."""

        @app.before_request
        async def admit_request() -> None:
            gate.check_head(request)
            if request.path in OPEN_PATHS or await is_public(self._service):
                gate.take(self._open, request.path if request.path in OPEN_PATHS else "")
                return
            self._check_way(request, for_programs)
            if request.path not in (sign_in.PATH, SIGN_OUT):
                await self._admit(request)
                if request.method not in _READING and not self._service.db.room.can_write():
                    raise gate.DiskFull
                # Commands are recorded where they are read, with their fields.
                if request.method not in _READING and request.blueprint not in ("api", "actions"):
                    _record(request, f"{request.method} {request.path}")

        @app.before_websocket
        async def admit_socket() -> None:
            gate.check_head(websocket)
            self._check_way(websocket, for_programs)
            if websocket.origin is None and _bearer(websocket) is None:
                raise Forbidden("A WebSocket that signs in with a cookie must name its Origin.")
            await self._admit(websocket)
            if websocket.blueprint != "live":
                _record(websocket, f"open {websocket.path}")

        @app.after_request
        async def protect(response: Response) -> Response:
            for name, value in HEADERS.items():
                response.headers.setdefault(name, value)
            return response

    def blueprint(self) -> Blueprint:
        routes = Blueprint("access", __name__)
        routes.get(sign_in.PATH)(self._sign_in)
        routes.post(SIGN_OUT)(self._sign_out)
        return routes

    def _check_way(self, asked: Asked, for_programs: bool) -> None:
        server = self._service.config.server
        is_program = for_programs and asked.blueprint in ("api", "events", "metrics", "plugins")
        uses_cookie = _bearer(asked) is None and _COOKIE in asked.cookies
        addresses.check_host(asked, server, is_program=is_program and not uses_cookie)
        addresses.check_origin(asked, server)

    async def _admit(self, asked: Asked) -> None:
        if (bearer := _bearer(asked)) is not None:
            session = ""
            is_known = hmac.compare_digest(bearer.encode(errors="replace"), self._sessions.token())
        else:
            session = _session(asked, asked.cookies.get(_COOKIE, ""))
            is_known = self._sessions.is_open(session)
        gate.take(self._signed_in if is_known else self._strangers)
        if is_known and asked.method == "GET":
            self._sessions.tie(session)
        if not is_known:
            raise _unauthorized(
                "Sign in first: run `crewline open`, or `crewline link` for a link to copy."
                " Programs send the header `Authorization: Bearer <token>`."
            )
        await self._service.ready.wait()

    async def _sign_in(self) -> ResponseReturnValue:
        service = self._service
        await service.ready.wait()
        cookie = request.cookies.get(_COOKIE, "")
        is_signed_in = self._sessions.is_open(_session(request, cookie))
        if request.method == "HEAD":
            return ""  # A link checker must not use the link up.
        if not sign_in.redeem(service.home, request.args.get("code", "")) and not is_signed_in:
            gate.take(self._strangers)
            raise _unauthorized(
                "This link has been used, or has expired. Run `crewline link` for a new one."
            )
        root = root_of(service.token())
        landing = await pages.landing(service, request.args.get("to", ""))
        if request.root_path != root:
            # Links are printed, and seen in lists of processes, so they must not name the root.
            # Only below it does a browser show the session that it may have already.
            return redirect(sign_in.new_link(service.home, root, landing), 303)
        response = redirect(root + landing, 303)
        if not is_signed_in:
            _record(request, "sign in")
            cookie = secrets.token_urlsafe(32)
            self._sessions.begin(_session(request, cookie))
            # Lax, not Strict: GitHub sends the browser back here during set-up.
            response.set_cookie(
                _COOKIE,
                cookie,
                max_age=LIFETIME_SECONDS,
                path=root,
                httponly=True,
                samesite="Lax",
                secure=addresses.is_secure(request, service.config.server),
            )
        return response

    async def _sign_out(self) -> ResponseReturnValue:
        if cookie := request.cookies.get(_COOKIE):
            self._sessions.end(_session(request, cookie))
        text = "Your agents go on working. To come back, run `crewline open`."
        response = await errors.notice("Signed out", text)
        response.delete_cookie(_COOKIE, path=request.root_path or "/")
        return response


def _session(asked: Asked, cookie: str) -> str:
    """A cookie counts only below its root, and one from loopback not at the published address."""
    return f"{'local' if addresses.is_local(asked) else 'remote'} {asked.root_path} {cookie}"


def _record(asked: Asked, action: str) -> None:
    with audit.through("portal" if _bearer(asked) is None else "rest", asked.remote_addr):
        audit.record(PERSON, action)


def _bearer(asked: Asked) -> str | None:
    scheme, _, token = asked.headers.get("Authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


def _unauthorized(message: str) -> Unauthorized:
    return Unauthorized(message, www_authenticate=WWWAuthenticate("bearer"))
