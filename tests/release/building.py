"""Building Crewline, and installing it far from the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.tools import ROOT

VENV = Path(sys.executable).parent


def run(*argv, status=0, **options):
    done = subprocess.run(argv, capture_output=True, encoding="utf-8", timeout=300, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


class Release:
    def __init__(self, folder):
        self.folder = folder
        self.source = folder / "source"
        self.venv = folder / "venv"
        self.crewline = self.venv / "bin/crewline"

    def build(self):
        """From a copy of the work tree, so that what is not yet committed counts too."""
        listing = ("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
        for name in run(*listing, cwd=ROOT).split("\0"):
            if (ROOT / name).is_file():
                (self.source / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(ROOT / name, self.source / name)
        git = ("git", "-c", "user.name=Test", "-c", "user.email=test@example.com")
        for command in ("init -q", "add .", "-c commit.gpgsign=false commit -qm Release"):
            run(*git, *command.split(), cwd=self.source)
        self.tracked = run("git", "ls-files", "-z", cwd=self.source).split("\0")[:-1]
        # As a checkout that has been worked in has them.
        for stray in (".crewline/config.yaml", "app/__pycache__/old.pyc", "build/lib/old.py"):
            (self.source / stray).parent.mkdir(parents=True)
            (self.source / stray).touch()
        run("make", "dist", "INSTALL=true", f"VENV={VENV}", cwd=self.source)
        [self.wheel] = self.source.glob("dist/*.whl")
        [self.sdist] = self.source.glob("dist/*.tar.gz")

    def install(self, what):
        """With the dependencies that it declares, and no others."""
        if not self.venv.exists():
            self.uv("venv", "--python", _python_for_everyone(), self.venv)
        target = ("--python", self.venv / "bin/python", "-c", ROOT / "constraints.txt")
        self.uv("pip", "install", *target, "--exact", "--reinstall-package", "crewline", what)

    def uv(self, *arguments):
        return run(VENV / "uv", "-q", *arguments, cwd=self.folder)


def _python_for_everyone():
    """Root's own may be in a folder that the user of these tests cannot enter."""
    python = Path(sys.executable).resolve()
    is_public = all(folder.stat().st_mode & 0o001 for folder in python.parents)
    return python if is_public or os.getuid() else shutil.which("python3", path=os.defpath)
