"""A file's name as bytes, and as the text that stands for it in commands and values."""

import re
from contextlib import suppress

_QUOTED = re.compile(r'".*\\[0-3][0-7]{2}.*"', re.DOTALL)


def spelled(name: bytes) -> str:
    """A name that only looks quoted is quoted too, so that no two files share a spelling."""
    with suppress(UnicodeDecodeError):
        if not _QUOTED.fullmatch(text := name.decode()):
            return text
    escaped = re.sub(rb'[^ -~]|["\\]', lambda found: b"\\%03o" % found[0][0], name)
    return f'"{escaped.decode()}"'


def raw(path: str) -> bytes:
    name = path.encode(errors="surrogatepass")
    if not _QUOTED.fullmatch(path):
        return name
    return re.sub(rb"\\([0-3][0-7]{2})", lambda found: bytes([int(found[1], 8)]), name[1:-1])


def shown(path: str) -> str:
    """For a sentence, which a name must not be able to break out of."""
    return "`" + re.sub(r"[\x00-\x1f\x7f`]", "?", path)[:200] + "`"
