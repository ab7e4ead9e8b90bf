"""The service's log."""

import logging
from collections.abc import Callable, Iterable

from crewline.app.terminal import inert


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


def log_to_stderr(secrets: Callable[[], Iterable[str]]) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(MaskingFormatter(secrets))
    # Libraries only warn: httpx would log every URL, and one of them holds the App's set-up code.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("crewline").setLevel(logging.INFO)
