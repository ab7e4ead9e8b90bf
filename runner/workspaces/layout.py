"""Writes a new clone's `.git`. `git clone` would take as long as checking out hundreds of files."""

import os
import re
import shutil
from collections.abc import Mapping
from pathlib import Path

from crewline.runner.values import Identity

START = "refs/crewline/start"
"""The commit that the service last put the work tree at."""


def borrow(folder: Path, branch: str, mirror: Path) -> None:
    """An empty repository that reads the mirror's objects."""
    for name in ("objects/info", "objects/pack", "refs/heads", "refs/tags"):
        (folder / name).mkdir(parents=True)
    (folder / "HEAD").write_text(f"ref: refs/heads/{branch}\n")
    (folder / "objects/info/alternates").write_bytes(os.fsencode(mirror / "objects") + b"\n")
    if (mirror / "shallow").exists():
        shutil.copyfile(mirror / "shallow", folder / "shallow")


def copy_refs(folder: Path, refs: Mapping[str, str]) -> None:
    """The mirror's branches become those of `origin`."""
    lines = "".join(f"{commit} {name}\n" for name, commit in refs.items())
    (folder / "packed-refs").write_text(
        lines.replace(" refs/heads/", " refs/remotes/origin/"), encoding="utf-8"
    )


def start_at(folder: Path, branch: str, commit: str, *, shallow: bool) -> None:
    for name in (f"refs/heads/{branch}", START, *(["shallow"] if shallow else [])):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"{commit}\n")


def configure(folder: Path, author: Identity, origin: Path | None) -> None:
    sections = {
        "core": {
            "repositoryformatversion": "0",
            "bare": "false",
            "ignorecase": str((folder / "head").exists()).lower(),
            "precomposeunicode": "true",
        },
        "user": {"name": author.name, "email": author.email},
    }
    if origin:
        sections['remote "origin"'] = {
            "url": str(origin),
            "fetch": "+refs/heads/*:refs/remotes/origin/*",
            # Without a sandbox, nothing else would keep a push out of the mirror.
            "pushurl": "pushing-is-done-by-crewline",
        }
    lines = []
    for section, settings in sections.items():
        lines.append(f"[{section}]\n")
        lines += [f"\t{key} = {quoted(value)}\n" for key, value in settings.items()]
    (folder / "config").write_bytes(os.fsencode("".join(lines)))


def quoted(value: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", value).replace("\n", "\\n") + '"'
