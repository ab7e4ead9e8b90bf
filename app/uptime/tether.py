"""The service's end of the socket to its supervisor. Each message is a line: a word, and text."""

import socket
from contextlib import suppress
from typing import Literal

VARIABLE = "CREWLINE_TETHER"
"""The socket's descriptor, followed by ` managed` under systemd or launchd."""

Word = Literal["alive", "ready", "wedged", "failed", "stopping"]

_LONGEST_TEXT = 600


class Tether:
    """Without a supervisor it does nothing."""

    def __init__(self, variable: str = "") -> None:
        descriptor, _, managed = variable.partition(" ")
        self.is_managed = bool(managed)
        self.socket = socket.socket(fileno=int(descriptor)) if descriptor else None
        if self.socket:
            self.socket.set_inheritable(False)
            self.socket.setblocking(False)

    def tell(self, word: Word, text: object = "") -> None:
        line = " ".join([word, *str(text).split()])[:_LONGEST_TEXT]
        if self.socket:
            with suppress(OSError):
                self.socket.send(f"{line}\n".encode(errors="replace"))

    def close(self) -> None:
        if self.socket:
            self.socket.close()
        self.socket = None
