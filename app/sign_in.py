"""One-time links that sign a browser in, so that the token itself never appears in a URL."""

import hashlib
import secrets
import time
from pathlib import Path

from crewline.app.home import Home

PATH = "/sign-in"
LIFETIME_HOURS = 24


def new_link(home: Home, url: str, to: str | None = None) -> str:
    """`to` is the path to land on. By default, set-up while all is new, and then the portal."""
    code = secrets.token_urlsafe(18)
    ticket = _ticket(home, code)
    ticket.parent.mkdir(mode=0o700, exist_ok=True)
    for old in ticket.parent.iterdir():
        if not _valid(old):
            old.unlink(missing_ok=True)
    ticket.touch(mode=0o600)
    return f"{url}{PATH}?code={code}" + (f"&to={to}" if to else "")


def redeem(home: Home, code: str) -> bool:
    ticket = _ticket(home, code)
    valid = _valid(ticket)
    ticket.unlink(missing_ok=True)
    return valid


def _ticket(home: Home, code: str) -> Path:
    return home.state / "sign-in" / hashlib.sha256(code.encode()).hexdigest()


def _valid(ticket: Path) -> bool:
    try:
        return time.time() - ticket.stat().st_mtime < LIFETIME_HOURS * 3600
    except FileNotFoundError:
        return False
