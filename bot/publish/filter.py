"""The one way for untrusted text into a template for GitHub."""

import copy
import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from pathlib import Path

from crewline.bot.publish.defusing import defuse, defuse_line
from crewline.bot.publish.redaction import LocalPaths
from crewline.bot.publish.splitting import MAX_BYTES, MAX_PARTS
from crewline.bot.publish.structure import fenced
from crewline.runner.masking import holds_secret, mask_secrets

_MAX_CHARACTERS = MAX_BYTES * MAX_PARTS  # More could not be posted anyway.

# Colour codes, control characters, direction overrides, invisible tags and lone surrogates.
_UNPRINTABLE = re.compile(
    r"\x1b\[[0-9;?]*+[a-zA-Z]"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff"
    r"\U000e0000-\U000e007f]"
)
_BLOCK_START = re.compile(r"^(\d{1,9}(?=[.)](?: |$))|(?=[#>]|[-+*_=~]+(?: |$)|\[.*\]:|\[[ xX]\]))")


class OutputFilter:
    def __init__(self, secrets: Callable[[], Iterable[str]], local_paths: Sequence[Path]) -> None:
        self.secrets = secrets
        self.folders_elsewhere: Callable[[], frozenset[str]] = frozenset
        """On a hub, those of its runners."""
        self._paths = lru_cache(1)(partial(LocalPaths, local_paths))

    def for_one_page(self) -> "OutputFilter":
        """For many texts that are all at hand. It gathers the secrets once, which reads files."""
        held, secrets = copy.copy(self), frozenset(self.secrets())
        held.secrets = lambda: secrets
        return held

    def markdown(self, text: str) -> str:
        """Whole blocks. Put them at the start of a line, between blank lines."""
        return defuse(self._redact(text, _MAX_CHARACTERS))

    def inline(self, text: str, limit: int = 200) -> str:
        """One line, shortened to `limit` characters, to go inside a sentence or a list item."""
        line = _shorten(" ".join(self._redact(text, _MAX_CHARACTERS).split()), limit)
        line = _BLOCK_START.sub(r"\1\\", defuse_line(line))
        # A last backslash would escape the template's next character.
        return line + " " if line.endswith("\\") else line

    def code(self, text: str, limit: int = _MAX_CHARACTERS) -> str:
        """A code block, shortened to `limit` characters. Place it like `markdown`."""
        return fenced(self._redact(text, limit))

    def code_end(self, text: str, limit: int) -> str:
        """As `code`, but it keeps the end, where a failed command says why."""
        # Masked before it is cut: half a secret would not be recognised.
        masked = "\n".join(self.code(text).split("\n")[1:-1])
        return self.code(masked if len(masked) <= limit else "…" + masked[-limit:])

    def holds_secret(self, content: bytes) -> bool:
        """For a file, which masking could break."""
        return holds_secret(content, self.secrets())

    def _redact(self, text: str, limit: int) -> str:
        # Shortening comes last: half a secret would no longer be recognised.
        text = _UNPRINTABLE.sub("", re.sub(r"\r\n?", "\n", text))
        text = self._paths(self.folders_elsewhere()).remove(mask_secrets(text, self.secrets()))
        return _shorten(text.lstrip("\n").rstrip(), limit)


def _shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"
