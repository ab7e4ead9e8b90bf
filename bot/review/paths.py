"""From a path as an agent writes it to the path that a diff has."""

import codecs
import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cached_property

from crewline.runner.shipping.paths import raw, spelled

ROOT = "./"

_AS_GIT_QUOTES = re.compile(r'"((?:[^"\\]|\\[abtnvfr"\\]|\\[0-3][0-7]{2})+)"')


class Names:
    def __init__(self, known: Iterable[str]) -> None:
        self._known = frozenset(known)

    def find(self, written: str) -> str | None:
        """An exact match wins. Else it may be copied from git's output, or start with `./`."""
        if written in self._known:
            return written
        plain = _unquoted(written.strip())
        for name in (plain, plain.removeprefix("./")):
            if found := name if name in self._known else self._composed.get(_composed(name)):
                return found
        return None

    @cached_property
    def _composed(self) -> dict[str, str]:
        """A model cannot see whether an accent is a character of its own."""
        return {_composed(name): name for name in sorted(self._known) if not name.isascii()}


def folders_of(path: str) -> Iterator[str]:
    """Each with a final slash, from the nearest up to `ROOT`."""
    is_quoted = path.startswith('"')
    name = raw(path)
    while name := name.rpartition(b"/")[0]:
        yield (spelled(name) if is_quoted else name.decode()) + "/"
    yield ROOT


def _unquoted(written: str) -> str:
    if not (quoted := _AS_GIT_QUOTES.fullmatch(written)):
        return written
    return spelled(codecs.decode(quoted[1].encode(), "unicode_escape").encode("latin-1"))


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)
