"""A CLI's login file, which its agents share and can write, since the CLI must refresh it.

The last version that was accepted is kept where no sandbox sees it. A change that cannot be a
refresh of that version is undone. A refresh never is, since it has spent the token before it.
"""

import base64
import fcntl
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from crewline.runner.errors import UserError
from crewline.runner.files import replace_file
from crewline.runner.integrations.base import Integration
from crewline.runner.integrations.signals import dig, text_at
from crewline.runner.sandbox import read_file

WRITING_SECONDS = 0.5
"""The CLIs write the file in place, so a refresh can be seen half done."""
_MAX_BYTES = 1024 * 1024
_SIGNED_TOKENS = ("access", "access_token", "id_token")
_OPENAI_ACCOUNT = ("https://api.openai.com/auth", "chatgpt_account_id")


@dataclass(frozen=True)
class SharedLogin:
    root: Path
    kind: Integration

    @property
    def file(self) -> Path:
        """Alone in its folder, which agents may write."""
        return self.root / "shared" / Path(self.kind.login_file or "none").name

    @property
    def refused(self) -> Path:
        """The last version that was undone. It stays until the next login."""
        return self.root / "refused.json"

    def accepted(self) -> dict[str, Any]:
        return _parsed(_read(self._accepted) or _read(self.file)) or {}

    def present(self) -> dict[str, Any]:
        return _parsed(_read(self.file)) or {}

    def store(self, login: dict[str, Any]) -> None:
        """The user's own, whatever account it is for."""
        with self._locked():
            replace_file(self._accepted, text := json.dumps(login).encode())
            self._share(text)
            self.refused.unlink(missing_ok=True)

    def has_changed(self) -> bool:
        return _read(self.file) != _read(self._accepted)

    def accept_or_undo(self) -> bool:
        """True if a change was undone. It may block for `WRITING_SECONDS`."""
        with self._locked():
            accepted, present = _read(self._accepted), _read(self.file)
            if _parsed(present) is None:
                time.sleep(WRITING_SECONDS)
                present = _read(self.file)
            if present == accepted:
                return False
            old, new = _parsed(accepted), _parsed(present)
            if old is None:  # Stored before there was an accepted version.
                if new is not None:
                    replace_file(self._accepted, present)
                return False
            renewed = old | self._refreshes(old, new or {})
            if new is not None and _given(new) == _given(renewed):
                replace_file(self._accepted, present)
                return False
            replace_file(self._accepted, text := json.dumps(renewed).encode())
            self._share(text)
            replace_file(self.refused, present)
            return True

    def _refreshes(self, old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
        found = {}
        for name, entry in new.items():
            with suppress(UserError):
                self.kind.check_login({name: entry})
                if _is_same_account(old.get(name), entry):
                    found[name] = entry
        if found and "last_refresh" in new:  # Codex has it beside its tokens.
            found["last_refresh"] = new["last_refresh"]
        return found

    def _share(self, text: bytes) -> None:
        file = self.file
        # An agent may have closed the folder, or put a folder in the file's place.
        file.parent.mkdir(exist_ok=True)
        file.parent.chmod(0o700)
        try:
            replace_file(file, text)
        except IsADirectoryError:
            file.rename(file.with_name(os.urandom(8).hex()))
            replace_file(file, text)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Against `crewline auth`, which is a process of its own."""
        folder = os.open(self.root, os.O_RDONLY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)
            yield
        finally:
            os.close(folder)

    @property
    def _accepted(self) -> Path:
        return self.root / "accepted.json"


def _given(login: dict[str, Any]) -> dict[str, Any]:
    return {name: entry for name, entry in login.items() if entry is not None}


def _is_same_account(old: Any, new: Any) -> bool:
    """A refresh may say more about the account than was known, and never less."""
    names = zip(_account(old), _account(new), strict=True)
    return _is_renewable(old) and _is_renewable(new) and all(a in ("", b) for a, b in names)


def _is_renewable(entry: Any) -> bool:
    return dig(entry, "type") == "oauth" or bool(text_at(entry, "refresh_token"))


def _account(entry: Any) -> tuple[str, ...]:
    named = [text_at(entry, name) for name in ("type", "accountId", "account_id")]
    for token in _SIGNED_TOKENS:
        claims = _claims(text_at(entry, token))
        named += [text_at(claims, "sub"), text_at(claims, *_OPENAI_ACCOUNT)]
    return tuple(named)


def _claims(token: str) -> dict[str, Any] | None:
    """Those of a JWT. Its signature is for the provider to check."""
    with suppress(ValueError):
        _, claims, _ = token.split(".")
        return _parsed(base64.urlsafe_b64decode(f"{claims}=="))
    return None


def _read(file: Path) -> bytes:
    with suppress(OSError):
        return read_file(file.parent, file.name, limit=_MAX_BYTES)
    return b""


def _parsed(text: bytes) -> dict[str, Any] | None:
    with suppress(ValueError, RecursionError):
        if isinstance(data := json.loads(text.decode()), dict):
            return data
    return None
