"""Who may ask. Every route needs the token unless it opts out, even on loopback."""

import hmac
from ipaddress import ip_address
from urllib.parse import urlsplit

from quart import Quart, Response, redirect, request
from quart.typing import ResponseReturnValue
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Forbidden, Unauthorized

from crewline.app import sign_in
from crewline.app.config import ServerSettings
from crewline.app.plugins.routes import is_public
from crewline.app.service import Service

OPEN_PATHS = ("/webhook", "/health")
COOKIE_SECONDS = 30 * 24 * 3600
HEADERS = {
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


def install(app: Quart, service: Service) -> None:
    token = service.home.token()
    # Browsers share cookies between ports, so each home needs a name of its own.
    cookie_name = f"crewline-{service.home.id}"
    cookie = hmac.new(token.encode(), b"browser", "sha256").hexdigest()

    def signed_in() -> bool:
        scheme, _, bearer = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return _same(bearer.strip(), token)
        return _same(request.cookies.get(cookie_name, ""), cookie)

    @app.before_request
    async def guard() -> None:
        if request.path in OPEN_PATHS or await is_public(service):
            return
        _check_host(service.config.server)
        _check_origin(service.config.server)
        if request.path != sign_in.PATH and not signed_in():
            raise _unauthorized(
                "Sign in first: run `crewline link` and open the link that it prints."
                " Programs send the header `Authorization: Bearer <token>`."
            )
        await service.ready.wait()

    @app.get(sign_in.PATH)
    async def redeem() -> ResponseReturnValue:
        if not sign_in.redeem(service.home, request.args.get("code", "")) and not signed_in():
            raise _unauthorized(
                "This link has been used, or has expired. Run `crewline link` for a new one."
            )
        public = urlsplit(service.config.server.public_url or "")
        response = redirect("/", 303)
        # Lax, not Strict: GitHub sends the browser back here during set-up.
        response.set_cookie(
            cookie_name,
            cookie,
            max_age=COOKIE_SECONDS,
            httponly=True,
            samesite="Lax",
            secure=public.scheme == "https" and public.netloc == request.host,
        )
        return response

    @app.after_request
    async def protect(response: Response) -> Response:
        for name, value in HEADERS.items():
            response.headers.setdefault(name, value)
        return response


def _check_host(server: ServerSettings) -> None:
    """Refuse a name that someone else's DNS may point at this machine. An address is no risk."""
    # Any port will do: an SSH tunnel may use another one.
    name = urlsplit(f"//{request.host}").hostname or ""
    if name in ("localhost", server.host.lower(), urlsplit(server.public_url or "").hostname):
        return
    try:
        ip_address(name)
    except ValueError:
        raise Forbidden(
            "Crewline does not answer to this host name. If it is yours, set `server.public_url`."
        ) from None


def _check_origin(server: ServerSettings) -> None:
    """SameSite is not enough: a page on another port of this machine counts as the same site."""
    public = urlsplit(server.public_url or "")
    ours = [f"http://{request.host}", f"https://{request.host}"]
    if public.netloc:
        ours.append(f"{public.scheme}://{public.netloc}")
    if request.origin is not None and request.origin not in ours:
        raise Forbidden("This request came from another site's page.")


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode())


def _unauthorized(message: str) -> Unauthorized:
    return Unauthorized(message, www_authenticate=WWWAuthenticate("bearer"))
