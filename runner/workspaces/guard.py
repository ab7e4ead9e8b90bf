"""Lets an agent commit in the user's own checkout, but not change what the user's git runs."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from crewline.runner.errors import UserError
from crewline.runner.sandbox import read_file
from crewline.runner.workspaces.git import Git

_MAX_BYTES = 1024 * 1024
_SETTINGS_THAT_NAME_FILES = re.compile(r"hookspath|fsmonitor|include|worktree\s*=", re.IGNORECASE)


@dataclass(frozen=True)
class GitFolders:
    own: Path
    common: Path
    """The same as `own`, unless this is a linked worktree."""


@dataclass
class Guard:
    """Mounts on top of a writable folder. A mount point cannot be renamed or replaced."""

    folder: Path
    read: set[Path] = field(default_factory=set)
    write: set[Path] = field(default_factory=set)

    def freeze(self, path: Path, *, stand_in: str | None = None) -> None:
        """If it is missing, a folder or a file of `stand_in` is made, so that no agent makes it."""
        if not self.pin_parents(path):
            return
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            if stand_in is None:
                path.mkdir()
            else:
                path.write_text(stand_in)
        self.read.add(path)

    def pin_parents(self, path: Path) -> bool:
        """Keep the way to `path` from being swapped. False if no agent can write there anyway."""
        roots = [root for root in (self.folder, *self.write) if root in path.parents]
        if not roots or any(map(path.is_relative_to, self.read)):
            return False
        way = [step for step in (path, *path.parents) if min(roots) in step.parents]
        if link := next(filter(Path.is_symlink, way), None):
            raise UserError(
                f"{link} is a symbolic link, which an agent could point at a program of its own."
                " Replace it with what it leads to, or give the agent `workspace: own`."
            )
        self.write.update(way[1:])
        return True


def git_folders(folder: Path) -> GitFolders | None:
    """Of a checkout or a linked worktree. An agent may have written this `.git`."""
    dot_git = folder / ".git"
    if dot_git.is_dir():
        return GitFolders(dot_git, dot_git)
    if not (pointer := _text(dot_git)).startswith("gitdir: "):
        return None
    own = _resolved(folder, pointer.removeprefix("gitdir: "))
    # Only the user's git can have written the way back, as it lies outside the folder.
    if own.parent.name != "worktrees" or own.is_relative_to(folder):
        return None
    if _resolved(own, _text(own / "gitdir")) != dot_git or not (own / "../../objects").is_dir():
        return None
    return GitFolders(own, own.parent.parent)


async def guard(folder: Path, private: Iterable[Path]) -> Guard:
    """`private` paths must stay where they are, because Crewline reads them."""
    mounts = Guard(folder)
    dot_git = folder / ".git"
    if dot_git.is_symlink() or dot_git.is_file():
        mounts.freeze(dot_git)
    if git := git_folders(folder):
        await _guard_git(mounts, git)
    for path in private:
        if path.is_file():
            mounts.freeze(path)
        elif path.exists():
            mounts.pin_parents(path)
    # A parent that was pinned for one path may have been frozen as another.
    frozen = {path for path in mounts.write if any(map(path.is_relative_to, mounts.read))}
    mounts.write -= frozen - ({git.own} if git else set())
    return mounts


async def _guard_git(mounts: Guard, git: GitFolders) -> None:
    mounts.write |= {git.common, git.own}
    for own in dict.fromkeys((git.own, git.common)):
        mounts.freeze(own / "config.worktree", stand_in="")
        # It names the folder that git takes its config and hooks from, in any repository.
        # Without the slash, libgit2 would no longer find the repository.
        mounts.freeze(own / "commondir", stand_in="./\n")
    if git.own != git.common:
        mounts.freeze(git.own / "gitdir", stand_in="")
    mounts.freeze(git.common / "config", stand_in="")
    for name in ("hooks", "info", "modules", "worktrees"):
        mounts.freeze(git.common / name)
    for hook in filter(Path.is_symlink, (git.common / "hooks").iterdir()):
        mounts.freeze(_joined(hook.parent, str(hook.readlink())), stand_in="")

    configs = [git.common / "config", git.own / "config.worktree", *_submodule_configs(git.own)]
    for config in configs:
        for key, value in await _settings(config):
            if key == "core.hookspath":
                hooks = _joined(mounts.folder, value)
                # Husky's hooks in `_` only call the scripts beside that folder.
                mounts.freeze(hooks.parent if hooks.name == "_" else hooks)
            elif key == "core.fsmonitor" and "/" in value:
                mounts.freeze(_joined(mounts.folder, value), stand_in="")
            elif key == "core.worktree":
                if (submodule := _joined(config.parent, value) / ".git").is_file():
                    mounts.freeze(submodule)
            elif re.fullmatch(r"include(if\..*)?\.path", key):
                included = _joined(config.parent, value)
                mounts.freeze(included, stand_in="")
                configs += [] if included in configs else [included]


def _submodule_configs(git_folder: Path) -> list[Path]:
    configs = []
    for parent, folders, files in os.walk(git_folder / "modules"):
        if "config" in files:
            configs.append(Path(parent, "config"))
            folders[:] = {"modules"}.intersection(folders)
    return configs


async def _settings(config: Path) -> list[tuple[str, str]]:
    if not _SETTINGS_THAT_NAME_FILES.search(_text(config.resolve())):
        return []
    listing = await Git(Path("/"))("config", "--null", "--list", "--file", str(config))
    pairs = (entry.partition("\n") for entry in listing.split("\0"))
    return [(key, value) for key, _, value in pairs if value]


def _joined(base: Path, name: str) -> Path:
    """With links left in, as a link on the way is itself something to guard."""
    return Path(os.path.normpath(base / os.path.expanduser(name)))  # noqa: PTH111 (never raises)


def _resolved(base: Path, name: str) -> Path:
    return Path(os.path.realpath(base / name.replace("\0", "")))


def _text(file: Path) -> str:
    try:
        return os.fsdecode(read_file(file.parent, file.name, limit=_MAX_BYTES)).strip()
    except OSError:
        return ""
