"""Reads the end of a log as a terminal would have left it."""

import os
import re
from contextlib import suppress
from pathlib import Path

from crewline.runner.errors import UserError
from crewline.runner.jobs.keeper import LOG, OLDER_LOG
from crewline.runner.messages.envelope import pasteable

MOST_LINES = 1000
_MOST_BYTES = 64 * 1024
_ESCAPE = re.compile(r"\x1b\[[0-9;?]*+[a-zA-Z]")


def tail(folder: Path, lines: int) -> str:
    if not 1 <= lines <= MOST_LINES:
        raise UserError(f"Ask for 1 to {MOST_LINES:,} lines.")
    data = b""
    for name in (LOG, OLDER_LOG):
        with suppress(FileNotFoundError), (folder / name).open("rb") as file:
            room = _MOST_BYTES - len(data)
            file.seek(max(0, file.seek(0, os.SEEK_END) - room))
            data = file.read(room) + data
    if len(data) == _MOST_BYTES:
        # Half a secret would not be recognised, so the word that was cut goes.
        data = re.sub(rb"\A\S*\s", b"", data)
    text = _ESCAPE.sub("", data.decode(errors="replace")).rstrip()
    # A progress bar draws over its own line.
    shown = (line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n")[-lines:])
    return pasteable("\n".join(shown))
