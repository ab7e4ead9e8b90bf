"""Reads the texts that agents are given."""

import re
from functools import cache
from importlib.resources import files
from pathlib import Path

_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)


def skill_text(name: str, home: Path | None = None) -> str:
    """The body of a skill. `skills/<name>/SKILL.md` in the home replaces the built-in one."""
    if home and (own := home / "skills" / name / "SKILL.md").is_file():
        return _body(own.read_text(encoding="utf-8-sig", errors="replace"))
    return _built_in(name)


@cache
def _built_in(name: str) -> str:
    return _body((files("crewline.skills") / name / "SKILL.md").read_text(encoding="utf-8"))


def _body(text: str) -> str:
    return _FRONT_MATTER.sub("", text).strip()
