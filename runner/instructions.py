"""The user's instruction files, which become part of an agent's system prompt."""

import errno
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from crewline.runner.errors import TooLarge, UserError
from crewline.runner.places import Places
from crewline.runner.sandbox import read_file

MAX_FILE_BYTES = 64 * 1024
MAX_TOTAL_BYTES = 256 * 1024

_CAUSES = {
    errno.ENOENT: "does not exist",
    errno.ELOOP: "is, or lies behind, a symbolic link",
    errno.EINVAL: "must be a regular file inside the home, named without `..`",
}


def read_instruction(places: Places, name: str) -> str:
    if PurePosixPath(name).parts[:1] == ("state",):
        raise UserError(f"The instruction file `{name}` lies in `state/`, which is private.")
    return read_instruction_in(places.texts, name)


def read_instruction_in(folder: Path, name: str) -> str:
    where = f"The instruction file `{name}`"
    try:
        content = read_file(folder, name, limit=MAX_FILE_BYTES + 1)
    except OSError as error:
        cause = _CAUSES.get(error.errno or 0, f"cannot be read: {error.strerror}")
        raise UserError(f"{where} {cause} (looked in {folder}).") from None
    if len(content) > MAX_FILE_BYTES:
        raise TooLarge(f"{where} is larger than {MAX_FILE_BYTES // 1024} KiB.")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UserError(f"{where} is not valid UTF-8 at line {line}. Save it as UTF-8.") from None
    if "\0" in text:
        raise UserError(f"{where} holds NUL characters. Save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n").strip()


def compose(places: Places, built_in: Sequence[str], names: Sequence[str]) -> str:
    """A file that is named twice counts where it comes first."""
    texts = [*built_in, *(read_instruction(places, name) for name in dict.fromkeys(names))]
    whole = "\n\n".join(filter(None, texts))
    if (size := len(whole.encode())) > MAX_TOTAL_BYTES:
        raise TooLarge(
            f"The instructions come to {size:,} bytes with {', '.join(names)}."
            f" The limit is {MAX_TOTAL_BYTES // 1024} KiB."
        )
    return whole
