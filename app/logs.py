"""Writing the service's log and the audit log: JSON lines, masked, and bounded in size."""

import json
import logging
import os
import shutil
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path
from typing import Any

from crewline.app.home import Home
from crewline.app.observe.records import Record, in_words
from crewline.app.observe.tally import TALLY
from crewline.runner import audit, trail
from crewline.runner.masking import mask_secrets

MAX_LOG_BYTES = 10 * 1024 * 1024
OLDER_LOGS, OLDER_AUDIT_LOGS = 2, 9
LONGEST_TEXT, LONGEST_AUDITED_TEXT = 20_000, 500

Secrets = Callable[[], Iterable[str]]


class JsonFormatter(logging.Formatter):
    """A last guard too: a secret can reach a record inside a library's exception."""

    def __init__(self, secrets: Secrets) -> None:
        super().__init__()
        self._secrets = secrets

    def format(self, record: logging.LogRecord) -> str:
        return json.dumps(self.structured(record), ensure_ascii=False)

    def structured(self, record: logging.LogRecord) -> Record:
        moment = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        entry: Record = {"time": moment}
        if record.name != audit.LOGGER:
            level, message = record.levelname.lower(), record.getMessage()
            entry |= {"level": level, "logger": record.name, "message": message}
        if record.exc_info:
            entry["error"] = self.formatException(record.exc_info)
        entry |= {k: v for k, v in getattr(record, "fields", {}).items() if v is not None}
        if record.name == trail.LOGGER:
            return entry
        longest = LONGEST_AUDITED_TEXT if record.name == audit.LOGGER else LONGEST_TEXT
        return dict(_masked(entry, list(self._secrets()), longest))


class WordsFormatter(JsonFormatter):
    def format(self, record: logging.LogRecord) -> str:
        return in_words(self.structured(record))


def _masked(value: Any, secrets: list[str], longest: int) -> Any:
    """Before JSON escapes a secret, or a cut halves it."""
    if isinstance(value, dict):
        return {name: _masked(each, secrets, longest) for name, each in value.items()}
    if not isinstance(value, str):
        return value
    text = mask_secrets(value, secrets)
    return text if len(text) <= longest else f"{text[: longest // 2]} … {text[-longest // 2 :]}"


class BoundedFile(logging.Handler):
    """Opens its file for each record, as other processes append to it and rotate it too."""

    def __init__(self, path: Path, older: int, *, is_held_open: bool) -> None:
        super().__init__()
        self._path = path
        self._older = older
        self._is_held_open = is_held_open

    def emit(self, record: logging.LogRecord) -> None:
        try:
            line = f"{self.format(record)}\n".encode(errors="replace")
        except Exception:
            return self.handleError(record)
        with suppress(OSError):  # A full disk costs the record, and stops nothing.
            file = os.open(self._path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
            try:
                os.write(file, line)
                if os.fstat(file).st_size > MAX_LOG_BYTES:
                    self._rotate(file)
            finally:
                os.close(file)

    def _rotate(self, file: int) -> None:
        names = [self._path.with_name(f"{self._path.name}.{n + 1}") for n in range(self._older)]
        for newer, older in reversed(list(pairwise(names))):
            with suppress(FileNotFoundError):
                newer.replace(older)
        if not self._is_held_open:
            self._path.replace(names[0])
            return
        # Standard error would follow a renamed file.
        with suppress(OSError):
            shutil.copy(self._path, names[0])
        os.ftruncate(file, 0)


def start_logging(home: Home, secrets: Secrets) -> None:
    """To the file that `crewline logs` reads, and to standard error unless that is the same."""
    file = BoundedFile(home.log_file, OLDER_LOGS, is_held_open=True)
    file.setFormatter(JsonFormatter(secrets))
    handlers: list[logging.Handler] = [file, TALLY]
    home.log_file.touch(mode=0o600)
    if not os.path.samestat(home.log_file.stat(), os.fstat(sys.stderr.fileno())):
        handlers.append(screen := logging.StreamHandler())
        screen.setFormatter(WordsFormatter(secrets))
        screen.addFilter(lambda record: record.name != trail.LOGGER)
    # Libraries only warn: httpx would log every URL, and one of them holds the App's set-up code.
    logging.basicConfig(level=logging.WARNING, handlers=handlers, force=True)
    logging.getLogger("crewline").setLevel(logging.INFO)
    start_auditing(home, secrets)


def start_auditing(home: Home, secrets: Secrets = tuple) -> None:
    file = BoundedFile(home.audit_file, OLDER_AUDIT_LOGS, is_held_open=False)
    file.setFormatter(JsonFormatter(secrets))
    logger = logging.getLogger(audit.LOGGER)
    logger.handlers, logger.propagate = [file], False
    logger.setLevel(logging.INFO)


def audit_here(home: Home, action: str, **about: Any) -> None:
    """For what a CLI verb does without the service."""
    start_auditing(home)
    with audit.through("cli"):
        audit.record("operator", action, **about)
