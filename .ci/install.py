"""Install what a `make` target needs into .venv and .tools, without root: install.py PURPOSE

With --python-only it leaves out the programs. It runs before there is a venv, so it uses the
standard library alone.
"""

import fcntl
import hashlib
import os
import subprocess
import sys
from pathlib import Path

if sys.version_info < (3, 11):  # noqa: UP036
    sys.exit("Crewline needs Python 3.11 or later. Name one: make PYTHON=python3.12 …")

import tomllib

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"
CONSTRAINTS = ROOT / "constraints.txt"
TOOLS = ROOT / ".tools"

EXTRAS = {"run": "", "demo": "[demo]", "test": "[dev]"}  # each purpose includes those before it


def main(purpose: str, *, python_only: bool) -> None:
    TOOLS.mkdir(exist_ok=True)
    with (TOOLS / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        install_venv(purpose)
        if purpose == "test":
            link_packages_for_mypy()
        if not python_only:
            run(PYTHON, ROOT / ".ci" / "programs.py", purpose)


def includes(purpose: str, other: str) -> bool:
    return list(EXTRAS).index(purpose) >= list(EXTRAS).index(other)


def install_venv(purpose: str) -> None:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    inputs = [str(ROOT), project["project"], project["tool"]["setuptools"], CONSTRAINTS.read_text()]
    digest = hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]
    stamps = [VENV / f"installed-{other}-{digest}" for other in EXTRAS if includes(other, purpose)]
    if any(stamp.exists() for stamp in stamps):
        return
    print("Installing the Python packages into .venv…", file=sys.stderr)
    if not (VENV / "bin" / "pip").exists():
        run(sys.executable, "-m", "venv", VENV)
    run(
        PYTHON, "-m", "pip", "install", "-q", "--disable-pip-version-check", "-c", CONSTRAINTS, "uv"
    )
    # The tests compile what they import, which is a small part of what is installed.
    compiled = [] if purpose == "test" or os.environ.get("CI") else ["--compile-bytecode"]
    options = ["-q", "--python", str(PYTHON), "-c", CONSTRAINTS.name, *compiled]
    run(PYTHON, "-m", "uv", "pip", "install", *options, "--editable", f".{EXTRAS[purpose]}")
    for outdated in VENV.glob("installed-*"):
        outdated.unlink()
    stamps[0].touch()


def link_packages_for_mypy() -> None:
    """mypy cannot follow the editable install's mapping of folders to package names."""
    folder = VENV / "typing" / "crewline"
    folder.mkdir(parents=True, exist_ok=True)
    for package in ("app", "bot", "runner"):
        if not (folder / package).is_symlink():
            (folder / package).symlink_to(os.path.relpath(ROOT / package, folder))


def run(*argv: str | Path) -> None:
    if subprocess.run(argv, cwd=ROOT).returncode:
        sys.exit(f"Installing failed at: {' '.join(map(str, argv))}")


if __name__ == "__main__":
    main(sys.argv[1], python_only="--python-only" in sys.argv)
