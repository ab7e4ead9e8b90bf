"""The files that a subtask leaves. They outlast its workspace."""

import asyncio
import re
from dataclasses import replace
from itertools import chain, count
from pathlib import Path, PurePosixPath

from crewline.runner.files import replace_file
from crewline.runner.pool.parts import Parts
from crewline.runner.storage import Row
from crewline.runner.subtasks import table
from crewline.runner.subtasks.outcomes import handed
from crewline.runner.subtasks.values import PATCH, Evidence, Subtask

MAX_FILES = 20
MAX_FILE_BYTES = 16 * 1024 * 1024
_LONGEST_NAME = 48


def name_for(path: str, taken: list[str]) -> str:
    """One that needs no quoting, and that no other file has."""
    plain = re.sub(r"[^\w.-]+", "-", PurePosixPath(path).name)[-_LONGEST_NAME:].strip(".-")
    plain = plain or "file"
    names = chain([plain], (f"{number}-{plain}" for number in count(2)))
    return next(name for name in names if name not in (*taken, PATCH))


async def keep(parts: Parts, row: Row, name: str, content: bytes) -> Evidence:
    file = table.evidence_folder(parts.launcher.places, row) / name
    await asyncio.to_thread(_write, file, content)
    return Evidence(name, len(content))


async def hand_to(parts: Parts, agent: str, row: Row, subtask: Subtask) -> Subtask:
    """Copy its files to where the agent can read them, and say where that is."""
    kept, inbox = (
        table.evidence_folder(parts.launcher.places, row),
        parts.launcher.folders(agent).inbox,
    )

    def copy(file: Evidence) -> Evidence:
        path = handed(inbox, row["id"], file.name)
        try:
            _write(path, (kept / file.name).read_bytes())
        except FileNotFoundError:
            return file  # A person has tidied the outputs.
        return replace(file, path=str(path))

    files = await asyncio.to_thread(lambda: tuple(map(copy, subtask.evidence)))
    return replace(subtask, evidence=files)


def _write(file: Path, content: bytes) -> None:
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    replace_file(file, content)
