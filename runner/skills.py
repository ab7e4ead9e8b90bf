"""Reads the texts that agents are given."""

import re
from functools import cache
from importlib.resources import files
from pathlib import Path

_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)
_LOADABLE = ("worker", "reporting", "subtasks", "teamwork", "coordinator")


def skill_text(name: str, home: Path | None = None) -> str:
    """The body of a skill. `skills/<name>/SKILL.md` in the home replaces the built-in one."""
    if home and (own := home / "skills" / name / "SKILL.md").is_file():
        return _body(own.read_text(encoding="utf-8-sig", errors="replace"))
    return _built_in(name)


def loadable_skills(prompt: str, home: Path) -> dict[str, str]:
    """By name, the `SKILL.md` of each built-in skill that is not in the system prompt already."""
    found = {}
    for name in _LOADABLE:
        file = files("crewline.skills") / name / "SKILL.md"
        heading = file.is_file() and _FRONT_MATTER.match(file.read_text(encoding="utf-8"))
        if heading and (text := skill_text(name, home)) not in prompt:
            found[name] = f"{heading[0]}\n{text}\n"
    return found


@cache
def _built_in(name: str) -> str:
    return _body((files("crewline.skills") / name / "SKILL.md").read_text(encoding="utf-8"))


def _body(text: str) -> str:
    return _FRONT_MATTER.sub("", text).strip()
