"""Writing a file so that a reader, or a crash, sees all of it or none."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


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
