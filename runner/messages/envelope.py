"""Turns a message into text that is safe to paste."""

import re
import secrets

from crewline.runner.commands import MAX_TEXT_BYTES
from crewline.runner.errors import TooLarge, UserError
from crewline.runner.phrases import clipped

SUMMARY_LENGTH = 100
_LINE_BREAKS = ("\r\n", "\r", "\x85", "\u2028", "\u2029")
# ESC, and CSI among the C1 controls, could end the bracketed paste.
_CONTROLS = "\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff"
_ASCII_CONTROLS = bytes(n for n in range(128) if re.match(f"[{_CONTROLS}]", chr(n)))
_C1_CONTROL = re.compile(rb"\xc2[\x80-\x9f]")
_COLOUR = re.compile(r"\x1b\[[0-9;:]*+m")
_VISIBLE = re.compile(rf"[^\s{_CONTROLS}]")


def check_text(text: str) -> None:
    try:
        size = len(text.encode())
    except UnicodeEncodeError as error:
        raise UserError(f"The text is not valid UTF-8 at character {error.start + 1}.") from None
    if size > MAX_TEXT_BYTES:
        raise TooLarge(f"The text has {size:,} bytes, and the limit is {MAX_TEXT_BYTES:,}.")
    if not _VISIBLE.search(text):
        raise UserError("The text is empty.")


def new_tag(number: int) -> str:
    """Names one paste. The sender cannot know it, so cannot imitate the envelope."""
    return f"{number}-{secrets.token_hex(4)}"


def pasteable(text: str) -> str:
    for line_break in _LINE_BREAKS:
        if line_break[0] in text:
            text = text.replace(line_break, "\n")
    if "\x1b" in text:  # Piped from a test run, say. Without its ESC, a colour would be litter.
        text = _COLOUR.sub("", text)
    # As bytes, since a pattern is slow on long logs. Encoding drops lone surrogates.
    data = text.encode(errors="ignore").translate(None, _ASCII_CONTROLS)
    return _C1_CONTROL.sub(b"", data).decode()


def seal(tag: str, heading: str, context: str, text: str) -> str:
    """The brackets also keep `!` and `/` from the start, and `\\` and `$x` from the end."""
    lines = (
        f"[crewline {tag}] {' '.join(heading.split())}",
        context.strip(),
        f"[request {tag}]",
        text,
        f"[end {tag}]",
    )
    return pasteable("\n".join(filter(None, lines)))


def one_line(text: str) -> str:
    line = " ".join(pasteable(text[: SUMMARY_LENGTH * 10]).split())
    return clipped(line, SUMMARY_LENGTH)
