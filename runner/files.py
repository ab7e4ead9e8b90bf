"""Writing a file so that a reader, or a crash, sees all of it or none, and following one."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Generic, TypeVar

from crewline.runner.errors import UserError

Value = TypeVar("Value")


class Followed(Generic[Value]):
    """What a file holds, for the price of a `stat`. A save that cannot be read changes nothing."""

    def __init__(self, path: Path, read: Callable[[], Value]) -> None:
        self._path = path
        self._read = read
        self._stamp = self._stamp_now()
        self._value = read()

    def __call__(self) -> Value:
        if (stamp := self._stamp_now()) != self._stamp:
            self._stamp = stamp
            with suppress(UserError, OSError, UnicodeDecodeError):
                self._value = self._read()
        return self._value

    def _stamp_now(self) -> tuple[int, int, int] | None:
        try:
            found = self._path.stat()
        except OSError:
            return None
        return found.st_ino, found.st_size, found.st_ctime_ns


def replace_file(path: Path, text: str | bytes, mode: int = 0o600) -> None:
    with _draft(path, text, mode) as draft:
        draft.replace(path)


def create_file(path: Path, text: str, mode: int = 0o600) -> None:
    """Write `path` unless it exists. Of several processes that try at once, one wins."""
    if not os.path.lexists(path):
        with _draft(path, text, mode) as draft, suppress(FileExistsError):
            path.hardlink_to(draft)


@contextmanager
def _draft(path: Path, text: str | bytes, mode: int) -> Iterator[Path]:
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            file.write(text.encode() if isinstance(text, str) else text)
            file.flush()
            os.fsync(file.fileno())
        yield draft
    finally:
        draft.unlink(missing_ok=True)
