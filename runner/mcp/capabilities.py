"""Tokens that name one run of one agent. They are signed, so none has to be stored."""

import hmac
import json
import secrets
from base64 import urlsafe_b64decode, urlsafe_b64encode
from dataclasses import astuple
from functools import cached_property
from pathlib import Path

from crewline.runner.errors import UserError
from crewline.runner.files import create_file
from crewline.runner.values import Caller

_PREFIX = "crewcap_"
_KEY_BYTES = 32


class Capabilities:
    def __init__(self, key_file: Path) -> None:
        self._key_file = key_file

    def issue(self, caller: Caller) -> str:
        claims = _PREFIX + _encode(json.dumps(astuple(caller), separators=(",", ":")).encode())
        return f"{claims}.{self._sign(claims)}"

    def read(self, token: str) -> Caller | None:
        """Whom the token was issued to, if it was issued here. The run may have ended since."""
        claims, _, signature = token.partition(".")
        if not hmac.compare_digest(signature.encode(), self._sign(claims).encode()):
            return None
        return Caller(*json.loads(urlsafe_b64decode(claims.removeprefix(_PREFIX) + "==")))

    def _sign(self, claims: str) -> str:
        return _encode(hmac.digest(self._key, claims.encode(), "sha256"))

    @cached_property
    def _key(self) -> bytes:
        self._key_file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        create_file(self._key_file, secrets.token_urlsafe(_KEY_BYTES))
        key = self._key_file.read_bytes().strip()
        if len(key) < _KEY_BYTES:
            raise UserError(f"The key {self._key_file} is damaged. Remove it for a new one.")
        return key


def _encode(data: bytes) -> str:
    return urlsafe_b64encode(data).decode().rstrip("=")
