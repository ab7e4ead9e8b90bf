"""By which names, and from which pages, the service may be reached."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from quart.wrappers import BaseRequestWebsocket as Asked
from werkzeug.exceptions import Forbidden

from crewline.app.config import ServerSettings

_PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP")


def check_host(asked: Asked, server: ServerSettings, *, is_program: bool) -> None:
    """A tunnel that is there for webhooks lets programs with the token in, and no browser."""
    names = {_name(asked.host)}
    if forwarded := asked.headers.get("X-Forwarded-Host"):
        names.add(_name(forwarded.split(",")[0].strip()))
    tunnel, portal = (
        urlsplit(url or "").hostname for url in (server.public_url, server.portal_url)
    )
    if is_program:
        if not _is_direct(_name(asked.host), server) and _name(asked.host) not in (tunnel, portal):
            raise _unknown_name()
    elif portal not in names and tunnel in names and tunnel not in ("localhost", "127.0.0.1"):
        raise _not_published()
    elif not all(name == portal or _is_direct(name, server) for name in names):
        raise _unknown_name()
    # Many proxies put the service's own address in `Host`.
    elif portal is None and any(header in asked.headers for header in _PROXY_HEADERS):
        raise _not_published()


def check_origin(asked: Asked, server: ServerSettings) -> None:
    """SameSite is not enough: a page on another port of this machine counts as the same site."""
    ours = [f"http://{asked.host}", f"https://{asked.host}", server.portal_url]
    is_foreign = asked.origin is not None and asked.origin not in ours
    # An image or a script comes with no Origin. Only a link may lead here from elsewhere.
    is_embedded = (
        asked.headers.get("Sec-Fetch-Site") in ("same-site", "cross-site")
        and asked.headers.get("Sec-Fetch-Dest") != "document"
    )
    if is_foreign or is_embedded:
        raise Forbidden("This request came from another site's page.")


def is_secure(asked: Asked, server: ServerSettings) -> bool:
    """Whether the browser reached a proxy over TLS."""
    portal = urlsplit(server.portal_url or "")
    by_name = portal.scheme == "https" and _name(asked.host) == portal.hostname
    return by_name or asked.headers.get("X-Forwarded-Proto") == "https"


def is_local(asked: Asked) -> bool:
    """Whether it came from this machine or an SSH tunnel, and through no proxy."""
    is_relayed = any(header in asked.headers for header in _PROXY_HEADERS)
    return not is_relayed and all(map(_is_loopback, (asked.remote_addr or "", _name(asked.host))))


def _is_loopback(name: str) -> bool:
    try:
        return ip_address(name.removeprefix("::ffff:")).is_loopback
    except ValueError:
        return name == "localhost"


def _name(host: str) -> str:
    # Any port will do: an SSH tunnel may use another one.
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


def _is_direct(name: str, server: ServerSettings) -> bool:
    """Someone else's DNS may point a name at this machine. An address is no such risk."""
    try:
        ip_address(name)
    except ValueError:
        return name in ("localhost", server.host.lower())
    return True


def _unknown_name() -> Forbidden:
    return Forbidden(
        "Crewline does not answer to this host name. If it is yours, set `server.portal_url`."
    )


def _not_published() -> Forbidden:
    return Forbidden(
        "The portal is not published at this address. To publish it, set `server.portal_url`."
    )
