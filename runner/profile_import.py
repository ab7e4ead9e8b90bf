"""Copies the user's own instructions, skills and MCP servers into a profile.

The user's files are only read, and nothing that the profile already has is replaced.
"""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from crewline.runner import profiles
from crewline.runner.files import replace_file
from crewline.runner.instructions import read_instruction_in
from crewline.runner.integrations.base import MCP_SERVER, Integration, UsersOwn


@dataclass(frozen=True)
class Offer:
    what: str
    accept: Callable[[], object]


def instructions(kind: Integration, own: UsersOwn, user: Path, profile: Path) -> Offer | None:
    source, target = user / own.instructions, profile / profiles.INSTRUCTIONS
    if target.exists() or not source.is_file():
        return None
    # The user's own file may well be a link into their dotfiles.
    text = read_instruction_in(source.resolve().parent, source.resolve().name)
    return Offer(f"your instructions in {source}", partial(_write, target, text)) if text else None


def skills(kind: Integration, own: UsersOwn, user: Path, profile: Path) -> Offer | None:
    if kind.skills_folder is None:
        return None
    target = profile / kind.skills_folder
    found = sorted(file.parent for file in (user / kind.skills_folder).glob("[!.]*/SKILL.md"))
    new = [skill for skill in found if not (target / skill.name).exists()]

    def copy() -> None:
        for skill in new:
            ignore = shutil.ignore_patterns(".git")
            shutil.copytree(
                skill, target / skill.name, ignore=ignore, ignore_dangling_symlinks=True
            )

    return Offer(f"your skills ({', '.join(skill.name for skill in new)})", copy) if new else None


def servers(kind: Integration, own: UsersOwn, user: Path, profile: Path) -> Offer | None:
    target = profile / own.servers_into
    theirs = profiles.parse_settings(user / own.servers_from).get(own.servers_key)
    settings = profiles.parse_settings(target)
    present = {MCP_SERVER, *settings.get(own.servers_key, ())}
    new = {n: s for n, s in theirs.items() if n not in present} if isinstance(theirs, dict) else {}
    if not new:
        return None
    text = profiles.render_settings(target.name, profiles.overlay(settings, {own.servers_key: new}))
    what = f"your MCP servers ({', '.join(new)}), with any credentials in their settings"
    return Offer(what, partial(_write, target, text))


FINDERS = (instructions, skills, servers)


def _write(file: Path, text: str) -> None:
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    replace_file(file, text + "\n")
