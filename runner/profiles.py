"""A profile: the user's settings, skills and MCP servers for a CLI, laid out like its home.

No agent can write one. Each launch copies it over the agent's home, with Crewline's keys on top.
"""

import json
import shutil
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w

from crewline.runner.errors import TooLarge, UserError
from crewline.runner.integrations.base import Integration, Plan

LOGIN_FOLDER = ".login"
INSTRUCTIONS = "instructions.md"
"""At the top of a profile, for every agent that uses it, whatever its CLI."""
MAX_FILES = 5000
MAX_BYTES = 64 * 1024 * 1024


def read_settings(profile: Path, kind: Integration) -> dict[str, Any]:
    settings: dict[str, Any] = {
        name: parse_settings(profile / name) for name in kind.settings_files
    }
    for name in kind.instruction_files:
        if (file := profile / name).is_file():
            settings[name] = file.read_text(encoding="utf-8-sig", errors="replace")
    return settings


def parse_settings(file: Path) -> dict[str, Any]:
    """A JSON or TOML table. A missing or empty file is an empty one."""
    try:
        text = file.read_text(encoding="utf-8-sig") if file.exists() else ""
        data = tomllib.loads(text) if file.suffix == ".toml" else json.loads(text.strip() or "{}")
    except (ValueError, OSError) as error:
        raise UserError(f"{file} is malformed, and was left as it is: {error}") from None
    if not isinstance(data, dict):
        raise UserError(f"{file} is malformed, and was left as it is: it must hold an object.")
    return data


def render_settings(name: str, data: Mapping[str, Any]) -> str:
    return tomli_w.dumps(data) if name.endswith(".toml") else json.dumps(data, indent=2)


def overlay(theirs: Any, ours: Any) -> Any:
    if isinstance(theirs, Mapping) and isinstance(ours, Mapping):
        return {**theirs, **{key: overlay(theirs.get(key), value) for key, value in ours.items()}}
    if isinstance(theirs, list) and isinstance(ours, list):
        # Ours come first, so that their positions do not depend on the user's.
        return [*ours, *(entry for entry in theirs if entry not in ours)]
    return ours


def write_seed(seed: Path, profile: Path, settings: Mapping[str, Any], plan: Plan) -> None:
    """Put together what a launch copies over the agent's home."""
    for file in _files(profile):
        shutil.copy(file, made_room_for(seed / file.relative_to(profile)))
    for name, ours in plan.files.items():
        text = ours
        if not isinstance(text, str):
            text = render_settings(name, overlay(settings.get(name), ours))
        made_room_for(seed / name).write_text(text, encoding="utf-8")


def made_room_for(file: Path) -> Path:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.unlink(missing_ok=True)
    return file


def _files(profile: Path) -> list[Path]:
    files, size = [], 0
    pending = [profile] if profile.is_dir() else []
    while pending:
        for entry in pending.pop().iterdir():
            if entry.name in (LOGIN_FOLDER, ".git"):
                continue
            if entry.is_dir():
                pending.append(entry)
            elif entry.is_file():
                files.append(entry)
                size += entry.stat().st_size
            if len(files) + len(pending) > MAX_FILES or size > MAX_BYTES:
                raise TooLarge(
                    f"The profile {profile} is copied at each launch, so it may hold at most"
                    f" {MAX_FILES:,} files and {MAX_BYTES >> 20} MiB."
                )
    return files
