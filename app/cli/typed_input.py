"""Text that a person types, pastes or pipes in."""

import os
import select
import sys
import termios
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from crewline.runner.commands import MAX_TEXT_BYTES
from crewline.runner.errors import TooLarge, UserError

_PASTE_PAUSE_SECONDS = 0.2
_CHUNK = 16 * 1024


def read_text(typed: list[str] | None, file: Path | None) -> str:
    if typed and file:
        raise UserError("Give the text as an argument or with --file, not both.")
    if typed and typed != ["-"]:
        return " ".join(typed)
    if not file and sys.stdin.isatty():
        print("Type the text. Ctrl+D on an empty line sends it.", file=sys.stderr)
    source = str(file or "Standard input")
    with file.open("rb") if file else sys.stdin.buffer as stream:
        # Room for a byte order mark, and for one byte that shows the limit was passed.
        data = stream.read(MAX_TEXT_BYTES + 4)
    if len(data.removeprefix(b"\xef\xbb\xbf")) > MAX_TEXT_BYTES:
        raise TooLarge(f"{source} holds more than 1 MiB, which is the limit.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise UserError(f"{source} is not valid UTF-8 (at byte {error.start}).") from None


@contextmanager
def without_echo() -> Iterator[None]:
    """What is left unread at its end is dropped, so that the shell runs no line of a secret."""
    if not sys.stdin.isatty():
        yield
        return
    usual, hidden = termios.tcgetattr(sys.stdin), termios.tcgetattr(sys.stdin)
    hidden[3] &= ~termios.ECHO
    termios.tcsetattr(sys.stdin, termios.TCSANOW, hidden)
    try:
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, usual)


def hidden_paste(prompt: str, *, skips_blank_lines: bool = False) -> str:
    """Not `getpass`, which keeps only the first line of a paste that was wrapped."""
    terminal = sys.stdin.fileno()
    with without_echo():
        print(prompt, end="", flush=True)
        try:
            pasted = os.read(terminal, _CHUNK)
            while skips_blank_lines and pasted.isspace():
                pasted = os.read(terminal, _CHUNK)
            return (pasted + _rest_of_paste(terminal)).decode(errors="replace")
        finally:
            print()


def _rest_of_paste(terminal: int) -> bytes:
    """Its last line has no Enter yet, so the terminal must stop waiting for one."""
    modes, rest = termios.tcgetattr(terminal), b""
    modes[3] &= ~termios.ICANON
    modes[6][termios.VMIN], modes[6][termios.VTIME] = 0, 0
    termios.tcsetattr(terminal, termios.TCSANOW, modes)
    while select.select([terminal], [], [], _PASTE_PAUSE_SECONDS)[0]:
        if not (more := os.read(terminal, _CHUNK)):
            break
        rest += more
    return rest
