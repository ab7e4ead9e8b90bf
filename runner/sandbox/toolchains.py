"""Finds what the programs on PATH need in order to run, and no more of the folders around them."""

import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from crewline.runner.sandbox.mounts import Mounts

PYTHON = Path(getattr(sys, "_base_executable", sys.executable)).resolve()
"""The interpreter beneath the service's virtual environment. It is in every sandbox."""

_PROGRAM_FOLDERS = {"bin", "sbin", "shims", "condabin", "libexec"}
# A version manager is often a git clone itself, so these count even beside a `.git`.
_MANAGER_MARKS = ("libexec/*env", "shims/../versions", "shims/../installs", "Cellar")
_INSTALLATION_MARKS = (
    "pyvenv.cfg",
    "conda-meta",
    "lib/python3*",
    "lib/pypy3*",
    "lib/node_modules",
    "include/node",
    "lib/rustlib",
    "lib/ruby",
    "lib/jvm.cfg",
    "pkg/tool",
)
_PROJECT_MARKS = (".git", ".hg", ".jj", "pyproject.toml", "package.json", "Cargo.toml", "go.mod")
_CREDENTIALS = """
    .env .netrc .npmrc .pypirc .condarc .mambarc condarc condarc.d pip.conf uv.toml .git-credentials
    .git/config credentials credentials.toml etc/npmrc etc/gitconfig conda-meta/state
    pkgs/urls pkgs/urls.txt var
"""
_SHARED = ("/tmp", "/var/tmp", "/var/lib", "/run", "/dev/shm", "/etc", "/opt", "/srv", "/mnt")
_PERSONAL = (".local/share", ".local/state", ".config", ".cache", ".ssh", "Desktop", "Documents")


class Toolchains:
    """Adds programs to `mounts`, read-only."""

    def __init__(self, mounts: Mounts, homes: Sequence[Path]) -> None:
        self._mounts = mounts
        self._homes = homes
        self._searched: set[Path] = set()

    def add_search_folder(self, entry: Path) -> None:
        """A folder on PATH, and whatever its links lead to."""
        folder = self._mounts.follow(entry)
        with suppress(OSError):
            if not self._mounts.shows(folder):
                self._add_surroundings(folder)
                if not self._is_project(folder):
                    self.add_tree(folder)
            if self._mounts.shows(folder) and folder not in self._searched:
                self._searched.add(folder)  # /bin is often /usr/bin again.
                with os.scandir(folder) as entries:
                    links = [Path(each.path) for each in entries if each.is_symlink()]
                for link in links:
                    self._add_file(link)

    def add_program(self, program: Path) -> None:
        """A program, its installation, and the interpreter that its first line names."""
        self._add_file(program)
        with suppress(OSError), program.open("rb") as file:
            if interpreter := re.match(rb"#!\s*(/[^\s\0]+)", file.readline(256)):
                self._add_file(Path(os.fsdecode(interpreter[1])))

    def add_tree(self, folder: Path) -> None:
        """A whole folder without its credential files, unless it holds much besides programs."""
        real = self._mounts.follow(folder)
        if self._mounts.shows(real) or self._is_too_wide(real):
            return
        self._mounts.show(real)
        for name in _CREDENTIALS.split():
            if os.access(real / name, os.F_OK) and (real / name).resolve().is_relative_to(real):
                self._mounts.hide((real / name).resolve())
        if os.access(real / "pyvenv.cfg", os.F_OK):
            self._add_file(real / "bin" / "python")

    def _add_file(self, program: Path) -> None:
        real = self._mounts.follow(program)
        with suppress(OSError):
            # A virtual environment's python is a link out of it, but needs it all the same.
            if (
                program.name.startswith("python")
                and (program.parent.parent / "pyvenv.cfg").exists()
            ):
                self._add_surroundings(self._mounts.follow(program.parent))
            if not self._mounts.shows(real) and real.is_file() and os.access(real, os.X_OK):
                self._add_surroundings(real.parent)
                self._mounts.show(real)

    def _add_surroundings(self, folder: Path) -> None:
        """The installation that a folder of programs belongs to, if there is one."""
        parts, prefix = folder.parts, folder.parent
        if "node_modules" in parts:
            self.add_tree(Path(*parts[: parts.index("node_modules") + 1]))
        elif folder.name in _PROGRAM_FOLDERS and prefix.name == ".local":
            self.add_tree(prefix / "lib")
        elif folder.name in _PROGRAM_FOLDERS and self._is_installation(prefix):
            if self._is_project(prefix) or self._is_too_wide(prefix):
                for part in (folder.name, "lib", "lib64", "pyvenv.cfg"):
                    self._mounts.show(prefix / part)
            else:
                self.add_tree(prefix)
        elif parts[1:2] == ("opt",) and not self._is_personal(folder):
            package = prefix if folder.name in _PROGRAM_FOLDERS else folder
            if not self._is_project(package):
                self.add_tree(package)

    def _is_installation(self, prefix: Path) -> bool:
        return _has_any(prefix, _MANAGER_MARKS + _INSTALLATION_MARKS)

    def _is_project(self, folder: Path) -> bool:
        return _has_any(folder, _PROJECT_MARKS) and not _has_any(folder, _MANAGER_MARKS)

    def _is_personal(self, folder: Path) -> bool:
        return any(folder.is_relative_to(home) for home in self._homes)

    def _is_too_wide(self, folder: Path) -> bool:
        personal = [home / name for home in self._homes for name in _PERSONAL]
        return any(path.is_relative_to(folder) for path in [*map(Path, _SHARED), *personal])


def _has_any(folder: Path, patterns: Sequence[str]) -> bool:
    return any(any(folder.glob(pattern)) for pattern in patterns)
