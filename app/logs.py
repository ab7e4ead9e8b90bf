"""The service's log."""

import logging
import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

from crewline.app.terminal import inert

MAX_LOG_BYTES = 10 * 1024 * 1024


class MaskingFormatter(logging.Formatter):
    """A last guard: a secret can reach a record inside a library's exception."""

    def __init__(self, secrets: Callable[[], Iterable[str]]) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s", "%Y-%m-%d %H:%M:%S")
        self._secrets = secrets

    def format(self, record: logging.LogRecord) -> str:
        text = super().format(record)
        for secret in sorted(filter(None, self._secrets()), key=len, reverse=True):
            text = text.replace(secret, "***")
        return inert(text)


def start_logging(file: Path, secrets: Callable[[], Iterable[str]]) -> None:
    """To standard error, and to the file that `crewline logs` reads unless that is the same."""
    handlers: list[logging.Handler] = [logging.StreamHandler()]
    file.touch(mode=0o600)
    if not os.path.samestat(file.stat(), os.fstat(sys.stderr.fileno())):
        handlers.append(logging.FileHandler(file, encoding="utf-8"))
    for handler in handlers:
        handler.setFormatter(MaskingFormatter(secrets))
    # Libraries only warn: httpx would log every URL, and one of them holds the App's set-up code.
    logging.basicConfig(level=logging.WARNING, handlers=handlers, force=True)
    logging.getLogger("crewline").setLevel(logging.INFO)


def rotate(file: Path) -> None:
    if file.exists() and file.stat().st_size > MAX_LOG_BYTES:
        file.replace(file.with_suffix(".log.1"))
