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
from crewline.app.web.sessions import LIFETIME_SECONDS, Sessions
from crewline.runner import audit
from crewline.runner.commands import PERSON
from crewline.runner.rates import RateLimit

OPEN_PATHS = ("/webhook", "/health")
SIGN_OUT = "/sign-out"
_READING = ("GET", "HEAD", "OPTIONS")
HEADERS = {
    "Cache-Control": "no-store",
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
        # Browsers share cookies between ports, so each home needs a name of its own.
        self._cookie = f"crewline-{service.home.id}"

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
        uses_cookie = _bearer(asked) is None and self._cookie in asked.cookies
        addresses.check_host(asked, server, is_program=is_program and not uses_cookie)
        addresses.check_origin(asked, server)

    async def _admit(self, asked: Asked) -> None:
        if (bearer := _bearer(asked)) is not None:
            session = ""
            is_known = hmac.compare_digest(bearer.encode(errors="replace"), self._sessions.token())
        else:
            session = _session(asked, asked.cookies.get(self._cookie, ""))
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
        cookie = request.cookies.get(self._cookie, "")
        is_signed_in = self._sessions.is_open(_session(request, cookie))
        if request.method == "HEAD":
            return ""  # A link checker must not use the link up.
        if not sign_in.redeem(service.home, request.args.get("code", "")) and not is_signed_in:
            gate.take(self._strangers)
            raise _unauthorized(
                "This link has been used, or has expired. Run `crewline link` for a new one."
            )
        response = redirect(await pages.landing(service, request.args.get("to", "")), 303)
        if not is_signed_in:
            _record(request, "sign in")
            cookie = secrets.token_urlsafe(32)
            self._sessions.begin(_session(request, cookie))
            # Lax, not Strict: GitHub sends the browser back here during set-up.
            response.set_cookie(
                self._cookie,
                cookie,
                max_age=LIFETIME_SECONDS,
                httponly=True,
                samesite="Lax",
                secure=addresses.is_secure(request, service.config.server),
            )
        return response

    async def _sign_out(self) -> ResponseReturnValue:
        if cookie := request.cookies.get(self._cookie):
            self._sessions.end(_session(request, cookie))
        text = "Your agents go on working. To come back, run `crewline open`."
        response = await errors.notice("Signed out", text)
        response.delete_cookie(self._cookie)
        return response


def _session(asked: Asked, cookie: str) -> str:
    """Browsers also send the cookie to an agent's server on another port of this machine.

    That cannot reach our port, and whoever it tells must not get in by the published address.
    """
    return f"{'local' if addresses.is_local(asked) else 'remote'} {cookie}"


def _record(asked: Asked, action: str) -> None:
    with audit.through("portal" if _bearer(asked) is None else "rest", asked.remote_addr):
        audit.record(PERSON, action)


def _bearer(asked: Asked) -> str | None:
    scheme, _, token = asked.headers.get("Authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


def _unauthorized(message: str) -> Unauthorized:
    return Unauthorized(message, www_authenticate=WWWAuthenticate("bearer"))
