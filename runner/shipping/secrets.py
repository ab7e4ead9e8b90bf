"""What must not leave in a commit, and the bytes to look for."""

import hashlib
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from urllib.parse import quote_from_bytes

_SHORTEST = 8
_SHORTEST_WORD = 16
"""A plain word that is shorter, such as the password `postgres`, turns up in honest code."""
_LARGEST_SEARCHED = 256 * 1024
"""A copied file that is larger is data rather than settings, and is guarded as a whole."""
_ASSIGNED = re.compile(
    rb"""(?<![\w.-])(?P<name>[\w.-]++)["']?[ \t]*+[=:][ \t]*+
    (?: "(?P<double>[^"\n]*+)" | '(?P<single>[^'\n]*+)' | (?P<bare>[^\s"'{\[]++) )""",
    re.VERBOSE,
)
_SECRET_NAME = re.compile(rb"key|token|secret|pass|pwd|credential|auth(?!or\b)|salt|dsn", re.I)
_NAMES_A_PLACE = re.compile(rb"(?:file|path|dir|url|uri|host|domain|endpoint)$", re.I)
_IN_URL = re.compile(rb"://[^\s/:@]*+:([^\s/@]++)@")
_RANDOM = re.compile(rb"(?<![\w+=-])(?=[\w+=-]*\d)(?=[\w+=-]*[a-zA-Z])[\w+=-]{32,}+")


@dataclass(frozen=True)
class Copy:
    """A file that was copied into a workspace."""

    path: str
    content: bytes

    @property
    def ids(self) -> tuple[str, str]:
        """As a blob of git's, and as a large file."""
        blob = b"blob %d\0%b" % (len(self.content), self.content)
        return hashlib.sha1(blob).hexdigest(), hashlib.sha256(self.content).hexdigest()


def needles(held: Iterable[str], copies: Iterable[Copy]) -> dict[bytes, str]:
    """Each spelling of each secret, with what to call it."""
    found: dict[bytes, str] = {}
    for secret in held:
        # A key of several lines may be indented or joined, so each line counts by itself.
        parts = (line.strip() for line in secret.encode().splitlines())
        found |= {part: "a secret of Crewline's" for part in parts if not part.startswith(b"-----")}
    for copy in copies:
        if len(copy.content) <= _LARGEST_SEARCHED:
            found |= dict.fromkeys(_in(copy.content), f"a secret from `{copy.path}`")
    return {
        spelling: name
        for value, name in found.items()
        if len(value) >= (_SHORTEST_WORD if value.isalpha() or value.isdigit() else _SHORTEST)
        for spelling in _spellings(value)
    }


def _in(content: bytes) -> Iterator[bytes]:
    for found in _ASSIGNED.finditer(content):
        if _SECRET_NAME.search(found["name"]) and not _NAMES_A_PLACE.search(found["name"]):
            yield found["double"] or found["single"] or found["bare"] or b""
    yield from _IN_URL.findall(content)
    yield from _RANDOM.findall(content)


def _spellings(value: bytes) -> set[bytes]:
    spellings = {value, quote_from_bytes(value, safe="").encode()}
    if len(value) >= _SHORTEST_WORD:
        # Within a longer text in base64, a secret starts at one of three offsets.
        tails = (value[skip:] for skip in range(3))
        spellings |= {b64encode(tail[: len(tail) // 3 * 3]) for tail in tails}
    return spellings
