"""The instruction files of a folder, as they are on disk."""

import os
from collections.abc import Iterable
from pathlib import Path

from crewline.runner.sandbox import read_file
from crewline.runner.workspaces.mirror import INSTRUCTION_FILES, MAX_INSTRUCTION_BYTES


def visible_name(folder: Path, name: str, private: Iterable[Path]) -> str | None:
    """Where `name` leads, relative to `folder`, if an agent that works there can see that."""
    if "\0" in name:
        return None
    real = Path(os.path.realpath(folder / name))
    hidden = [path for path in private if path.is_relative_to(folder)]
    if not real.is_relative_to(folder) or any(map(real.is_relative_to, hidden)):
        return None
    return str(real.relative_to(folder))


def folder_instructions(folder: Path, private: tuple[Path, ...]) -> str:
    """One that links to or equals the other counts once."""
    sections: dict[bytes, str] = {}
    for name in INSTRUCTION_FILES:
        if (real := visible_name(folder, name, private)) is None:
            continue
        try:
            content = read_file(folder, real, limit=MAX_INSTRUCTION_BYTES + 1)
        except OSError:
            continue
        text = content.decode("utf-8-sig", "replace").replace("\r\n", "\n").replace("\0", "")
        if len(content) > MAX_INSTRUCTION_BYTES:
            text = (
                f"This file is larger than {MAX_INSTRUCTION_BYTES // 1024} KiB. Read it yourself."
            )
        if text.strip():
            sections.setdefault(content, f"# {name}\n\n{text.strip()}")
    return "\n\n".join(sections.values())
