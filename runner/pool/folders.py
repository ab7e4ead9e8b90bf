"""One agent's files, and reading the ones that it writes."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from crewline.runner.errors import TooLarge
from crewline.runner.nesting import check_depth
from crewline.runner.sandbox import read_file

MAX_RECORD_BYTES = 8 * 1024 * 1024
MAX_SPOOL_BYTES = 256 * 1024 * 1024
_RECORDS_AT_ONCE = 200
_MAX_SEARCH_BYTES = 64 * 1024 * 1024
"""The agent decides how large its files are, and the whole service waits while one is read."""


@dataclass(frozen=True)
class Folders:
    root: Path

    @property
    def home(self) -> Path:
        """The agent writes here. It lasts, as the CLI keeps its sessions in it."""
        return self.root / "home"

    @property
    def job_home(self) -> Path:
        """The home of its jobs, which must not see its login."""
        return self.root / "job-home"

    @property
    def script(self) -> Path:
        """Holds the environment, so the agent never sees it, and it removes itself."""
        return self.root / "launch.sh"

    @property
    def inbox(self) -> Path:
        """Messages that were too long to paste. The agent can only read it."""
        return self.root / "inbox"

    @property
    def exposed(self) -> Path:
        """It is there if the agent may have read files that an outsider's code must not."""
        return self.root / "exposed"

    @property
    def last_screen(self) -> Path:
        return self.root / "last-screen.txt"

    @property
    def secrets(self) -> Path:
        """What the run was given, so that it is still masked after a restart of the service."""
        return self.run / "secrets.json"

    @property
    def routes(self) -> Path:
        """The credentials that are added to the run's requests. No sandbox sees it."""
        return self.run / "routes.json"

    @property
    def run(self) -> Path:
        """Made anew for each run."""
        return self.root / "run"

    @property
    def spool(self) -> Path:
        """The agent's hooks write here."""
        return self.run / "spool"

    @property
    def kit(self) -> Path:
        """The agent can only read this."""
        return self.run / "kit"

    @property
    def seed(self) -> Path:
        """Copied over the home at launch."""
        return self.kit / "home"


def spool_name(run: int) -> str:
    return f"{run}.jsonl"


def read_records(root: Path, relative: str, offset: int) -> tuple[list[Any], int]:
    """Some whole JSON lines after `offset`, and where they end. Broken lines are passed over."""
    try:
        data = read_file(root, relative, offset=offset, limit=MAX_RECORD_BYTES)
    except OSError:
        return [], offset
    *lines, rest = data.split(b"\n", _RECORDS_AT_ONCE)
    if len(rest) == MAX_RECORD_BYTES:
        return [], offset + len(data)
    records = []
    for line in filter(None, lines):
        try:
            check_depth(record := json.loads(line.decode(errors="replace")))
        except (ValueError, RecursionError, TooLarge):
            continue
        records.append(record)
    return records, offset + len(data) - len(rest)


def read_small_files(root: Path, folder: str) -> Iterator[Any]:
    """The JSON in the first few files of a folder."""
    with suppress(OSError), os.scandir(root / folder) as entries:
        for entry in islice(entries, 50):
            with suppress(OSError, ValueError, RecursionError):
                yield json.loads(read_file(root, f"{folder}/{entry.name}", limit=16384))


def file_holds(root: Path, relative: str, text: str, offset: int = 0) -> bool:
    try:
        return text.encode() in read_file(root, relative, offset=offset, limit=_MAX_SEARCH_BYTES)
    except OSError:
        return False
