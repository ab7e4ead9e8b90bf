"""Browsers that are signed in. Each has a file in the home, so a session outlasts a restart."""

import asyncio
import hmac
import time
from collections.abc import Callable
from pathlib import Path

from crewline.app.home import Home

LIFETIME_SECONDS = 30 * 24 * 3600


class Sessions:
    def __init__(self, home: Home, token: Callable[[], str]) -> None:
        self._folder = home.state / "sessions"
        self._current_token = token
        self._token = token().encode()
        self._streams: dict[asyncio.Task[object], str] = {}

    def token(self) -> bytes:
        """Once it has changed, all that the old one opened is ended."""
        if (token := self._current_token().encode()) != self._token:
            self._token = token
            for task in self._streams:
                task.cancel()
        return self._token

    def begin(self, session: str) -> None:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        for old in self._folder.iterdir():
            if not _is_fresh(old):
                old.unlink(missing_ok=True)
        self._file(session).touch(mode=0o600)

    def is_open(self, session: str) -> bool:
        return _is_fresh(self._file(session))

    def tie(self, session: str) -> None:
        """The request in hand, which may be a stream or a terminal, ends with the session."""
        if task := asyncio.current_task():
            self._streams[task] = session
            task.add_done_callback(lambda _: self._streams.pop(task, None))

    def end(self, session: str) -> None:
        self._file(session).unlink(missing_ok=True)
        for task, owner in self._streams.items():
            if owner == session:
                task.cancel()

    def _file(self, session: str) -> Path:
        # Keyed with the token, so that a new token signs every browser out.
        name = hmac.new(self.token(), session.encode(errors="replace"), "sha256").hexdigest()
        return self._folder / name


def _is_fresh(file: Path) -> bool:
    try:
        return time.time() - file.stat().st_mtime < LIFETIME_SECONDS
    except FileNotFoundError:
        return False
