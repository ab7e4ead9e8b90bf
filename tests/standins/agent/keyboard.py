"""Terminal input as keys and bracketed pastes."""

import re
from collections import namedtuple

INPUT_MARK = "\N{HEAVY RIGHT-POINTING ANGLE QUOTATION MARK ORNAMENT}"  # opens the input box

Key = namedtuple("Key", "name text", defaults=[""])

_PASTE_START, _PASTE_END = "\x1b[200~", "\x1b[201~"
_NAMES = {"\r": "enter", "\x1b": "escape", "\x03": "ctrl-c", "\x7f": "backspace", "\x15": "ctrl-u"}
_SEQUENCE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_UNFINISHED = re.compile(r"\x1b(\[[0-?]*[ -/]*)?\Z")


class Keyboard:
    def __init__(self):
        self._pending = ""

    @property
    def undecided(self):
        """Whether the input ends in an ESC that may be the key, or the start of a sequence."""
        return self._pending == "\x1b"

    def give_up_waiting(self):
        self._pending = ""
        return Key("escape")

    def feed(self, text):
        self._pending += text
        while self._pending and not _UNFINISHED.match(self._pending):
            if self._pending.startswith(_PASTE_START):
                paste, ended, rest = self._pending.partition(_PASTE_END)
                if not ended:
                    return
                self._pending = rest
                yield Key("paste", paste.removeprefix(_PASTE_START))
            elif sequence := _SEQUENCE.match(self._pending):
                self._pending = self._pending[sequence.end() :]
            else:
                character, self._pending = self._pending[0], self._pending[1:]
                if character in _NAMES:
                    yield Key(_NAMES[character])
                elif character >= " " or character == "\n":
                    yield Key("text", character)


def pasted(text):
    """A paste as Claude Code puts it into a prompt."""
    text = re.sub(r"\r\n?", "\n", text).replace("\t", "    ").replace("\u200b", "")
    if len(text) > 800 or text.count("\n") > 2:
        return f'<pasted_content id="09d9">\n{text}\n</pasted_content id="09d9">'
    return text
