"""The App's JWT and its installation tokens."""

import asyncio
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from crewline.bot.github.clock import Clock
from crewline.bot.github.values import Json, timestamp
from crewline.runner.errors import UserError

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey

# Long enough for a clone or a push that starts with the token.
_TOKEN_MARGIN = 300
# GitHub can answer 401 to a token for a few seconds after minting it.
_TOKEN_WARM_UP = 10


class AppKey:
    def __init__(self, app_id: int, path: Path, clock: Clock) -> None:
        advice = "Generate a private key on the App's settings page and save it there."
        try:
            pem = path.read_bytes()
        except OSError as error:
            raise UserError(
                f"Cannot read the App's key {path}: {error.strerror}. {advice}"
            ) from None
        if (key := _rsa_key(pem)) is None:
            raise UserError(f"{path} is not an unencrypted RSA key in PEM form. {advice}")
        self.pem = pem.decode(errors="replace").strip()
        self._key = key
        self._app_id = app_id
        self._clock = clock
        self._jwt = ""
        self._signed_at = 0

    def jwt(self) -> str:
        """The same one while it is safely valid, since ETags hold per credential."""
        now = int(self._clock.now())
        if not -30 <= now - self._signed_at < 480:
            import jwt

            claims = {"iss": str(self._app_id), "iat": now - 60, "exp": now + 540}
            self._jwt, self._signed_at = jwt.encode(claims, self._key, "RS256"), now
        return self._jwt


@lru_cache(maxsize=1)
def _rsa_key(pem: bytes) -> "RSAPrivateKey | None":
    """Kept, since checking its primes is slow."""
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
    from cryptography.hazmat.primitives.serialization import load_pem_private_key

    try:
        key = load_pem_private_key(pem, password=None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        return None
    return key if isinstance(key, RSAPrivateKey) else None


@dataclass
class Token:
    value: str = field(repr=False)
    expires_at: float
    warming_until: float = 0
    accepted: bool = False


class Tokens:
    """One token per installation, minted once however many callers want it."""

    def __init__(self, mint: Callable[[int], Awaitable[Json]], clock: Clock) -> None:
        self._mint = mint
        self._clock = clock
        self._current: dict[int, Token] = {}
        self._locks = defaultdict[int, asyncio.Lock](asyncio.Lock)
        self._issued = defaultdict[int, deque[str]](lambda: deque(maxlen=4))

    async def get(self, installation: int, *, rejected: Token | None = None) -> Token:
        async with self._locks[installation]:
            token, now = self._current.get(installation), self._clock.now()
            if (
                token is None
                or token.expires_at - now < _TOKEN_MARGIN
                or (token is rejected and now >= token.warming_until)
            ):
                minted = await self._mint(installation)
                token = Token(minted["token"], timestamp(minted["expires_at"]))
                if rejected:
                    token.warming_until = self._clock.now() + _TOKEN_WARM_UP
                self._current[installation] = token
                self._issued[installation].append(token.value)
            return token

    def doubt(self, installation: int) -> None:
        if token := self._current.get(installation):
            token.accepted = False

    def issued(self) -> frozenset[str]:
        """The latest few of each installation: a replaced token may still be valid."""
        return frozenset(value for values in self._issued.values() for value in values)
